/* cusparseSpMV, with fresh descriptors and its own workspace for every case. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "device/cusparse_api.h"
#include "device/gpu.h"
#include "device/vectors.h"
#include "kernels/cusparse/scalars.h"

#include <stdio.h>
#include <stdlib.h>

enum { PREPROCESS = 0x100, FIRST_WITH_BSR = 12603 };

typedef struct {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x, y;
    cudaDataType compute_type;
    cusparseSpMVAlg_t algorithm;
    typed_scalars scalars;
    void *workspace;
} spmv_state;

#define SPMV_ARGUMENTS(state)                                                                      \
    (state)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, (state)->scalars.alpha, (state)->a,         \
        (state)->x, (state)->scalars.beta, (state)->y, (state)->compute_type, (state)->algorithm

static const cudaDataType data_types[TYPE_COUNT] = {
    [SPB_F64] = CUDA_R_64F,   [SPB_F32] = CUDA_R_32F, [SPB_F16] = CUDA_R_16F,
    [SPB_BF16] = CUDA_R_16BF, [SPB_C64] = CUDA_C_32F, [SPB_C128] = CUDA_C_64F,
};

static spb_status describe_matrix(const spb_matrix *a, cusparseSpMatDescr_t *described,
                                  spb_error *error) {
    cusparseIndexType_t index = a->index == SPB_I32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
    cudaDataType type = data_types[a->type];
    switch (a->format) {
    case SPB_CSR:
        return CUSPARSE_CALL(error, CreateCsr, described, a->rows, a->cols, a->nnz, a->offsets,
                             a->col_index, a->values, index, index, base, type);
    case SPB_COO:
        return CUSPARSE_CALL(error, CreateCoo, described, a->rows, a->cols, a->nnz, a->row_index,
                             a->col_index, a->values, index, base, type);
#if CUSPARSE_VERSION >= 12100
    case SPB_SELL:
        return CUSPARSE_CALL(error, CreateSlicedEll, described, a->rows, a->cols, a->nnz, a->stored,
                             a->block, a->offsets, a->col_index, a->values, index, index, base,
                             type);
    case SPB_BSR:
        if (cusparse.version < FIRST_WITH_BSR)
            return FAIL(error, SPB_UNSUPPORTED, "cusparseSpMV takes BSR from cuSPARSE 12.6.3 on");
        return CUSPARSE_CALL(error, CreateBsr, described, ceil_div(a->rows, a->block),
                             ceil_div(a->cols, a->block), a->stored / a->block / a->block, a->block,
                             a->block, a->offsets, a->col_index, a->values, index, index, base,
                             type, a->column_blocks ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW);
#endif
    default:
        return FAIL(error, SPB_UNSUPPORTED, "this format needs a build with CUDA 12.1 or later");
    }
}

static spb_status describe_vectors(const spb_problem *problem, spmv_state *state,
                                   spb_error *error) {
    const spb_matrix *a = problem->a;
    int64_t multiple = a->format == SPB_BSR ? a->block : 1;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, CreateDnVec, &state->x, round_up(a->cols, multiple),
                                   (void *)problem->x, data_types[a->type]));
    return CUSPARSE_CALL(error, CreateDnVec, &state->y, round_up(a->rows, multiple), problem->y,
                         state->compute_type);
}

static spb_status preprocess(spmv_state *state, spb_plan *plan, const char *alg, spb_error *error) {
#if CUSPARSE_VERSION >= 12300
    if (cusparse.SpMV_preprocess)
        return CUSPARSE_CALL(error, SpMV_preprocess, SPMV_ARGUMENTS(state), state->workspace);
#endif
    (void)state, (void)error;
    snprintf(plan->variant, sizeof plan->variant, "%s-plain", alg);
    return SPB_OK;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->a->nnz == 0)
        return SPB_OK; /* cuSPARSE refuses some empty matrices */
    spmv_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    state->compute_type = data_types[type_of_result(problem->a->type)];
    state->algorithm = (cusparseSpMVAlg_t)(kernel->parameter & ~PREPROCESS);
    state->scalars = scalars_of(problem);

    size_t bytes;
    RETURN_IF_FAILED(cusparse_handle(problem->stream, &state->handle, error));
    RETURN_IF_FAILED(describe_matrix(problem->a, &state->a, error));
    RETURN_IF_FAILED(describe_vectors(problem, state, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMV_bufferSize, SPMV_ARGUMENTS(state), &bytes));
    RETURN_IF_FAILED(gpu_alloc(&state->workspace, bytes, error));
    return kernel->parameter & PREPROCESS ? preprocess(state, plan, kernel->alg, error) : SPB_OK;
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    const spmv_state *state = opaque;
    if (!state)
        return gpu_scale_y(problem, error);
    return CUSPARSE_CALL(error, SpMV, SPMV_ARGUMENTS(state), state->workspace);
}

static void release(void *opaque) {
    spmv_state *state = opaque;
    if (state->a)
        cusparse.DestroySpMat(state->a);
    if (state->x)
        cusparse.DestroyDnVec(state->x);
    if (state->y)
        cusparse.DestroyDnVec(state->y);
    gpu_free(state->workspace);
    free(state);
}

#define KERNEL(format, alg, algorithm, flags)                                                      \
    {                                                                                              \
        "cusparse", alg, format, SPB_DEVICE, SPB_ALL_TYPES, SPB_ALL_INDICES, flags, algorithm,     \
            prepare, run, release                                                                  \
    }

/* Which of them repeat bit for bit is the manual's word. */
const spb_kernel cusparse_spmv_kernels[] = {
    KERNEL(SPB_CSR, "alg1", CUSPARSE_SPMV_CSR_ALG1 | PREPROCESS, SPB_KERNEL_DEFAULT),
    KERNEL(SPB_CSR, "alg2", CUSPARSE_SPMV_CSR_ALG2 | PREPROCESS, SPB_KERNEL_DETERMINISTIC),
    KERNEL(SPB_CSR, "plain", CUSPARSE_SPMV_ALG_DEFAULT, 0),
    KERNEL(SPB_COO, "alg1", CUSPARSE_SPMV_COO_ALG1, SPB_KERNEL_DEFAULT),
    KERNEL(SPB_COO, "alg2", CUSPARSE_SPMV_COO_ALG2, SPB_KERNEL_DETERMINISTIC),
    KERNEL(SPB_SELL, "alg1", CUSPARSE_SPMV_ALG_DEFAULT,
           SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC),
    KERNEL(SPB_BSR, "spmv-row", CUSPARSE_SPMV_ALG_DEFAULT, SPB_KERNEL_DETERMINISTIC),
    KERNEL(SPB_BSR, "spmv-col", CUSPARSE_SPMV_ALG_DEFAULT,
           SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_COLUMN_BLOCKS),
    {0},
};
