/* cusparseSpMVOp, which NVIDIA calls experimental, with its default epilogue. */
#include "kernels/cusparse/generic.h"

/* The vector that beta scales is also the result. */
#define OPERANDS(call)                                                                             \
    (call)->operation, (call)->a, (call)->x_vector, (call)->y_vector, (call)->y_vector,            \
        (call)->compute_type, (call)->algorithm

static spb_status multiply(const spb_matrix *a, const generic_call *call, spb_error *error) {
    (void)a;
    return CUSPARSE_CALL(error, SpMVOp, call->library->handle, call->op_plan, call->alpha,
                         call->beta, call->x_vector, call->y_vector, call->y_vector);
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (!cusparse.SpMVOp)
        return FAIL(error, SPB_UNSUPPORTED,
                    "spbench knows the cusparseSpMVOp of cuSPARSE 12.8.1 to 12.9.8 only");
    RETURN_IF_FAILED(parts_add(problem, multiply, plan, error));
    if (problem->a->nnz == 0)
        return SPB_OK;
    generic_call *call = &((product_part *)plan->state)->call;
    size_t bytes = 0;
    RETURN_IF_FAILED(generic_begin(problem, call, error));
    RETURN_IF_FAILED(generic_describe_vectors(problem, call, error));
    call->algorithm = kernel->parameter;
    cusparseHandle_t handle = call->library->handle;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMVOp_bufferSize, handle, OPERANDS(call), &bytes));
    RETURN_IF_FAILED(generic_add_workspace(call, bytes, plan, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMVOp_createDescr, handle, &call->op_analysis,
                                   OPERANDS(call), call->workspace));
    return CUSPARSE_CALL(error, SpMVOp_createPlan, handle, call->op_analysis, &call->op_plan, NULL,
                         0);
}

#define KERNEL(name, algorithm)                                                                    \
    {                                                                                              \
        KERNEL_OF_PARTS(SPB_SPMV, SPB_CSR, name, algorithm, 0),                                    \
            .types = SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32), .indices = SPB_BIT(SPB_I32)              \
    }

const spb_kernel cusparse_spmv_op_kernels[] = {
    KERNEL("op-alg1", SPMV_OP_ALG1),
    KERNEL("op-alg2", SPMV_OP_ALG2),
    {0},
};
