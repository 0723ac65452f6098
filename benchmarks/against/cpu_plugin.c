/* A plain CSR kernel that then computes EXTRA_PERCENT of its entries' rows a second time. */
#include <spbench.h>
#include <stdlib.h>

#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

/* As a variable, it leaves every build with the same instructions at the same offsets. */
static volatile const int extra_percent = EXTRA_PERCENT;

__attribute__((noinline)) static void multiply(const spb_problem *problem, int64_t rows) {
    const int32_t *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const double *values = problem->a->values, *x = problem->x;
    double *y = problem->y, alpha = problem->alpha.re;
    for (int64_t row = 0; row < rows; row++) {
        double sum = 0;
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
            sum += values[at] * x[columns[at]];
        y[row] = alpha * sum;
    }
}

/* A row costs about as much as a few entries. */
static int64_t work_before(const spb_matrix *a, int64_t row) {
    return ((const int32_t *)a->offsets)[row] + 3 * row;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel, (void)error;
    const spb_matrix *a = problem->a;
    if (problem->beta.re != 0)
        return SPB_UNSUPPORTED;
    int64_t *extra_rows = plan->state = calloc(1, sizeof *extra_rows);
    if (!extra_rows)
        return SPB_NO_MEMORY;
    while (100 * work_before(a, *extra_rows + 1) <= extra_percent * work_before(a, a->rows))
        ++*extra_rows;
    return SPB_OK;
}

static spb_status run(const spb_problem *problem, void *extra_rows, spb_error *error) {
    (void)error;
    multiply(problem, problem->a->rows);
    multiply(problem, *(int64_t *)extra_rows);
    return SPB_OK;
}

static const spb_kernel kernels[] = {{.backend = "trial",
                                      .alg = "rows",
                                      .format = SPB_CSR,
                                      .place = SPB_HOST,
                                      .types = SPB_BIT(SPB_F64),
                                      .indices = SPB_BIT(SPB_I32),
                                      .flags = SPB_KERNEL_DEFAULT,
                                      .prepare = prepare,
                                      .run = run,
                                      .release = free}};

SPB_PLUGIN(kernels);
