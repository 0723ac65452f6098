/* A template for kernels/common/each_type.h. */
#include "kernels/common/quotient.h"

/* Rows and entries both run in the `direction` of 1 or -1, so the newest unknown is used last. */
ALWAYS_INLINE void TYPED(substitute)(const spb_problem *problem, row_range range,
                                     const int64_t direction, const loop_style style) {
    const INDEX *ends = (const INDEX *)problem->a->offsets + (direction > 0);
    const INDEX *columns = problem->a->col_index;
    const VALUE *values = problem->a->values, *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha);
    int64_t at = ends[range.first - direction] - (direction < 0);
#define TERM(i) (WIDEN(values[at + (i)*direction]) * y[columns[at + (i)*direction]])
#define PREFETCH(array, i)                                                                         \
    if (style == PREFETCHING)                                                                      \
    __builtin_prefetch((array) + at + (i)*direction + range.entries_ahead, 0, 2)
    for (int64_t row = range.first; row != range.end; row += direction, at += direction) {
        int64_t pivot = (int64_t)ends[row] - (direction > 0);
        SUM sum = alpha * WIDEN(x[row]);
        PREFETCH(columns, 0);
        PREFETCH(values, 0);
        PREFETCH(values, 8);
        if (style != PLAIN && __builtin_expect((pivot - at) * direction > LONG_ROW, false))
            for (; (pivot - at) * direction > 4; at += 4 * direction) {
                PREFETCH(columns, 16);
                PREFETCH(values, 16);
                sum -= (TERM(0) + TERM(1)) + (TERM(2) + TERM(3));
            }
        for (; at != pivot; at += direction)
            sum -= TERM(0);
        y[row] = TYPED(quotient)(sum, WIDEN(values[pivot]));
    }
#undef TERM
#undef PREFETCH
}

ALWAYS_INLINE void TYPED(solve_in_style)(const spb_problem *problem, row_range range,
                                         const loop_style style) {
    if (problem->is_upper)
        TYPED(substitute)(problem, range, -1, style);
    else
        TYPED(substitute)(problem, range, 1, style);
}

static void TYPED(solve)(const spb_problem *problem, int64_t first_step, int64_t end_step,
                         int64_t entries_ahead) {
    if (sizeof(VALUE) == 2) /* No solve takes halves, so their loops are not compiled. */
        return;
    const spb_matrix *t = problem->a;
    row_range range = {triangle_row_at(t, problem->is_upper, first_step),
                       triangle_row_at(t, problem->is_upper, end_step), entries_ahead};
    if (t->nnz > CACHED_ENTRIES)
        TYPED(solve_in_style)(problem, range, PREFETCHING);
    else if (t->nnz > SHORT_MEAN_ROW * t->rows)
        TYPED(solve_in_style)(problem, range, UNROLLING);
    else
        TYPED(solve_in_style)(problem, range, PLAIN);
}
