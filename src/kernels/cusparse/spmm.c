/* cusparseSpMM, with every algorithm. */
#include "base/memory.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"
#include "kernels/cusparse/generic.h"
#include "kernels/cusparse/spmm_preprocess.h"
#include "matrix/formats/dense.h"

#include <stdio.h>
#include <stdlib.h>

enum { BY_LAYOUT = -1, FIRST_WITH_BSR = 12501, FIRST_WHERE_ALG3_REPEATS = 12700 };

typedef struct {
    generic_call call;
    cusparseDnMatDescr_t x, y;
    cusparseSpMMAlg_t algorithm;
    void *workspace;
} spmm_state;

#define SPMM_ARGUMENTS(state)                                                                      \
    (state)->call.handle, (state)->call.operation, CUSPARSE_OPERATION_NON_TRANSPOSE,               \
        (state)->call.scalars.alpha, (state)->call.a, (state)->x, (state)->call.scalars.beta,      \
        (state)->y, (state)->call.compute_type, (state)->algorithm

static spb_status describe_dense(dense_shape shape, const void *values,
                                 cusparseDnMatDescr_t *described, spb_error *error) {
    bool by_rows = shape.layout == SPB_ROW_MAJOR;
    return CUSPARSE_CALL(error, CreateDnMat, described, shape.stored_rows, shape.cols,
                         by_rows ? shape.row_step : shape.col_step, (void *)values,
                         cusparse_type(shape.type),
                         by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

/* The algorithm that NVIDIA's manual recommends for the layout of x and y. */
static cusparseSpMMAlg_t choose_by_layout(const spb_problem *problem, spb_plan *plan) {
    bool is_coo = problem->a->format == SPB_COO, by_rows = problem->layout == SPB_ROW_MAJOR;
    snprintf(plan->variant, sizeof plan->variant, "alg%d", !by_rows ? 1 : is_coo ? 4 : 2);
    if (is_coo)
        return by_rows ? CUSPARSE_SPMM_COO_ALG4 : CUSPARSE_SPMM_COO_ALG1;
    return by_rows ? CUSPARSE_SPMM_CSR_ALG2 : CUSPARSE_SPMM_CSR_ALG1;
}

static spb_status check_limits(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                               spb_error *error) {
    if (problem->a->format == SPB_BSR && cusparse.version < FIRST_WITH_BSR)
        return FAIL(error, SPB_UNSUPPORTED, "cusparseSpMM takes BSR from cuSPARSE 12.5.1 on");
    if (kernel->parameter == CUSPARSE_SPMM_CSR_ALG3 && cusparse.version < FIRST_WHERE_ALG3_REPEATS)
        return generic_may_vary(problem, plan, "before cuSPARSE 12.7, alg3", error);
    if (problem->trans != SPB_N)
        return generic_may_vary(problem, plan, "a transposed product", error);
    return SPB_OK;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->a->nnz == 0)
        return SPB_OK; /* cuSPARSE refuses some empty matrices */
    RETURN_IF_FAILED(check_limits(kernel, problem, plan, error));
    spmm_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    state->algorithm = kernel->parameter == BY_LAYOUT ? choose_by_layout(problem, plan)
                                                      : (cusparseSpMMAlg_t)kernel->parameter;
    size_t bytes = 0;
    RETURN_IF_FAILED(generic_begin(problem, &state->call, error));
    RETURN_IF_FAILED(describe_dense(dense_x(problem), problem->x, &state->x, error));
    RETURN_IF_FAILED(describe_dense(dense_y(problem), problem->y, &state->y, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMM_bufferSize, SPMM_ARGUMENTS(state), &bytes));
    RETURN_IF_FAILED(gpu_alloc(&state->workspace, bytes, error));
    plan->workspace = (int64_t)bytes;
    if (!spmm_needs_preprocessing(cusparse.version, state->algorithm, problem->a->type) ||
        generic_scatters(problem))
        return SPB_OK;
    return CUSPARSE_CALL(error, SpMM_preprocess, SPMM_ARGUMENTS(state), state->workspace);
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    spmm_state *state = opaque;
    if (!state)
        return gpu_scale_y(problem, error);
    RETURN_IF_FAILED(generic_follow_matrices(problem, &state->call, state->x, state->y, error));
    return CUSPARSE_CALL(error, SpMM, SPMM_ARGUMENTS(state), state->workspace);
}

static spb_status update(const spb_problem *problem, void *opaque, spb_error *error) {
    const spmm_state *state = opaque;
    return state ? generic_update(problem, &state->call, error) : SPB_OK;
}

static void release(void *opaque) {
    spmm_state *state = opaque;
    generic_end(&state->call);
    if (state->x)
        cusparse.DestroyDnMat(state->x);
    if (state->y)
        cusparse.DestroyDnMat(state->y);
    gpu_free(state->workspace);
    free(state);
}

#define KERNEL(its_format, name, algorithm, its_flags)                                             \
    {                                                                                              \
        .backend = "cusparse", .alg = (name), .format = (its_format), .place = SPB_DEVICE,         \
        .types = SPB_ALL_TYPES, .indices = SPB_ALL_INDICES, .flags = (its_flags),                  \
        .parameter = (algorithm), .prepare = prepare, .run = run, .release = release,              \
        .op = SPB_SPMM, .update = update                                                           \
    }

const spb_kernel cusparse_spmm_kernels[] = {
    KERNEL(SPB_CSR, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSR, "alg1", CUSPARSE_SPMM_CSR_ALG1, TRANSPOSES),
    KERNEL(SPB_CSR, "alg2", CUSPARSE_SPMM_CSR_ALG2, TRANSPOSES),
    KERNEL(SPB_CSR, "alg3", CUSPARSE_SPMM_CSR_ALG3, REPEATS),
    KERNEL(SPB_CSC, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSC, "alg1", CUSPARSE_SPMM_CSR_ALG1, TRANSPOSES),
    KERNEL(SPB_CSC, "alg2", CUSPARSE_SPMM_CSR_ALG2, TRANSPOSES),
    KERNEL(SPB_COO, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_COO, "alg1", CUSPARSE_SPMM_COO_ALG1, TRANSPOSES),
    KERNEL(SPB_COO, "alg2", CUSPARSE_SPMM_COO_ALG2, TRANSPOSES | REPEATS),
    KERNEL(SPB_COO, "alg3", CUSPARSE_SPMM_COO_ALG3, TRANSPOSES),
    KERNEL(SPB_COO, "alg4", CUSPARSE_SPMM_COO_ALG4, TRANSPOSES),
    KERNEL(SPB_BSR, "alg1", CUSPARSE_SPMM_ALG_DEFAULT, DEFAULT | REPEATS),
    {0},
};
