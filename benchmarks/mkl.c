/* spbench with one more back end: MKL's CSR product, after its inspector has optimised it. */
#include "base/error.h"
#include "cli/commands.h"

#include <mkl_service.h>
#include <mkl_spblas.h>
#include <stdio.h>

static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};

static spb_status checked(sparse_status_t status, const char *call, spb_error *error) {
    if (status == SPARSE_STATUS_SUCCESS)
        return SPB_OK;
    return FAIL(error, status == SPARSE_STATUS_ALLOC_FAILED ? SPB_NO_MEMORY : SPB_FAILED,
                "%s returned %d", call, (int)status);
}

#define CALL(function, ...) RETURN_IF_FAILED(checked(function(__VA_ARGS__), #function, error))

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    enum { EXPECTED_CALLS = 1000000 };
    const spb_matrix *a = problem->a;
    MKL_INT *offsets = a->offsets;
    sparse_matrix_t handle;
    MKLVersion version;
    if (a->nnz == 0)
        return FAIL(error, SPB_UNSUPPORTED, "the matrix has no entries");
    mkl_get_version(&version);
    snprintf(plan->variant, sizeof plan->variant, "%s-%d.%d", kernel->backend, version.MajorVersion,
             version.UpdateVersion);
    mkl_set_dynamic(0);
    mkl_set_num_threads(problem->threads);
    CALL(mkl_sparse_d_create_csr, &handle, SPARSE_INDEX_BASE_ZERO, (MKL_INT)a->rows,
         (MKL_INT)a->cols, offsets, offsets + 1, a->col_index, a->values);
    plan->state = handle;
    CALL(mkl_sparse_set_mv_hint, handle, SPARSE_OPERATION_NON_TRANSPOSE, general, EXPECTED_CALLS);
    CALL(mkl_sparse_set_memory_hint, handle, SPARSE_MEMORY_AGGRESSIVE);
    CALL(mkl_sparse_optimize, handle);
    return SPB_OK;
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    CALL(mkl_sparse_d_mv, SPARSE_OPERATION_NON_TRANSPOSE, problem->alpha.re, state, general,
         problem->x, problem->beta.re, problem->y);
    return SPB_OK;
}

static void release(void *state) {
    mkl_sparse_destroy(state);
}

static const spb_kernel mkl_kernels[] = {
    {"mkl", "optimized", SPB_CSR, SPB_HOST, SPB_BIT(SPB_F64), SPB_BIT(SPB_I32),
     SPB_KERNEL_DEFAULT | SPB_KERNEL_THREADED, .prepare = prepare, .run = run, .release = release},
    {0},
};

int main(int argc, char **argv) {
    kernel_list kernels = kernels_builtin();
    kernels_add(&kernels, mkl_kernels);
    return (int)cli_main(argc, argv, &kernels);
}
