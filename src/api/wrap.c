/* A program's own arrays. They are copied only as far as the kernels could not take them. */
#include "api/call.h"
#include "api/csr.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/gpu.h"
#include "device/runtime/user_arrays.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

static spb_status check_fields(const spb_matrix *matrix, int base, spb_error *error) {
    if (base != 0 && base != 1)
        return FAIL(error, SPB_BAD_INPUT, "the base is %d, but must be 0 or 1", base);
    if ((unsigned)matrix->format > SPB_COO)
        return FAIL(error, SPB_BAD_INPUT, "`format` must be SPB_CSR, SPB_CSC or SPB_COO");
    if ((unsigned)matrix->place > SPB_DEVICE || (unsigned)matrix->type >= TYPE_COUNT ||
        (unsigned)matrix->index > SPB_I64)
        return FAIL(error, SPB_BAD_INPUT, "`place`, `type` or `index` has no such value");
    if (matrix->rows < 0 || matrix->cols < 0 || matrix->nnz < 0 ||
        csr_largest_index(matrix) > (matrix->index == SPB_I32 ? INT32_MAX : SIZE_LIMIT - 1))
        return FAIL(error, SPB_BAD_INPUT, "`rows`, `cols` or `nnz` is negative or too large");
    return SPB_OK;
}

/* It waits for the caller's streams, which may still be filling arrays on the GPU. */
static spb_status check_arrays(spb_csr *a, const char *columns_name, spb_error *error) {
    const char *names[MATRIX_ARRAYS] = {"`offsets`", "`row_index`", columns_name, "`values`"};
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(&a->arrays, arrays);
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        if (arrays[i].item_size > 0 && arrays[i].count > 0 && !*arrays[i].data)
            return FAIL(error, SPB_BAD_INPUT, "%s is NULL", names[i]);
    if (a->arrays.place == SPB_HOST)
        return SPB_OK;
    RETURN_IF_FAILED(gpu_count(&(int){0}, error));
    RETURN_IF_FAILED(gpu_current(&a->device, error));
    RETURN_IF_FAILED(refuse_capture(SPB_DEVICE, NULL, "wrap the arrays before the capture", error));
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        if (arrays[i].item_size > 0 && arrays[i].count > 0)
            RETURN_IF_FAILED(
                gpu_check_array(*arrays[i].data, arrays[i].item_size, names[i], NULL, error));
    return gpu_wait(error);
}

/* Replaces 1-based index arrays with 0-based copies. */
static spb_status count_from_zero(spb_csr *a, spb_error *error) {
    matrix_array arrays[MATRIX_ARRAYS], copies[MATRIX_ARRAYS];
    matrix_arrays(&a->arrays, arrays);
    matrix_arrays(&a->owned, copies);
    for (int i = 0; i < MATRIX_ARRAYS - 1; i++) {
        if (arrays[i].item_size == 0)
            continue;
        RETURN_IF_FAILED(place_shifted_indices(a->arrays.place, a->arrays.index, *arrays[i].data,
                                               arrays[i].count, -1, copies[i].data, error));
        *arrays[i].data = *copies[i].data;
    }
    return SPB_OK;
}

/* Only the host says what is wrong, and sorts. Arrays on the GPU get there only if they need it. */
static spb_status make_canonical(spb_csr *a, int base, spb_error *error) {
    spb_status status;
    const spb_matrix *entries = &a->arrays;
    bool is_on_gpu = entries->place == SPB_DEVICE, is_canonical = false;
    spb_matrix download, csr = {0};
    if (is_on_gpu && entries->format == SPB_CSR)
        RETURN_IF_FAILED(gpu_csr_is_canonical(entries, &is_canonical, error));
    if (is_canonical)
        return SPB_OK;
    TRY(matrix_on_host(&entries, &download, error));
    TRY(assemble_entries(entries, base, &csr, &a->assembly, error));
    if (!csr.offsets)
        goto done;
    matrix_release(&a->owned);
    if (is_on_gpu) {
        TRY(matrix_transfer(&csr, &a->owned, error));
    } else {
        a->owned = csr;
        csr = (spb_matrix){0};
    }
    a->arrays = a->owned;
done:
    matrix_free(&download);
    matrix_free(&csr);
    return status;
}

/* `matrix` has the program's arrays, and `columns_name` is what its struct calls the columns. */
static spb_status wrap(const spb_matrix *matrix, int base, const char *columns_name,
                       const char *const *words, spb_csr **a, spb_error *error) {
    api_call call;
    spb_status status;
    settings options;
    spb_csr *csr = NULL;
    call_begin(&call, NULL);
    if (!matrix || !a)
        TRY(FAIL(&call.error, SPB_BAD_INPUT, "`view` or `a` is NULL"));
    TRY(call_parse_options(words, CALL_WRAP, &options, &call.error));
    TRY(check_fields(matrix, base, &call.error));
    TRY(ALLOC(csr, 1, &call.error));
    *csr = (spb_csr){
        .arrays = *matrix,
        .owned = matrix_shaped(matrix, (format_spec){.format = matrix->format}, matrix->nnz),
        .value_count = matrix->nnz};
    TRY(check_arrays(csr, columns_name, &call.error));
    if (base == 1)
        TRY(count_from_zero(csr, &call.error));
    TRY(make_canonical(csr, base, &call.error));
done:
    return call_end(&call, csr_hand_over(status, csr, a), error);
}

/* Both kinds of view have these members. */
#define COMMON_MEMBERS(view)                                                                       \
    .place = (view)->place, .type = (view)->type, .index = (view)->index, .rows = (view)->rows,    \
    .cols = (view)->cols, .nnz = (view)->nnz, .stored = (view)->nnz,                               \
    .offsets = (void *)(view)->offsets, .values = (void *)(view)->values

spb_status spb_csr_assemble(const spb_sparse_view *view, const char *const *options, spb_csr **a,
                            spb_error *error) {
    if (!view)
        return wrap(NULL, 0, NULL, options, a, error);
    spb_matrix matrix = {COMMON_MEMBERS(view), .format = view->format,
                         .row_index = view->format == SPB_CSR ? NULL : (void *)view->row_index,
                         .col_index = (void *)view->col_index};
    return wrap(&matrix, view->base, "`col_index`", options, a, error);
}

spb_status spb_csr_wrap(const spb_csr_view *view, const char *const *options, spb_csr **a,
                        spb_error *error) {
    if (!view)
        return wrap(NULL, 0, NULL, options, a, error);
    spb_matrix matrix = {COMMON_MEMBERS(view), .format = SPB_CSR,
                         .col_index = (void *)view->columns};
    return wrap(&matrix, view->base, "`columns`", options, a, error);
}
