/* Kernels that differ in how they get on with a library's plan. */
#include "spbench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    spb_problem prepared;
    double values[];
} copy;

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel, (void)error;
    copy *own = plan->state = malloc(sizeof *own + problem->a->nnz * sizeof(double));
    if (!own)
        return SPB_NO_MEMORY;
    own->prepared = *problem;
    memcpy(own->values, problem->a->values, problem->a->nnz * sizeof(double));
    plan->holds_values = true;
    return SPB_OK;
}

/* As SpMM, it takes only the shape that it was prepared for. */
static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)error;
    const copy *own = state;
    const spb_matrix *a = problem->a;
    const int32_t *offsets = a->offsets, *columns = a->col_index;
    const double *x = problem->x;
    int64_t nrhs = own->prepared.nrhs;
    bool by_rows = own->prepared.layout == SPB_ROW_MAJOR;
    for (int64_t row = 0; row < a->rows; row++)
        for (int64_t rhs = 0; rhs < nrhs; rhs++) {
            double sum = 0,
                   *y = (double *)problem->y + (by_rows ? row * nrhs + rhs : row + rhs * a->rows);
            for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
                sum += own->values[at] *
                       x[by_rows ? columns[at] * nrhs + rhs : columns[at] + rhs * a->cols];
            *y = problem->alpha.re * sum + (problem->beta.re ? problem->beta.re * *y : 0);
        }
    return SPB_OK;
}

static spb_status run_as_prepared(const spb_problem *problem, void *state, spb_error *error) {
    (void)problem;
    return run(&((const copy *)state)->prepared, state, error);
}

static spb_status prepare_aligned(const spb_kernel *kernel, const spb_problem *problem,
                                  spb_plan *plan, spb_error *error) {
    plan->alignment = 32;
    return prepare(kernel, problem, plan, error);
}

static spb_status run_aligned(const spb_problem *problem, void *state, spb_error *error) {
    return ((uintptr_t)problem->x | (uintptr_t)problem->y) % 32 ? SPB_FAILED
                                                                : run(problem, state, error);
}

static spb_status idle(const spb_problem *problem, void *state, spb_error *error) {
    (void)problem, (void)state, (void)error;
    return SPB_OK;
}

static spb_status update(const spb_problem *problem, void *state, spb_error *error) {
    copy *own = state;
    memcpy(own->values, problem->a->values, problem->a->nnz * sizeof(double));
    snprintf(error->message, sizeof error->message, "the first value is NaN");
    return isnan(own->values[0]) ? SPB_FAILED : SPB_OK;
}

static spb_status read_values(const spb_problem *problem, void *state, void *values,
                              spb_error *error) {
    (void)error;
    memcpy(values, ((const copy *)state)->values, problem->a->nnz * sizeof(double));
    return SPB_OK;
}

#define COMMON(name)                                                                               \
    .backend = "plans", .alg = (name), .types = SPB_BIT(SPB_F64), .indices = SPB_BIT(SPB_I32),     \
    .release = free
#define KERNEL(name) COMMON(name), .prepare = prepare

static const spb_kernel kernels[] = {
    {KERNEL("copying"), .run = run},
    {KERNEL("copying"), .run = run, .op = SPB_SPMM},
    {KERNEL("updating"), .run = run, .update = update, .read_values = read_values},
    {KERNEL("binding"), .run = run_as_prepared},
    {KERNEL("idle"), .run = idle},
    {COMMON("aligned"), .prepare = prepare_aligned, .run = run_aligned},
};

SPB_PLUGIN(kernels);
