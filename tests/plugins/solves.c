/* Triangular solves in f32: sound ones that round in different ways, and faulty ones. */
#include "spbench.h"

#include <math.h>

#define EACH_HABIT(X)                                                                              \
    X(in_order)                                                                                    \
    X(positives_first)                                                                             \
    X(inverts_pivots)                                                                              \
    X(scales_last)                                                                                 \
    X(drops_an_entry)                                                                              \
    X(ignores_alpha)                                                                               \
    X(ignores_pivots)                                                                              \
    X(always_forward)                                                                              \
    X(hides_infinity)                                                                              \
    X(writes_zeros)                                                                                \
    X(writes_infinity)

#define ENUMERATOR(name) name,
typedef enum { EACH_HABIT(ENUMERATOR) } habit;

enum { LONG_ROW = 1000 };

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)problem, (void)error;
    plan->state = (void *)&kernel->parameter;
    return SPB_OK;
}

static float solve_row(const spb_problem *problem, habit kind, int32_t row) {
    const int32_t *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const float *values = problem->a->values, *x = problem->x, *y = problem->y;
    int32_t start = offsets[row], end = offsets[row + 1];
    float pivot = values[problem->is_upper ? start++ : --end];
    float sum =
        kind == scales_last || kind == ignores_alpha ? x[row] : (float)problem->alpha.re * x[row];
    if (kind == hides_infinity && !isfinite(sum))
        sum = 0;
    if (kind == drops_an_entry && end - start >= LONG_ROW)
        end--;
    for (int pass = 0; pass <= (kind == positives_first); pass++)
        for (int32_t at = start; at < end; at++) {
            float term = values[at] * y[columns[at]];
            if (kind != positives_first || (term < 0) == pass)
                sum -= term;
        }
    return kind == inverts_pivots ? sum * (1 / pivot) : kind == ignores_pivots ? sum : sum / pivot;
}

static spb_status solve(const spb_problem *problem, void *state, spb_error *error) {
    (void)error;
    habit kind = *(const int *)state;
    int32_t rows = (int32_t)problem->a->rows;
    float *y = problem->y;
    for (int32_t step = 0; step < rows; step++) {
        int32_t row = problem->is_upper && kind != always_forward ? rows - 1 - step : step;
        y[row] = kind == writes_zeros      ? 0
                 : kind == writes_infinity ? INFINITY
                                           : solve_row(problem, kind, row);
    }
    for (int32_t row = 0; row < rows && kind == scales_last; row++)
        y[row] *= (float)problem->alpha.re;
    return SPB_OK;
}

#define KERNEL(name)                                                                               \
    {.backend = "solves",                                                                          \
     .alg = #name,                                                                                 \
     .op = SPB_SPSV,                                                                               \
     .types = SPB_BIT(SPB_F32),                                                                    \
     .indices = SPB_BIT(SPB_I32),                                                                  \
     .parameter = (name),                                                                          \
     .prepare = prepare,                                                                           \
     .run = solve},

static const spb_kernel kernels[] = {EACH_HABIT(KERNEL)};

SPB_PLUGIN(kernels);
