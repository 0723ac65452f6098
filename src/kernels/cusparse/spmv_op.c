/* cusparseSpMVOp, which NVIDIA calls experimental, with its default epilogue. */
#include "base/memory.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"
#include "kernels/cusparse/generic.h"

#include <stdlib.h>

typedef struct {
    generic_call call;
    cusparseDnVecDescr_t x, y;
    struct cusparseSpMVOpDescr *analysis;
    struct cusparseSpMVOpPlan *plan;
    void *workspace;
} spmv_op_state;

/* The vector that beta scales is also the result. */
#define OPERANDS(state)                                                                            \
    (state)->call.operation, (state)->call.a, (state)->x, (state)->y, (state)->y,                  \
        (state)->call.compute_type

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (!cusparse.SpMVOp)
        return FAIL(error, SPB_UNSUPPORTED,
                    "spbench knows the cusparseSpMVOp of cuSPARSE 12.8.1 to 12.9.8 only");
    if (problem->a->nnz == 0)
        return SPB_OK; /* cuSPARSE refuses some empty matrices */
    spmv_op_state *state;
    size_t bytes = 0;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    RETURN_IF_FAILED(generic_begin(problem, &state->call, error));
    RETURN_IF_FAILED(describe_vector(dense_x(problem), problem->x, &state->x, error));
    RETURN_IF_FAILED(describe_vector(dense_y(problem), problem->y, &state->y, error));
    cusparseHandle_t handle = state->call.handle;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMVOp_bufferSize, handle, OPERANDS(state),
                                   kernel->parameter, &bytes));
    RETURN_IF_FAILED(gpu_alloc(&state->workspace, bytes, error));
    plan->workspace = (int64_t)bytes;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMVOp_createDescr, handle, &state->analysis,
                                   OPERANDS(state), kernel->parameter, state->workspace));
    return CUSPARSE_CALL(error, SpMVOp_createPlan, handle, state->analysis, &state->plan, NULL, 0);
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    spmv_op_state *state = opaque;
    if (!state)
        return gpu_scale_y(problem, error);
    RETURN_IF_FAILED(generic_follow_vectors(problem, &state->call, state->x, state->y, error));
    return CUSPARSE_CALL(error, SpMVOp, state->call.handle, state->plan, state->call.scalars.alpha,
                         state->call.scalars.beta, state->x, state->y, state->y);
}

static void release(void *opaque) {
    spmv_op_state *state = opaque;
    if (state->plan)
        cusparse.SpMVOp_destroyPlan(state->plan);
    if (state->analysis)
        cusparse.SpMVOp_destroyDescr(state->analysis);
    generic_end(&state->call);
    forget_vector(state->x);
    forget_vector(state->y);
    gpu_free(state->workspace);
    free(state);
}

#define KERNEL(name, algorithm)                                                                    \
    {                                                                                              \
        .backend = "cusparse", .alg = (name), .format = SPB_CSR, .place = SPB_DEVICE,              \
        .types = SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32), .indices = SPB_BIT(SPB_I32),                 \
        .parameter = (algorithm), .prepare = prepare, .run = run, .release = release,              \
        .op = SPB_SPMV                                                                             \
    }

const spb_kernel cusparse_spmv_op_kernels[] = {
    KERNEL("op-alg1", SPMV_OP_ALG1),
    KERNEL("op-alg2", SPMV_OP_ALG2),
    {0},
};
