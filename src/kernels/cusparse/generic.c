#include "kernels/cusparse/generic.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"

#include <stdlib.h>

bool has_too_many_entries(const spb_matrix *a) {
    enum { FIRST_WITHOUT_LIMIT = 12800 };
    return (a->format == SPB_CSR || a->format == SPB_CSC) && a->nnz > MOST_ENTRIES &&
           cusparse.version < FIRST_WITHOUT_LIMIT;
}

static void set_scalars(const spb_problem *problem, generic_call *call) {
    value_set(type_of_result(problem->a->type), call->alpha, 0, problem->alpha);
    value_set(type_of_result(problem->a->type), call->beta, 0, problem->beta);
}

spb_status describe_matrix(const spb_matrix *a, cusparseSpMatDescr_t *descriptor,
                           spb_error *error) {
    cusparseIndexType_t index = a->index == SPB_I32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ZERO;
    cudaDataType type = cusparse_type(a->type);
    switch (a->format) {
    case SPB_CSR:
        return CUSPARSE_CALL(error, CreateCsr, descriptor, a->rows, a->cols, a->nnz, a->offsets,
                             a->col_index, a->values, index, index, base, type);
    case SPB_CSC:
        return CUSPARSE_CALL(error, CreateCsc, descriptor, a->rows, a->cols, a->nnz, a->offsets,
                             a->row_index, a->values, index, index, base, type);
    case SPB_COO:
        return CUSPARSE_CALL(error, CreateCoo, descriptor, a->rows, a->cols, a->nnz, a->row_index,
                             a->col_index, a->values, index, base, type);
    case SPB_SELL:
        return CUSPARSE_CALL(error, CreateSlicedEll, descriptor, a->rows, a->cols, a->nnz,
                             a->stored, a->block, a->offsets, a->col_index, a->values, index, index,
                             base, type);
    case SPB_BSR:
        return CUSPARSE_CALL(error, CreateBsr, descriptor, ceil_div(a->rows, a->block),
                             ceil_div(a->cols, a->block), a->stored / a->block / a->block, a->block,
                             a->block, a->offsets, a->col_index, a->values, index, index, base,
                             type, a->column_blocks ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW);
    default:
        return FAIL(error, SPB_UNSUPPORTED, "cuSPARSE has no such format");
    }
}

spb_status generic_begin(const spb_problem *problem, generic_call *call, spb_error *error) {
    static const cusparseOperation_t operations[] = {
        [SPB_N] = CUSPARSE_OPERATION_NON_TRANSPOSE,
        [SPB_T] = CUSPARSE_OPERATION_TRANSPOSE,
        [SPB_H] = CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE,
    };
    *call = (generic_call){.x = problem->x,
                           .y = problem->y,
                           .operation = operations[problem->trans],
                           .compute_type = cusparse_type(type_of_result(problem->a->type))};
    set_scalars(problem, call);
    if (has_too_many_entries(problem->a))
        return FAIL(error, SPB_UNSUPPORTED, "cuSPARSE before 12.8 fails on so many entries");
    RETURN_IF_FAILED(handle_borrow(problem->stream, &call->library, error));
    return describe_matrix(narrowest_a(problem), &call->a, error);
}

void generic_end(generic_call *call) {
    CUSPARSE_DESTROY(SpMVOp_destroyPlan, call->op_plan);
    CUSPARSE_DESTROY(SpMVOp_destroyDescr, call->op_analysis);
    CUSPARSE_DESTROY(DestroySpMat, call->a);
    CUSPARSE_DESTROY(DestroyDnVec, call->x_vector);
    CUSPARSE_DESTROY(DestroyDnVec, call->y_vector);
    CUSPARSE_DESTROY(DestroyDnMat, call->x_matrix);
    CUSPARSE_DESTROY(DestroyDnMat, call->y_matrix);
    gpu_free(call->workspace);
    handle_return(call->library);
    *call = (generic_call){0};
}

spb_status generic_describe_vectors(const spb_problem *problem, generic_call *call,
                                    spb_error *error) {
    dense_shape x = dense_x(problem), y = dense_y(problem);
    RETURN_IF_FAILED(CUSPARSE_CALL(error, CreateDnVec, &call->x_vector, x.stored_rows,
                                   (void *)problem->x, cusparse_type(x.type)));
    return CUSPARSE_CALL(error, CreateDnVec, &call->y_vector, y.stored_rows, problem->y,
                         cusparse_type(y.type));
}

spb_status generic_add_workspace(generic_call *call, size_t bytes, spb_plan *plan,
                                 spb_error *error) {
    plan->workspace += (int64_t)bytes;
    return gpu_alloc(&call->workspace, bytes, error);
}

spb_status generic_set_operands(const spb_problem *problem, generic_call *call, spb_error *error) {
    bool have_moved = call->x != problem->x || call->y != problem->y;
    if (have_moved && call->x_vector) {
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnVecSetValues, call->x_vector, (void *)problem->x));
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnVecSetValues, call->y_vector, problem->y));
    } else if (have_moved && call->x_matrix) {
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnMatSetValues, call->x_matrix, (void *)problem->x));
        RETURN_IF_FAILED(CUSPARSE_CALL(error, DnMatSetValues, call->y_matrix, problem->y));
    }
    call->x = problem->x;
    call->y = problem->y;
    set_scalars(problem, call);
    return handle_set_stream(call->library, problem->stream, error);
}

bool generic_scatters(const spb_problem *problem) {
    return (problem->a->format == SPB_CSC) == (problem->trans == SPB_N);
}

spb_status generic_may_vary(const spb_problem *problem, spb_plan *plan, const char *cause,
                            spb_error *error) {
    plan->deterministic = false;
    if (problem->deterministic)
        return FAIL(error, SPB_UNSUPPORTED, "%s does not repeat bit for bit", cause);
    return SPB_OK;
}

spb_status parts_add(const spb_problem *problem, generic_product *multiply, spb_plan *plan,
                     spb_error *error) {
    product_part *part;
    RETURN_IF_FAILED(ALLOC(part, 1, error));
    *part =
        (product_part){.multiply = multiply, .a = *problem->a, .panels = 1, .next = plan->state};
    plan->state = part;
    return SPB_OK;
}

spb_problem part_problem(const spb_problem *whole, const product_part *part) {
    spb_problem problem = *whole;
    problem.a = &part->a;
    problem.x = (const char *)whole->x + part->x_offset;
    problem.y = (char *)whole->y + part->y_offset;
    return problem;
}

static spb_status run_part(spb_problem problem, product_part *part, spb_error *error) {
    if (part->a.nnz == 0)
        return gpu_scale_y(&problem, error);
    for (int64_t panel = 0; panel < part->panels; panel++) {
        if (panel > 0) {
            problem.x = (const char *)problem.x + part->x_stride;
            problem.y = (char *)problem.y + part->y_stride;
        }
        RETURN_IF_FAILED(generic_set_operands(&problem, &part->call, error));
        RETURN_IF_FAILED(part->multiply(&part->a, &part->call, error));
    }
    return SPB_OK;
}

spb_status parts_run(const spb_problem *problem, void *parts, spb_error *error) {
    for (product_part *part = parts; part; part = part->next)
        RETURN_IF_FAILED(run_part(part_problem(problem, part), part, error));
    return SPB_OK;
}

/* cuSPARSE's preprocessing is of the pattern alone, and holds for new values. */
spb_status parts_update(const spb_problem *problem, void *parts, spb_error *error) {
    for (product_part *part = parts; part; part = part->next) {
        if (part->own_offsets)
            return FAIL(error, SPB_UNSUPPORTED, "the matrix is split into blocks of rows");
        part->a.values = problem->a->values;
        if (part->call.a)
            RETURN_IF_FAILED(
                CUSPARSE_CALL(error, SpMatSetValues, part->call.a, narrowest_a(problem)->values));
    }
    return SPB_OK;
}

void parts_release(void *parts) {
    for (product_part *part = parts, *next; part; part = next) {
        next = part->next;
        generic_end(&part->call);
        gpu_free(part->own_offsets);
        free(part);
    }
}
