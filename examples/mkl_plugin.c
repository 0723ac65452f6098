/* MKL's CSR products and solve, after its inspector has optimised them, as the back end `mkl`. */
#include <mkl_service.h>
#include <mkl_spblas.h>
#include <spbench.h>
#include <stdio.h>

static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};

static struct matrix_descr triangle(const spb_problem *problem) {
    return (struct matrix_descr){
        SPARSE_MATRIX_TYPE_TRIANGULAR,
        problem->is_upper ? SPARSE_FILL_MODE_UPPER : SPARSE_FILL_MODE_LOWER, SPARSE_DIAG_NON_UNIT};
}

static sparse_layout_t layout(const spb_problem *problem) {
    return problem->layout == SPB_ROW_MAJOR ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
}

static spb_status checked(sparse_status_t status, const char *call, spb_error *error) {
    if (status == SPARSE_STATUS_SUCCESS)
        return SPB_OK;
    snprintf(error->message, sizeof error->message, "%s returned %d", call, (int)status);
    return status == SPARSE_STATUS_ALLOC_FAILED ? SPB_NO_MEMORY : SPB_FAILED;
}

#define CALL(function, ...)                                                                        \
    do {                                                                                           \
        spb_status status = checked(function(__VA_ARGS__), #function, error);                      \
        if (status != SPB_OK)                                                                      \
            return status;                                                                         \
    } while (0)

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    enum { EXPECTED_CALLS = 1000000 };
    const spb_matrix *a = problem->a;
    MKL_INT *offsets = a->offsets;
    sparse_matrix_t handle;
    MKLVersion version;
    if (a->nnz == 0) {
        snprintf(error->message, sizeof error->message, "the matrix has no entries");
        return SPB_UNSUPPORTED;
    }
    mkl_get_version(&version);
    snprintf(plan->variant, sizeof plan->variant, "%s-%d.%d", kernel->backend, version.MajorVersion,
             version.UpdateVersion);
    mkl_set_dynamic(0);
    mkl_set_num_threads(problem->threads);
    CALL(mkl_sparse_d_create_csr, &handle, SPARSE_INDEX_BASE_ZERO, (MKL_INT)a->rows,
         (MKL_INT)a->cols, offsets, offsets + 1, a->col_index, a->values);
    plan->state = handle;
    if (kernel->op == SPB_SPSV)
        CALL(mkl_sparse_set_sv_hint, handle, SPARSE_OPERATION_NON_TRANSPOSE, triangle(problem),
             EXPECTED_CALLS);
    else if (kernel->op == SPB_SPMM)
        CALL(mkl_sparse_set_mm_hint, handle, SPARSE_OPERATION_NON_TRANSPOSE, general,
             layout(problem), (MKL_INT)problem->nrhs, EXPECTED_CALLS);
    else
        CALL(mkl_sparse_set_mv_hint, handle, SPARSE_OPERATION_NON_TRANSPOSE, general,
             EXPECTED_CALLS);
    CALL(mkl_sparse_set_memory_hint, handle, SPARSE_MEMORY_AGGRESSIVE);
    CALL(mkl_sparse_optimize, handle);
    return SPB_OK;
}

static spb_status multiply(const spb_problem *problem, void *state, spb_error *error) {
    CALL(mkl_sparse_d_mv, SPARSE_OPERATION_NON_TRANSPOSE, problem->alpha.re, state, general,
         problem->x, problem->beta.re, problem->y);
    return SPB_OK;
}

static spb_status multiply_columns(const spb_problem *problem, void *state, spb_error *error) {
    bool by_rows = problem->layout == SPB_ROW_MAJOR;
    CALL(mkl_sparse_d_mm, SPARSE_OPERATION_NON_TRANSPOSE, problem->alpha.re, state, general,
         layout(problem), problem->x, (MKL_INT)problem->nrhs,
         (MKL_INT)(by_rows ? problem->nrhs : problem->a->cols), problem->beta.re, problem->y,
         (MKL_INT)(by_rows ? problem->nrhs : problem->a->rows));
    return SPB_OK;
}

static spb_status solve(const spb_problem *problem, void *state, spb_error *error) {
    CALL(mkl_sparse_d_trsv, SPARSE_OPERATION_NON_TRANSPOSE, problem->alpha.re, state,
         triangle(problem), problem->x, problem->y);
    return SPB_OK;
}

static void release(void *state) {
    mkl_sparse_destroy(state);
}

#define KERNEL(operation, function)                                                                \
    {                                                                                              \
        .backend = "mkl", .alg = "optimized", .op = (operation), .format = SPB_CSR,                \
        .place = SPB_HOST, .types = SPB_BIT(SPB_F64), .indices = SPB_BIT(SPB_I32),                 \
        .flags = SPB_KERNEL_DEFAULT | SPB_KERNEL_THREADED, .prepare = prepare, .run = (function),  \
        .release = release                                                                         \
    }

static const spb_kernel kernels[] = {KERNEL(SPB_SPMV, multiply), KERNEL(SPB_SPMM, multiply_columns),
                                     KERNEL(SPB_SPSV, solve)};

SPB_PLUGIN(kernels);
