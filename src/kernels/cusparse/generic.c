#include "kernels/cusparse/generic.h"

#include "base/arithmetic.h"
#include "kernels/cusparse/split.h"

spb_status describe_matrix(const spb_matrix *a, cusparseSpMatDescr_t *described, spb_error *error) {
    cusparseIndexType_t index = a->index == SPB_I32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
    cudaDataType type = cusparse_type(a->type);
    switch (a->format) {
    case SPB_CSR:
        return CUSPARSE_CALL(error, CreateCsr, described, a->rows, a->cols, a->nnz, a->offsets,
                             a->col_index, a->values, index, index, base, type);
    case SPB_CSC:
        return CUSPARSE_CALL(error, CreateCsc, described, a->rows, a->cols, a->nnz, a->offsets,
                             a->row_index, a->values, index, index, base, type);
    case SPB_COO:
        return CUSPARSE_CALL(error, CreateCoo, described, a->rows, a->cols, a->nnz, a->row_index,
                             a->col_index, a->values, index, base, type);
    case SPB_SELL:
        return CUSPARSE_CALL(error, CreateSlicedEll, described, a->rows, a->cols, a->nnz, a->stored,
                             a->block, a->offsets, a->col_index, a->values, index, index, base,
                             type);
    case SPB_BSR:
        return CUSPARSE_CALL(error, CreateBsr, described, ceil_div(a->rows, a->block),
                             ceil_div(a->cols, a->block), a->stored / a->block / a->block, a->block,
                             a->block, a->offsets, a->col_index, a->values, index, index, base,
                             type, a->column_blocks ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW);
    default:
        return FAIL(error, SPB_UNSUPPORTED, "cuSPARSE has no such format");
    }
}

spb_status describe_vector(dense_shape shape, const void *values, cusparseDnVecDescr_t *described,
                           spb_error *error) {
    return CUSPARSE_CALL(error, CreateDnVec, described, shape.stored_rows, (void *)values,
                         cusparse_type(shape.type));
}

void forget_vector(cusparseDnVecDescr_t described) {
    if (described)
        cusparse.DestroyDnVec(described);
}

spb_status generic_begin(const spb_problem *problem, generic_call *call, spb_error *error) {
    static const cusparseOperation_t operations[] = {[SPB_N] = CUSPARSE_OPERATION_NON_TRANSPOSE,
                                                     [SPB_T] = CUSPARSE_OPERATION_TRANSPOSE,
                                                     [SPB_H] =
                                                         CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE};
    *call = (generic_call){.x = problem->x,
                           .y = problem->y,
                           .operation = operations[problem->trans],
                           .compute_type = cusparse_type(type_of_result(problem->a->type)),
                           .scalars = scalars_of(problem)};
    if (split_is_needed(problem->a))
        return FAIL(error, SPB_UNSUPPORTED, "cuSPARSE before 12.8 fails on so many entries");
    RETURN_IF_FAILED(handle_borrow(problem->stream, &call->lent, error));
    call->handle = call->lent->handle;
    return describe_matrix(problem->a, &call->a, error);
}

void generic_end(generic_call *call) {
    if (call->a)
        cusparse.DestroySpMat(call->a);
    handle_return(call->lent);
    call->a = NULL;
    call->lent = NULL;
}

static spb_status follow(const spb_problem *problem, generic_call *call, spb_error *error) {
    call->x = problem->x;
    call->y = problem->y;
    call->scalars = scalars_of(problem);
    return handle_follow(call->lent, problem->stream, error);
}

spb_status generic_follow_vectors(const spb_problem *problem, generic_call *call,
                                  cusparseDnVecDescr_t x, cusparseDnVecDescr_t y,
                                  spb_error *error) {
    if (call->x != problem->x || call->y != problem->y) {
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnVecSetValues, x, (void *)problem->x));
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnVecSetValues, y, problem->y));
    }
    return follow(problem, call, error);
}

spb_status generic_follow_matrices(const spb_problem *problem, generic_call *call,
                                   cusparseDnMatDescr_t x, cusparseDnMatDescr_t y,
                                   spb_error *error) {
    if (call->x != problem->x || call->y != problem->y) {
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnMatSetValues, x, (void *)problem->x));
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnMatSetValues, y, problem->y));
    }
    return follow(problem, call, error);
}

spb_status generic_update(const spb_problem *problem, const generic_call *call, spb_error *error) {
    return call->a ? CUSPARSE_CALL(error, SpMatSetValues, call->a, problem->a->values) : SPB_OK;
}

bool generic_scatters(const spb_problem *problem) {
    return (problem->a->format == SPB_CSC) == (problem->trans == SPB_N);
}

spb_status generic_may_vary(const spb_problem *problem, spb_plan *plan, const char *what,
                            spb_error *error) {
    plan->deterministic = false;
    if (problem->deterministic)
        return FAIL(error, SPB_UNSUPPORTED, "%s does not repeat bit for bit", what);
    return SPB_OK;
}
