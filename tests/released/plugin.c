/* This plug-in follows the manual of release 0.2.0. It must go on compiling as it is. */
#include "spbench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORWARD, BACKWARD };

typedef struct {
    int order;
    int32_t *offsets, *columns; /* of C */
    double *values;
} kernel_state;

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->nrhs == 7) {
        snprintf(error->message, sizeof error->message, "seven columns are declined");
        return SPB_UNSUPPORTED;
    }
    kernel_state *state = plan->state = calloc(1, sizeof *state);
    if (!state)
        return SPB_NO_MEMORY;
    state->order = kernel->parameter;
    snprintf(plan->variant, sizeof plan->variant, "%s-%d", kernel->alg, kernel->parameter);
    plan->bytes = 1234;
    plan->workspace = 56;
    return SPB_OK;
}

static void release(void *opaque) {
    kernel_state *state = opaque;
    free(state->offsets);
    free(state->columns);
    free(state->values);
    free(state);
}

static spb_status multiply_dense(const spb_problem *problem, void *opaque, spb_error *error) {
    (void)error;
    const kernel_state *state = opaque;
    const spb_matrix *a = problem->a;
    const int32_t *offsets = a->offsets, *columns = a->col_index;
    const double *values = a->values, *x = problem->x;
    int64_t width = problem->nrhs > 1 ? problem->nrhs : 1;
    bool by_row = problem->layout == SPB_ROW_MAJOR;
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t rhs = 0; rhs < width; rhs++) {
            int64_t row = state && state->order == BACKWARD ? a->rows - 1 - i : i;
            double sum = 0;
            for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
                sum += values[at] *
                       x[by_row ? columns[at] * width + rhs : rhs * a->cols + columns[at]];
            double *y = (double *)problem->y + (by_row ? row * width + rhs : rhs * a->rows + row);
            *y = problem->alpha.re * sum + (problem->beta.re != 0 ? problem->beta.re * *y : 0);
        }
    return SPB_OK;
}

/* Returns whether any product reaches C's entry. */
static bool product_at(const spb_problem *problem, int64_t row, int32_t col, double *sum) {
    const int32_t *a_offsets = problem->a->offsets, *a_columns = problem->a->col_index;
    const int32_t *b_offsets = problem->b->offsets, *b_columns = problem->b->col_index;
    const double *a_values = problem->a->values, *b_values = problem->b->values;
    bool reached = false;
    for (int32_t i = a_offsets[row]; i < a_offsets[row + 1]; i++)
        for (int32_t j = b_offsets[a_columns[i]]; j < b_offsets[a_columns[i] + 1]; j++)
            if (b_columns[j] == col) {
                *sum += a_values[i] * b_values[j];
                reached = true;
            }
    return reached;
}

/* Only for small matrices: it makes room for a dense C, and tries every entry. */
static spb_status multiply_sparse(const spb_problem *problem, void *opaque, spb_error *error) {
    (void)error;
    kernel_state *state = opaque;
    spb_matrix *c = problem->c;
    if (!state->offsets) {
        state->offsets = calloc(c->rows + 1, sizeof *state->offsets);
        state->columns = calloc(c->rows * c->cols, sizeof *state->columns);
        state->values = calloc(c->rows * c->cols, sizeof *state->values);
    }
    if (!state->offsets || !state->columns || !state->values)
        return SPB_NO_MEMORY;
    int32_t count = state->offsets[0] = 0;
    for (int64_t row = 0; row < c->rows; row++) {
        for (int32_t col = 0; col < c->cols; col++) {
            double sum = 0;
            if (product_at(problem, row, col, &sum)) {
                state->columns[count] = col;
                state->values[count++] = problem->alpha.re * sum;
            }
        }
        state->offsets[row + 1] = count;
    }
    c->nnz = c->stored = count;
    c->offsets = state->offsets;
    c->col_index = state->columns;
    c->values = state->values;
    return SPB_OK;
}

/* This kernel has two candidates, and multiplies by a copy of the values, which it can update. */
static spb_status copy_values(const spb_problem *problem, void *values, spb_error *error) {
    (void)error;
    memcpy(values, problem->a->values, problem->a->nnz * sizeof(double));
    return SPB_OK;
}

static spb_status read_values(const spb_problem *problem, void *copy, void *values,
                              spb_error *error) {
    (void)error;
    memcpy(values, copy, problem->a->nnz * sizeof(double));
    return SPB_OK;
}

static spb_status prepare_copy(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                               spb_error *error) {
    (void)kernel;
    plan->state = calloc(problem->a->nnz + 1, sizeof(double));
    plan->holds_values = true;
    plan->candidates = 2;
    return plan->state ? copy_values(problem, plan->state, error) : SPB_NO_MEMORY;
}

static spb_status multiply_copy(const spb_problem *problem, void *values, spb_error *error) {
    spb_matrix a = *problem->a;
    spb_problem with_copy = *problem;
    a.values = values;
    with_copy.a = &a;
    return multiply_dense(&with_copy, NULL, error);
}

#define COMMON                                                                                     \
    .backend = "released", .format = SPB_CSR, .place = SPB_HOST, .types = SPB_BIT(SPB_F64),        \
    .indices = SPB_BIT(SPB_I32)

static const spb_kernel kernels[] = {
    {COMMON, .op = SPB_SPMV, .alg = "stateless", .flags = SPB_KERNEL_DEFAULT,
     .run = multiply_dense},
    {COMMON, .op = SPB_SPMV, .alg = "backward", .flags = SPB_KERNEL_DETERMINISTIC,
     .parameter = BACKWARD, .prepare = prepare, .run = multiply_dense, .release = release},
    {COMMON, .op = SPB_SPMM, .alg = "forward", .flags = SPB_KERNEL_DEFAULT, .parameter = FORWARD,
     .prepare = prepare, .run = multiply_dense, .release = release},
    {COMMON, .op = SPB_SPGEMM, .alg = "exhaustive", .flags = SPB_KERNEL_DEFAULT, .prepare = prepare,
     .run = multiply_sparse, .release = release},
    {.backend = "copier",
     .alg = "copy",
     .format = SPB_TUNED,
     .place = SPB_HOST,
     .types = SPB_BIT(SPB_F64),
     .indices = SPB_BIT(SPB_I32),
     .flags = SPB_KERNEL_DEFAULT,
     .prepare = prepare_copy,
     .run = multiply_copy,
     .release = free,
     .update = copy_values,
     .read_values = read_values},
};

SPB_PLUGIN(kernels);
