#include "api/held_matrix.h"

#include "api/assembly.h"
#include "base/error.h"
#include "base/value.h"
#include "device/convert/gather.h"
#include "device/place.h"
#include "device/runtime/streams.h"
#include "matrix/formats/csc.h"
#include "matrix/matrix.h"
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
    place_free(SPB_DEVICE, held->overflow);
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

static spb_status provide_gpu_assembly(held_matrix *held, spb_error *error) {
    const spb_csr *a = held->a;
    return held->assembly.origins
               ? SPB_OK
               : value_map_place(&a->assembly, a->value_count, SPB_DEVICE, &held->assembly, error);
}

static spb_status assemble(held_matrix *held, const void *values, void *stream, spb_error *error) {
    const spb_matrix *csr = &held->csr[SPB_N];
    if (csr->place == SPB_DEVICE)
        RETURN_IF_FAILED(provide_gpu_assembly(held, error));
    return value_map_apply(csr->place == SPB_DEVICE ? &held->assembly : &held->a->assembly,
                           csr->type, false, csr->values, values, stream, error);
}

static bool have_one_pattern(const spb_matrix *one, const spb_matrix *other) {
    for (int64_t row = 0; row <= one->rows; row++)
        if (matrix_offset(one, row) != matrix_offset(other, row))
            return false;
    for (int64_t at = 0; at < one->nnz; at++)
        if (matrix_col(one, at) != matrix_col(other, at))
            return false;
    return true;
}

spb_status held_check_pattern(const held_matrix *held, const spb_matrix *other, spb_error *error) {
    spb_status status = SPB_OK;
    const spb_matrix *own = &held->a->arrays;
    spb_matrix downloads[2] = {{0}, {0}};
    if (other->type != own->type)
        return FAIL(error, SPB_BAD_INPUT, "the matrix is %s, but the plan is %s",
                    type_names[other->type], type_names[own->type]);
    if (own->place == SPB_DEVICE)
        TRY(matrix_transfer(own, &downloads[0], error));
    if (other->place == SPB_DEVICE)
        TRY(matrix_transfer(other, &downloads[1], error));
    if (own->rows != other->rows || own->cols != other->cols ||
        !have_one_pattern(downloads[0].offsets ? &downloads[0] : own,
                          downloads[1].offsets ? &downloads[1] : other))
        status =
            FAIL(error, SPB_BAD_INPUT,
                 "the matrix has another pattern than the plan: a new pattern needs a new plan");
done:
    matrix_free(&downloads[0]);
    matrix_free(&downloads[1]);
    return status;
}

spb_status held_check_sums(held_matrix *held, const new_values *update, spb_error *error) {
    spb_type type = held->a->arrays.type;
    bool captures;
    int64_t origin;
    if (update->are_assembled || !held->a->assembly.starts)
        return SPB_OK;
    if (update->place == SPB_HOST)
        return assembly_check_sums(&held->a->assembly, type, update->values, error);
    RETURN_IF_FAILED(gpu_is_capturing(update->stream, &captures, error));
    if (captures)
        return SPB_OK;
    RETURN_IF_FAILED(provide_gpu_assembly(held, error));
    RETURN_IF_FAILED(provide_array(SPB_DEVICE, &held->overflow, sizeof origin, error));
    RETURN_IF_FAILED(gpu_find_overflowing_sum(&held->assembly, type, update->values, held->overflow,
                                              update->stream, error));
    RETURN_IF_FAILED(copy_across(&origin, held->overflow, sizeof origin, update->stream, error));
    return assembly_refuse_sum(origin, type, error);
}

static spb_status receive_in_csr(held_matrix *held, const new_values *update, spb_error *error) {
    spb_matrix *csr = &held->csr[SPB_N];
    const void *values = update->values;
    void *stream = update->stream;
    bool is_in_order = update->are_assembled || !held->a->assembly.origins;
    size_t bytes = (is_in_order ? csr->nnz : held->a->value_count) * type_size(csr->type);
    if (is_in_order && update->place == csr->place) {
        csr->values = (void *)values;
        return SPB_OK;
    }
    csr->values = NULL; /* so that the old ones are not copied */
    RETURN_IF_FAILED(held_own_values(held, stream, error));
    if (is_in_order)
        return copy_across(csr->values, values, bytes, stream, error);
    if (update->place == csr->place)
        return assemble(held, values, stream, error);
    RETURN_IF_FAILED(provide_array(csr->place, &held->unassembled, bytes, error));
    RETURN_IF_FAILED(copy_across(held->unassembled, values, bytes, stream, error));
    return assemble(held, held->unassembled, stream, error);
}

spb_status held_receive(held_matrix *held, const new_values *update, spb_error *error) {
    const spb_matrix *csr = &held->csr[SPB_N];
    RETURN_IF_FAILED(receive_in_csr(held, update, error));
    for (spb_trans trans = SPB_T; trans <= SPB_H; trans++) {
        if (!held->csr[trans].offsets)
            continue;
        if (!held->to_transpose.origins)
            RETURN_IF_FAILED(conversion_map(csr, CSC, &held->to_transpose, error));
        RETURN_IF_FAILED(value_map_apply(&held->to_transpose, csr->type, trans == SPB_H,
                                         held->csr[trans].values, csr->values, update->stream,
                                         error));
    }
    return SPB_OK;
}
