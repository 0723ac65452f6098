/* cusparseSpMM, with every algorithm. */
#include "base/arithmetic.h"
#include "kernels/cusparse/generic.h"
#include "kernels/cusparse/spmm_preprocess.h"

#include <stdio.h>

enum {
    BY_LAYOUT = -1,
    FIRST_VERSION_WITH_BSR = 12501,
    FIRST_VERSION_WHERE_ALG3_REPEATS = 12700,
    FIRST_VERSION_WITH_ANY_ALIGNMENT = 12700
};

/*
 * cuSPARSE spreads the columns over a grid dimension, which ends at 65,535, and gives wrong values
 * in silence beyond that. So x and y go to it in panels, of a width that keeps them aligned.
 */
enum { PANEL_COLUMNS = 65280 };

#define SPMM_ARGUMENTS(call)                                                                       \
    (call)->library->handle, (call)->operation, CUSPARSE_OPERATION_NON_TRANSPOSE, (call)->alpha,   \
        (call)->a, (call)->x_matrix, (call)->beta, (call)->y_matrix, (call)->compute_type,         \
        (call)->algorithm

static spb_status multiply(const spb_matrix *a, const generic_call *call, spb_error *error) {
    (void)a;
    return CUSPARSE_CALL(error, SpMM, SPMM_ARGUMENTS(call), call->workspace);
}

static spb_status describe_dense(dense_shape shape, int64_t columns, const void *values,
                                 cusparseDnMatDescr_t *descriptor, spb_error *error) {
    return CUSPARSE_CALL(error, CreateDnMat, descriptor, shape.stored_rows, columns,
                         dense_leading(shape), (void *)values, cusparse_type(shape.type),
                         shape.layout == SPB_ROW_MAJOR ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

/* Returns the algorithm that NVIDIA's manual recommends for the layout of x and y. */
static int choose_by_layout(const spb_problem *problem, spb_plan *plan) {
    bool is_coo = problem->a->format == SPB_COO, by_rows = problem->layout == SPB_ROW_MAJOR;
    snprintf(plan->variant, sizeof plan->variant, "alg%d", !by_rows ? 1 : is_coo ? 4 : 2);
    if (is_coo)
        return by_rows ? CUSPARSE_SPMM_COO_ALG4 : CUSPARSE_SPMM_COO_ALG1;
    return by_rows ? CUSPARSE_SPMM_CSR_ALG2 : CUSPARSE_SPMM_CSR_ALG1;
}

/* Adds one call for all full panels from `first_column` on, or else for the narrow last one. */
static spb_status add_panels(const spb_kernel *kernel, const spb_problem *whole,
                             int64_t first_column, spb_plan *plan, spb_error *error) {
    dense_shape x = dense_x(whole), y = dense_y(whole);
    int64_t columns = min64(PANEL_COLUMNS, y.cols - first_column);
    RETURN_IF_FAILED(parts_add(whole, multiply, plan, error));
    product_part *part = plan->state;
    part->x_offset = dense_at(&x, 0, first_column) * type_size(x.type);
    part->y_offset = dense_at(&y, 0, first_column) * type_size(y.type);
    part->panels = (y.cols - first_column) / columns;
    part->x_stride = dense_at(&x, 0, columns) * type_size(x.type);
    part->y_stride = dense_at(&y, 0, columns) * type_size(y.type);
    spb_problem problem = part_problem(whole, part);
    generic_call *call = &part->call;
    size_t bytes = 0;
    RETURN_IF_FAILED(generic_begin(&problem, call, error));
    call->algorithm =
        kernel->parameter == BY_LAYOUT ? choose_by_layout(whole, plan) : kernel->parameter;
    RETURN_IF_FAILED(describe_dense(x, columns, problem.x, &call->x_matrix, error));
    RETURN_IF_FAILED(describe_dense(y, columns, problem.y, &call->y_matrix, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMM_bufferSize, SPMM_ARGUMENTS(call), &bytes));
    RETURN_IF_FAILED(generic_add_workspace(call, bytes, plan, error));
    if (!spmm_needs_preprocessing(cusparse.version, call->algorithm, x.type) ||
        generic_scatters(whole))
        return SPB_OK;
    return CUSPARSE_CALL(error, SpMM_preprocess, SPMM_ARGUMENTS(call), call->workspace);
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->a->nnz == 0)
        return parts_add(problem, multiply, plan, error);
    if (problem->a->format == SPB_BSR && cusparse.version < FIRST_VERSION_WITH_BSR)
        return FAIL(error, SPB_UNSUPPORTED, "cusparseSpMM takes BSR from cuSPARSE 12.5.1 on");
    if (kernel->parameter == CUSPARSE_SPMM_CSR_ALG3 &&
        cusparse.version < FIRST_VERSION_WHERE_ALG3_REPEATS)
        RETURN_IF_FAILED(generic_may_vary(problem, plan, "before cuSPARSE 12.7, alg3", error));
    if (problem->trans != SPB_N)
        RETURN_IF_FAILED(generic_may_vary(problem, plan, "a transposed product", error));
    if (cusparse.version < FIRST_VERSION_WITH_ANY_ALIGNMENT)
        plan->alignment = VECTOR_BYTES;
    int64_t columns = dense_y(problem).cols, full_columns = columns - columns % PANEL_COLUMNS;
    if (full_columns > 0)
        RETURN_IF_FAILED(add_panels(kernel, problem, 0, plan, error));
    return full_columns < columns ? add_panels(kernel, problem, full_columns, plan, error) : SPB_OK;
}

#define KERNEL(...)                                                                                \
    { KERNEL_OF_PARTS(SPB_SPMM, __VA_ARGS__), ANY_TYPE, .update = parts_update }

const spb_kernel cusparse_spmm_kernels[] = {
    KERNEL(SPB_CSR, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSR, "alg1", CUSPARSE_SPMM_CSR_ALG1, TRANSPOSES),
    KERNEL(SPB_CSR, "alg2", CUSPARSE_SPMM_CSR_ALG2, TRANSPOSES),
    KERNEL(SPB_CSR, "alg3", CUSPARSE_SPMM_CSR_ALG3, DETERMINISTIC),
    KERNEL(SPB_CSC, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSC, "alg1", CUSPARSE_SPMM_CSR_ALG1, TRANSPOSES),
    KERNEL(SPB_CSC, "alg2", CUSPARSE_SPMM_CSR_ALG2, TRANSPOSES),
    KERNEL(SPB_COO, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_COO, "alg1", CUSPARSE_SPMM_COO_ALG1, TRANSPOSES),
    KERNEL(SPB_COO, "alg2", CUSPARSE_SPMM_COO_ALG2, TRANSPOSES | DETERMINISTIC),
    KERNEL(SPB_COO, "alg3", CUSPARSE_SPMM_COO_ALG3, TRANSPOSES),
    KERNEL(SPB_COO, "alg4", CUSPARSE_SPMM_COO_ALG4, TRANSPOSES),
    KERNEL(SPB_BSR, "alg1", CUSPARSE_SPMM_ALG_DEFAULT, DEFAULT | DETERMINISTIC),
    {0},
};
