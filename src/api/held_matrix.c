#include "api/held_matrix.h"

#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/user_arrays.h"
#include "matrix/formats/csc.h"
#include "plan/conversion.h"

static const format_spec CSC = {.format = SPB_CSC};

spb_status held_begin(held_matrix *held, const spb_csr *a, spb_place place, spb_error *error) {
    *held = (held_matrix){.a = a, .csr = {a->arrays}, .owned = {{.place = place}}};
    if (a->arrays.place == place)
        return SPB_OK;
    RETURN_IF_FAILED(matrix_transfer(&a->arrays, &held->owned[SPB_N], error));
    held->csr[SPB_N] = held->owned[SPB_N];
    return SPB_OK;
}

void held_free(held_matrix *held) {
    for (spb_trans trans = SPB_N; trans <= SPB_H; trans++)
        matrix_release(&held->owned[trans]);
    value_map_free(&held->assembly);
    value_map_free(&held->to_transpose);
    place_free(held->csr[SPB_N].place, held->unassembled);
}

spb_status held_provide(held_matrix *held, spb_trans trans, spb_error *error) {
    spb_status status;
    const spb_matrix *csr = &held->csr[SPB_N];
    spb_matrix csc = {0};
    if (held->csr[trans].offsets)
        return SPB_OK;
    TRY(converter_for(CONVERT_AUTO, csr->place)->from_csr(csr, CSC, &csc, error));
    if (trans == SPB_H)
        TRY(matrix_conjugate(&csc, error));
    TRY(place_wait(csr->place, error));
    held->csr[trans] = held->owned[trans] = csc_as_transpose(&csc);
done:
    if (status != SPB_OK)
        matrix_release(&csc);
    return status;
}

static spb_status provide_array(spb_place place, void **array, size_t bytes, spb_error *error) {
    return *array ? SPB_OK : place_alloc(place, array, bytes, error);
}

static spb_status copy_values(spb_place through, void *to, const void *from, size_t bytes,
                              void *stream, spb_error *error) {
    return place_copy_lines(through, (strided){.start = to}, (strided){.start = (void *)from},
                            bytes, 1, stream, error);
}

spb_status held_own_values(held_matrix *held, void *stream, spb_error *error) {
    spb_matrix *csr = &held->csr[SPB_N];
    void **own = &held->owned[SPB_N].values;
    size_t bytes = csr->nnz * type_size(csr->type);
    RETURN_IF_FAILED(provide_array(csr->place, own, bytes, error));
    if (csr->values && csr->values != *own)
        RETURN_IF_FAILED(copy_values(csr->place, *own, csr->values, bytes, stream, error));
    csr->values = *own;
    return SPB_OK;
}

/* Waits, because the host's side of the copy is about to be read or given back. */
static spb_status copy_across(void *to, const void *from, size_t bytes, void *stream,
                              spb_error *error) {
    RETURN_IF_FAILED(copy_values(SPB_DEVICE, to, from, bytes, stream, error));
    return gpu_wait_for_stream(stream, error);
}

static spb_status assemble(held_matrix *held, const void *values, void *stream, spb_error *error) {
    const spb_matrix *csr = &held->csr[SPB_N];
    const spb_csr *a = held->a;
    if (csr->place == SPB_DEVICE && !held->assembly.origins)
        RETURN_IF_FAILED(
            value_map_place(&a->assembly, a->value_count, SPB_DEVICE, &held->assembly, error));
    return value_map_apply(csr->place == SPB_DEVICE ? &held->assembly : &a->assembly, csr->type,
                           false, csr->values, values, stream, error);
}

static spb_status receive_in_csr(held_matrix *held, const void *values, spb_place place,
                                 void *stream, spb_error *error) {
    spb_matrix *csr = &held->csr[SPB_N];
    size_t bytes = held->a->value_count * type_size(csr->type);
    bool is_in_order = !held->a->assembly.origins;
    if (is_in_order && place == csr->place) {
        csr->values = (void *)values;
        return SPB_OK;
    }
    csr->values = NULL; /* so that the old ones are not copied */
    RETURN_IF_FAILED(held_own_values(held, stream, error));
    if (is_in_order)
        return copy_across(csr->values, values, bytes, stream, error);
    if (place == csr->place)
        return assemble(held, values, stream, error);
    RETURN_IF_FAILED(provide_array(csr->place, &held->unassembled, bytes, error));
    RETURN_IF_FAILED(copy_across(held->unassembled, values, bytes, stream, error));
    return assemble(held, held->unassembled, stream, error);
}

spb_status held_receive(held_matrix *held, const void *values, spb_place place, void *stream,
                        spb_error *error) {
    const spb_matrix *csr = &held->csr[SPB_N];
    RETURN_IF_FAILED(receive_in_csr(held, values, place, stream, error));
    for (spb_trans trans = SPB_T; trans <= SPB_H; trans++) {
        if (!held->csr[trans].offsets)
            continue;
        if (!held->to_transpose.origins)
            RETURN_IF_FAILED(conversion_map(csr, CSC, &held->to_transpose, error));
        RETURN_IF_FAILED(value_map_apply(&held->to_transpose, csr->type, trans == SPB_H,
                                         held->csr[trans].values, csr->values, stream, error));
    }
    return SPB_OK;
}
