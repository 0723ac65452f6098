/* A program's own arrays. They are copied only as far as the kernels could not take them. */
#include "api/assembly.h"
#include "api/call.h"
#include "api/csr.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/gpu.h"
#include "device/runtime/user_arrays.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"
#include "options/options.h"

/* What messages call the arrays, in the order of matrix_arrays. */
typedef const char *const array_names[MATRIX_ARRAYS];

static spb_status check_fields(const spb_matrix *given, int base, spb_error *error) {
    if (base != 0 && base != 1)
        return FAIL(error, SPB_BAD_INPUT, "the base is %d, but must be 0 or 1", base);
    if ((unsigned)given->format > SPB_COO)
        return FAIL(error, SPB_BAD_INPUT, "`format` must be SPB_CSR, SPB_CSC or SPB_COO");
    if ((unsigned)given->place > SPB_DEVICE || (unsigned)given->type >= TYPE_COUNT ||
        (unsigned)given->index > SPB_I64)
        return FAIL(error, SPB_BAD_INPUT, "`place`, `type` or `index` has no such value");
    if (given->rows < 0 || given->cols < 0 || given->nnz < 0 ||
        csr_largest_index(given) > (given->index == SPB_I32 ? INT32_MAX : SIZE_LIMIT - 1))
        return FAIL(error, SPB_BAD_INPUT, "`rows`, `cols` or `nnz` is negative or too large");
    return SPB_OK;
}

/* Waits for the caller's streams, which may still be filling the arrays. */
static spb_status find_gpu(int *device, spb_error *error) {
    int count;
    RETURN_IF_FAILED(gpu_count(&count, error));
    RETURN_IF_FAILED(gpu_current(device, error));
    RETURN_IF_FAILED(call_check_not_capturing(NULL, "wrap the arrays before the capture", error));
    return gpu_wait(error);
}

static spb_status check_arrays(spb_csr *a, array_names names, spb_error *error) {
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(&a->arrays, arrays);
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        if (arrays[i].item_size > 0 && arrays[i].count > 0 && !*arrays[i].data)
            return FAIL(error, SPB_BAD_INPUT, "%s is NULL", names[i]);
    if (a->arrays.place == SPB_HOST)
        return SPB_OK;
    RETURN_IF_FAILED(find_gpu(&a->device, error));
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        if (arrays[i].item_size > 0 && arrays[i].count > 0)
            RETURN_IF_FAILED(
                gpu_check_array(*arrays[i].data, arrays[i].item_size, names[i], NULL, error));
    return SPB_OK;
}

static spb_status lower_indices(const spb_matrix *given, void **array, int64_t count, void **owned,
                                spb_error *error) {
    const void *from = *array;
    spb_index index = given->index;
    RETURN_IF_FAILED(place_alloc(given->place, owned, count * index_size(index), error));
    *array = *owned;
    if (given->place == SPB_DEVICE)
        return gpu_lower_indices(index, *owned, from, count, 1, error);
#pragma omp parallel for if (count > 65536)
    for (int64_t at = 0; at < count; at++) /* unsigned, because any number may be there */
        index_set(index, *owned, at, (int64_t)((uint64_t)index_get(index, from, at) - 1));
    return SPB_OK;
}

static spb_status count_from_zero(spb_csr *a, spb_error *error) {
    matrix_array given[MATRIX_ARRAYS], owned[MATRIX_ARRAYS];
    matrix_arrays(&a->arrays, given);
    matrix_arrays(&a->owned, owned);
    for (int i = 0; i < MATRIX_ARRAYS - 1; i++)
        if (given[i].item_size > 0)
            RETURN_IF_FAILED(
                lower_indices(&a->arrays, given[i].data, given[i].count, owned[i].data, error));
    return SPB_OK;
}

/* Only the host says what is wrong, and sorts. Arrays on the GPU get there only if they need it. */
static spb_status make_canonical(spb_csr *a, int base, spb_error *error) {
    spb_status status;
    bool on_gpu = a->arrays.place == SPB_DEVICE, canonical = false;
    spb_matrix downloaded = {0}, sorted = {0};
    if (on_gpu && a->arrays.format == SPB_CSR)
        RETURN_IF_FAILED(gpu_csr_is_canonical(&a->arrays, &canonical, error));
    if (canonical)
        return SPB_OK;
    if (on_gpu)
        TRY(matrix_transfer(&a->arrays, &downloaded, error));
    TRY(assemble_entries(on_gpu ? &downloaded : &a->arrays, base, &sorted, &a->assembly, error));
    if (!sorted.offsets)
        goto done;
    matrix_release(&a->owned);
    if (on_gpu) {
        TRY(matrix_transfer(&sorted, &a->owned, error));
    } else {
        a->owned = sorted;
        sorted = (spb_matrix){0};
    }
    a->arrays = a->owned;
done:
    matrix_free(&downloaded);
    matrix_free(&sorted);
    return status;
}

static spb_status wrap_into(spb_csr *a, const spb_sparse_view *view, array_names names,
                            const char *const *options, spb_error *error) {
    invocation parsed;
    RETURN_IF_FAILED(parse_options(options, CALL_WRAP, &parsed, error));
    settings_limit_threads(&parsed.wanted);
    RETURN_IF_FAILED(threads_require(error));
    spb_matrix *given = &a->arrays;
    *given = a->owned = (spb_matrix){.format = view->format,
                                     .place = view->place,
                                     .type = view->type,
                                     .index = view->index,
                                     .rows = view->rows,
                                     .cols = view->cols,
                                     .nnz = view->nnz,
                                     .stored = view->nnz};
    given->offsets = (void *)view->offsets;
    given->row_index = view->format == SPB_CSR ? NULL : (void *)view->row_index;
    given->col_index = (void *)view->col_index;
    given->values = (void *)view->values;
    a->value_count = view->nnz;
    RETURN_IF_FAILED(check_fields(given, view->base, error));
    RETURN_IF_FAILED(check_arrays(a, names, error));
    if (view->base == 1)
        RETURN_IF_FAILED(count_from_zero(a, error));
    return make_canonical(a, view->base, error);
}

static spb_status wrap(const spb_sparse_view *view, array_names names, const char *const *options,
                       spb_csr **a, spb_error *error) {
    api_call call;
    spb_csr *made = NULL;
    call_begin(&call, NULL);
    spb_status status = view && a ? ALLOC_ZEROED(made, 1, &call.error)
                                  : FAIL(&call.error, SPB_BAD_INPUT, "`view` or `a` is NULL");
    if (status == SPB_OK)
        status = wrap_into(made, view, names, options, &call.error);
    return call_end(&call, csr_hand_over(status, made, a), error);
}

spb_status spb_csr_assemble(const spb_sparse_view *view, const char *const *options, spb_csr **a,
                            spb_error *error) {
    static array_names names = {"`offsets`", "`row_index`", "`col_index`", "`values`"};
    return wrap(view, names, options, a, error);
}

spb_status spb_csr_wrap(const spb_csr_view *view, const char *const *options, spb_csr **a,
                        spb_error *error) {
    static array_names names = {"`offsets`", NULL, "`columns`", "`values`"};
    if (!view)
        return wrap(NULL, names, options, a, error);
    spb_sparse_view csr = {.format = SPB_CSR,
                           .place = view->place,
                           .type = view->type,
                           .index = view->index,
                           .base = view->base,
                           .rows = view->rows,
                           .cols = view->cols,
                           .nnz = view->nnz,
                           .offsets = view->offsets,
                           .col_index = view->columns,
                           .values = view->values};
    return wrap(&csr, names, options, a, error);
}
