/* A sound BSR kernel that declines some block sizes, as cuSPARSE declines blocks of 1. */
#include "spbench.h"

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)state;
    const spb_matrix *a = problem->a;
    if (a->block < 3) {
        *error = (spb_error){"its blocks start at 3"};
        return SPB_UNSUPPORTED;
    }
    const int32_t *offsets = a->offsets, *columns = a->col_index;
    const double *values = a->values, *x = problem->x;
    double *y = problem->y, beta = problem->beta.re;
    for (int64_t row = 0, size = a->block; row < a->rows; row++) {
        double sum = 0;
        for (int64_t at = offsets[row / size]; at < offsets[row / size + 1]; at++)
            for (int64_t k = 0; k < size; k++)
                sum += values[(at * size + row % size) * size + k] * x[columns[at] * size + k];
        y[row] = problem->alpha.re * sum + (beta != 0 ? beta * y[row] : 0);
    }
    return SPB_OK;
}

static const spb_kernel kernels[] = {{.backend = "large-blocks",
                                      .alg = "loop",
                                      .format = SPB_BSR,
                                      .types = SPB_BIT(SPB_F64),
                                      .indices = SPB_BIT(SPB_I32),
                                      .run = run}};

SPB_PLUGIN(kernels);
