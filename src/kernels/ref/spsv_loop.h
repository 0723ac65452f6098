/* A template for kernels/common/each_type.h. */
#include "kernels/common/quotient.h"

static void TYPED(solve)(const spb_problem *problem) {
    const INDEX *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const VALUE *values = problem->a->values, *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha);
    for (int64_t step = 0, rows = problem->a->rows; step < rows; step++) {
        int64_t row = problem->is_upper ? rows - 1 - step : step;
        INDEX start = offsets[row], end = offsets[row + 1];
        INDEX pivot = problem->is_upper ? start++ : --end;
        SUM sum = alpha * WIDEN(x[row]);
        for (INDEX at = start; at < end; at++)
            sum -= WIDEN(values[at]) * y[columns[at]];
        y[row] = TYPED(quotient)(sum, WIDEN(values[pivot]));
    }
}
