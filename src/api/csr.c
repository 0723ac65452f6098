/* A matrix that the library has read. */
#include "api/csr.h"

#include "api/call.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/value.h"
#include "bench/input.h"
#include "device/place.h"
#include "matrix/matrix.h"
#include "options/options.h"

#include <stdlib.h>

static spb_status check_range(const char *name, const spb_matrix *read, const spb_matrix *cast,
                              api_call *call) {
    int64_t lost = 0;
    for (int64_t at = 0; at < read->nnz; at++) {
        spb_scalar before = value_get(read->type, read->values, at);
        spb_scalar after = value_get(cast->type, cast->values, at);
        if (scalar_is_finite(before) && !scalar_is_finite(after))
            return FAIL(&call->error, SPB_BAD_INPUT, "a value overflows %s",
                        type_names[cast->type]);
        lost += scalar_is_zero(after) && !scalar_is_zero(before);
    }
    if (lost > 0)
        observer_warn(&call->watcher, "%s: %s of %s values are too small for %s, and became 0",
                      name, text_count(lost).text, text_count(read->nnz).text,
                      type_names[cast->type]);
    return SPB_OK;
}

static spb_status cast_as_wanted(const char *name, spb_matrix *csr, const settings *wanted,
                                 api_call *call) {
    spb_error *error = &call->error;
    spb_type type = wanted->types.count ? wanted->types.items[0] : csr->type;
    spb_index index =
        wanted->indices.items[0] == INDEX_AUTO ? csr->index : wanted->indices.items[0];
    if (type == csr->type && index == csr->index)
        return SPB_OK;
    if (type_is_complex(csr->type) && !type_is_complex(type))
        return FAIL(error, SPB_BAD_INPUT, "the matrix is complex, and %s is not", type_names[type]);
    spb_matrix read = *csr;
    spb_status status = matrix_cast(&read, type, index, csr, error);
    if (status == SPB_OK)
        status = check_range(name, &read, csr, call);
    matrix_free(&read);
    return status;
}

static spb_status read_into(spb_csr *a, const char *matrix, const char *const *options,
                            api_call *call) {
    invocation parsed;
    input loaded;
    RETURN_IF_FAILED(parse_options(options, CALL_READ, &parsed, &call->error));
    if (parsed.wanted.types.count > 1 || parsed.wanted.indices.count > 1)
        return FAIL(&call->error, SPB_BAD_INPUT, "a matrix has one --type and one --index");
    settings_limit_threads(&parsed.wanted);
    RETURN_IF_FAILED(threads_require(&call->error));
    spb_status status = input_load(matrix, &parsed.wanted, &call->watcher, &loaded, &call->error);
    if (status == SPB_OK && loaded.assumed[0])
        observer_warn(&call->watcher, "%s: assumed: %s", matrix, loaded.assumed);
    if (status == SPB_OK)
        status = cast_as_wanted(matrix, &loaded.csr, &parsed.wanted, call);
    a->arrays = a->owned = loaded.csr;
    a->value_count = loaded.csr.nnz;
    return status;
}

spb_status spb_csr_read(const char *matrix, const char *const *options,
                        const spb_listener *listener, spb_csr **a, spb_error *error) {
    api_call call;
    spb_csr *made = NULL;
    call_begin(&call, listener);
    spb_status status = matrix && a ? ALLOC_ZEROED(made, 1, &call.error)
                                    : FAIL(&call.error, SPB_BAD_INPUT, "`matrix` or `a` is NULL");
    if (status == SPB_OK)
        status = read_into(made, matrix, options, &call);
    return call_end(&call, csr_hand_over(status, made, a), error);
}

spb_status csr_hand_over(spb_status status, spb_csr *made, spb_csr **a) {
    if (a)
        *a = status == SPB_OK ? made : NULL;
    if (status != SPB_OK)
        spb_csr_free(made);
    return status;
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
