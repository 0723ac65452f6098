/* A matrix that the library has read. */
#include "api/csr.h"

#include "api/call.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "bench/input.h"
#include "device/place.h"
#include "matrix/matrix.h"

#include <stdlib.h>

/* Refuses a cast in which a value overflows, and warns of those that become 0. */
static spb_status check_range(const char *name, const spb_matrix *original, const spb_matrix *cast,
                              api_call *call) {
    int64_t lost_count = 0;
    for (int64_t at = 0; at < original->nnz; at++) {
        spb_scalar value = value_get(original->type, original->values, at);
        spb_scalar rounding = value_get(cast->type, cast->values, at);
        if (scalar_is_finite(value) && !scalar_is_finite(rounding))
            return FAIL(&call->error, SPB_BAD_INPUT, "a value overflows %s",
                        type_names[cast->type]);
        lost_count += scalar_is_zero(rounding) && !scalar_is_zero(value);
    }
    if (lost_count > 0)
        observer_warn(&call->watcher,
                      "%s: %s of %s values are too small for %s, and became 0; scale them, or use "
                      "a wider type",
                      name, text_count(lost_count).text, text_count(original->nnz).text,
                      type_names[cast->type]);
    return SPB_OK;
}

static spb_status cast_to_options(const char *name, spb_matrix *csr, const settings *options,
                                  api_call *call) {
    spb_error *error = &call->error;
    spb_type type = options->types.count ? options->types.items[0] : csr->type;
    spb_index index =
        options->indices.items[0] == INDEX_AUTO ? csr->index : options->indices.items[0];
    if (type == csr->type && index == csr->index)
        return SPB_OK;
    if (type_is_complex(csr->type) && !type_is_complex(type))
        return FAIL(error, SPB_BAD_INPUT, "the matrix is complex, and %s is not", type_names[type]);
    spb_matrix original = *csr;
    spb_status status = matrix_cast(&original, type, index, csr, error);
    if (status == SPB_OK)
        status = check_range(name, &original, csr, call);
    matrix_free(&original);
    return status;
}

static spb_status read_csr(const char *matrix, const char *const *words, spb_csr **a,
                           api_call *call) {
    settings options;
    input file;
    RETURN_IF_FAILED(call_parse_options(words, CALL_READ, &options, &call->error));
    if (options.types.count > 1 || options.indices.count > 1)
        return FAIL(&call->error, SPB_BAD_INPUT, "a matrix has one --type and one --index");
    RETURN_IF_FAILED(ALLOC_ZEROED(*a, 1, &call->error));
    spb_status status = input_load(matrix, &options, &call->watcher, &file, &call->error);
    if (status == SPB_OK && file.assumed[0])
        observer_warn(&call->watcher, "%s: assumed: %s", matrix, file.assumed);
    if (status == SPB_OK)
        status = cast_to_options(matrix, &file.csr, &options, call);
    **a = (spb_csr){.arrays = file.csr, .owned = file.csr, .value_count = file.csr.nnz};
    return status;
}

spb_status spb_csr_read(const char *matrix, const char *const *options,
                        const spb_listener *listener, spb_csr **a, spb_error *error) {
    api_call call;
    spb_csr *csr = NULL;
    call_begin(&call, listener);
    spb_status status = matrix && a ? read_csr(matrix, options, &csr, &call)
                                    : FAIL(&call.error, SPB_BAD_INPUT, "`matrix` or `a` is NULL");
    return call_end(&call, csr_hand_over(status, csr, a), error);
}

spb_status csr_hand_over(spb_status status, spb_csr *csr, spb_csr **a) {
    if (a)
        *a = status == SPB_OK ? csr : NULL;
    if (status != SPB_OK)
        spb_csr_free(csr);
    return status;
}

spb_status csr_wait(const spb_csr *a, spb_error *error) {
    if (a->arrays.place == SPB_HOST)
        return SPB_OK;
    RETURN_IF_FAILED(check_current_gpu(a->device, error));
    RETURN_IF_FAILED(refuse_capture(SPB_DEVICE, NULL, "make the plan before the capture", error));
    return place_wait(SPB_DEVICE, error);
}

const spb_matrix *spb_csr_arrays(const spb_csr *a) {
    return a ? &a->arrays : NULL;
}

void spb_csr_free(spb_csr *a) {
    if (!a)
        return;
    matrix_release(&a->owned);
    value_map_free(&a->assembly);
    free(a);
}
