#include "api/held_matrix.h"

#include "base/error.h"
#include "base/value.h"
#include "device/contents.h"
#include "device/place.h"
#include "device/runtime/streams.h"
#include "device/runtime/user_arrays.h"
#include "device/triangle.h"
#include "matrix/formats/csc.h"
#include "matrix/matrix.h"
#include "plan/conversion.h"

#include <inttypes.h>

static const format_spec CSC = {.format = SPB_CSC};

spb_status held_begin(held_matrix *matrix, const spb_csr *a, spb_place place, spb_error *error) {
    *matrix = (held_matrix){.a = a, .csr = {a->arrays}, .owned = {{.place = place}}};
    if (a->arrays.place == place)
        return SPB_OK;
    RETURN_IF_FAILED(matrix_transfer(&a->arrays, &matrix->owned[SPB_N], error));
    matrix->csr[SPB_N] = matrix->owned[SPB_N];
    return SPB_OK;
}

void held_free(held_matrix *matrix) {
    for (spb_trans trans = SPB_N; trans <= SPB_H; trans++)
        matrix_release(&matrix->owned[trans]);
    value_map_free(&matrix->assembly);
    value_map_free(&matrix->to_transpose);
    place_free(matrix->csr[SPB_N].place, matrix->unassembled);
    place_free(matrix->csr[SPB_N].place, matrix->largest);
    place_free(SPB_DEVICE, matrix->finding);
}

spb_status held_provide(held_matrix *matrix, spb_trans trans, spb_error *error) {
    spb_status status;
    const spb_matrix *csr = &matrix->csr[SPB_N];
    spb_matrix csc = {0};
    if (matrix->csr[trans].offsets)
        return SPB_OK;
    TRY(converter_for(CONVERT_AUTO, csr->place)->from_csr(csr, CSC, &csc, error));
    if (trans == SPB_H)
        TRY(matrix_conjugate(&csc, error));
    TRY(place_wait(csr->place, error));
    matrix->csr[trans] = matrix->owned[trans] = csc_as_transpose(&csc);
done:
    if (status != SPB_OK)
        matrix_release(&csc);
    return status;
}

static spb_status allocate_once(spb_place place, void **array, size_t bytes, spb_error *error) {
    return *array ? SPB_OK : place_alloc(place, array, bytes, error);
}

static spb_status copy_values(spb_place place, void *to, const void *from, size_t bytes,
                              void *stream, spb_error *error) {
    return place_copy_lines(place, (strided){.start = to}, (strided){.start = (void *)from}, bytes,
                            1, stream, error);
}

spb_status held_own_values(held_matrix *matrix, void *stream, spb_error *error) {
    spb_matrix *csr = &matrix->csr[SPB_N];
    void **own = &matrix->owned[SPB_N].values;
    size_t bytes = csr->nnz * type_size(csr->type);
    RETURN_IF_FAILED(allocate_once(csr->place, own, bytes, error));
    if (csr->values && csr->values != *own)
        RETURN_IF_FAILED(copy_values(csr->place, *own, csr->values, bytes, stream, error));
    csr->values = *own;
    return SPB_OK;
}

/* This copy waits, because the host's side of the copy is about to be read or given back. */
static spb_status copy_across(void *to, const void *from, size_t bytes, void *stream,
                              spb_error *error) {
    RETURN_IF_FAILED(copy_values(SPB_DEVICE, to, from, bytes, stream, error));
    return gpu_wait_for_stream(stream, error);
}

static spb_status refuse_misfit(spb_type storage, double largest, spb_error *error) {
    bool overflows = type_overflows(storage, largest);
    if (!overflows && (largest == 0 || largest >= type_smallest_normal(storage)))
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the largest value, %.3g, %s --storage=%s: scale the matrix, or take a storage "
                "with a wider range",
                largest, overflows ? "overflows" : "underflows", type_names[storage]);
}

/* The rounded values go to an array of the plan's own, so the program's stay as they are. */
static spb_status round_values(held_matrix *matrix, void *stream, spb_error *error) {
    spb_matrix *csr = &matrix->csr[SPB_N];
    value_span unrounded = span_of_values(csr);
    bool captures = false;
    double largest = 0;
    if (!storage_narrows(matrix->storage, csr->type))
        return SPB_OK;
    csr->values = NULL;
    RETURN_IF_FAILED(held_own_values(matrix, stream, error));
    RETURN_IF_FAILED(allocate_once(csr->place, (void **)&matrix->largest, sizeof largest, error));
    RETURN_IF_FAILED(span_round(unrounded, matrix->storage, span_of_values(csr), matrix->largest,
                                stream, error));
    if (csr->place == SPB_HOST)
        return refuse_misfit(matrix->storage, *matrix->largest, error);
    RETURN_IF_FAILED(gpu_is_capturing(stream, &captures, error));
    if (!captures)
        RETURN_IF_FAILED(copy_across(&largest, matrix->largest, sizeof largest, stream, error));
    return refuse_misfit(matrix->storage, largest, error);
}

spb_status held_round_to(held_matrix *matrix, spb_type storage, spb_error *error) {
    matrix->storage = storage;
    return round_values(matrix, NULL, error);
}

static spb_status upload_assembly_once(held_matrix *matrix, spb_error *error) {
    const spb_csr *a = matrix->a;
    return matrix->assembly.origins ? SPB_OK
                                    : value_map_place(&a->assembly, a->value_count, SPB_DEVICE,
                                                      &matrix->assembly, error);
}

static spb_status assemble(held_matrix *matrix, const void *values, void *stream,
                           spb_error *error) {
    const spb_matrix *csr = &matrix->csr[SPB_N];
    if (csr->place == SPB_DEVICE)
        RETURN_IF_FAILED(upload_assembly_once(matrix, error));
    return value_map_apply(csr->place == SPB_DEVICE ? &matrix->assembly : &matrix->a->assembly,
                           csr->type, false, csr->values, values, stream, error);
}

static bool have_one_pattern(const spb_matrix *one, const spb_matrix *other) {
    if (one->rows != other->rows || one->cols != other->cols)
        return false;
    for (int64_t row = 0; row <= one->rows; row++)
        if (matrix_offset(one, row) != matrix_offset(other, row))
            return false;
    for (int64_t at = 0; at < one->nnz; at++)
        if (matrix_col(one, at) != matrix_col(other, at))
            return false;
    return true;
}

spb_status held_check_pattern(const held_matrix *matrix, const spb_matrix *other,
                              spb_error *error) {
    spb_status status;
    const spb_matrix *own = &matrix->a->arrays;
    spb_matrix downloads[2] = {{0}, {0}};
    if (other->type != own->type)
        return FAIL(error, SPB_BAD_INPUT, "the matrix is %s, but the plan is %s",
                    type_names[other->type], type_names[own->type]);
    TRY(matrix_on_host(&own, &downloads[0], error));
    TRY(matrix_on_host(&other, &downloads[1], error));
    if (!have_one_pattern(own, other))
        TRY(FAIL(error, SPB_BAD_INPUT,
                 "the matrix has another pattern than the plan: a new pattern needs a new plan"));
done:
    matrix_free(&downloads[0]);
    matrix_free(&downloads[1]);
    return status;
}

spb_status held_check_values(const held_matrix *matrix, const new_values *update, int64_t count,
                             spb_error *error) {
    const spb_matrix *csr = &matrix->csr[SPB_N];
    if (count != matrix->a->value_count)
        return FAIL(error, SPB_BAD_INPUT,
                    "there are %" PRId64 " values, but the matrix was made from %" PRId64, count,
                    matrix->a->value_count);
    if ((unsigned)update->place > SPB_DEVICE)
        return FAIL(error, SPB_BAD_INPUT, "`place` has no such value");
    if (count == 0)
        return SPB_OK;
    if (!update->values)
        return FAIL(error, SPB_BAD_INPUT, "`values` is NULL");
    if (update->place == SPB_DEVICE)
        return gpu_check_array(update->values, type_size(csr->type), "`values`", update->stream,
                               error);
    return csr->place == SPB_DEVICE ? gpu_check_host_array(update->values, "`values`", error)
                                    : SPB_OK;
}

spb_status held_check_sums(held_matrix *matrix, const new_values *update, spb_error *error) {
    spb_type type = matrix->a->arrays.type;
    bool captures;
    int64_t origin;
    if (update->are_assembled || !matrix->a->assembly.starts)
        return SPB_OK;
    if (update->place == SPB_HOST)
        return assembly_refuse_sum(
            value_map_find_overflow(&matrix->a->assembly, type, update->values), type, error);
    RETURN_IF_FAILED(gpu_is_capturing(update->stream, &captures, error));
    if (captures)
        return SPB_OK;
    RETURN_IF_FAILED(upload_assembly_once(matrix, error));
    RETURN_IF_FAILED(allocate_once(SPB_DEVICE, &matrix->finding, sizeof origin, error));
    RETURN_IF_FAILED(gpu_find_overflowing_sum(&matrix->assembly, type, update->values,
                                              matrix->finding, update->stream, error));
    RETURN_IF_FAILED(copy_across(&origin, matrix->finding, sizeof origin, update->stream, error));
    return assembly_refuse_sum(origin, type, error);
}

spb_status held_find_pivot_fault(held_matrix *matrix, void *stream, uint64_t *fault,
                                 spb_error *error) {
    const spb_matrix *csr = &matrix->csr[SPB_N];
    bool captures;
    *fault = csr->place == SPB_HOST ? csr_find_pivot_fault(csr) : NO_PIVOT_FAULT;
    if (csr->place == SPB_HOST)
        return SPB_OK;
    RETURN_IF_FAILED(gpu_is_capturing(stream, &captures, error));
    if (captures)
        return SPB_OK;
    RETURN_IF_FAILED(allocate_once(SPB_DEVICE, &matrix->finding, sizeof *fault, error));
    RETURN_IF_FAILED(gpu_find_pivot_fault(csr, matrix->finding, stream, error));
    return copy_across(fault, matrix->finding, sizeof *fault, stream, error);
}

/* Sorts and sums the new values if they need it, and brings them to where the plan runs. */
static spb_status receive_in_csr(held_matrix *matrix, const new_values *update, spb_error *error) {
    spb_matrix *csr = &matrix->csr[SPB_N];
    const void *values = update->values;
    void *stream = update->stream;
    bool is_in_order = update->are_assembled || !matrix->a->assembly.origins;
    size_t bytes = (is_in_order ? csr->nnz : matrix->a->value_count) * type_size(csr->type);
    if (is_in_order && update->place == csr->place) {
        csr->values = (void *)values;
        return SPB_OK;
    }
    csr->values = NULL; /* This spares a copy of the old values. */
    RETURN_IF_FAILED(held_own_values(matrix, stream, error));
    if (is_in_order)
        return copy_across(csr->values, values, bytes, stream, error);
    if (update->place == csr->place)
        return assemble(matrix, values, stream, error);
    RETURN_IF_FAILED(allocate_once(csr->place, &matrix->unassembled, bytes, error));
    RETURN_IF_FAILED(copy_across(matrix->unassembled, values, bytes, stream, error));
    return assemble(matrix, matrix->unassembled, stream, error);
}

spb_status held_receive(held_matrix *matrix, const new_values *update, spb_error *error) {
    const spb_matrix *csr = &matrix->csr[SPB_N];
    RETURN_IF_FAILED(receive_in_csr(matrix, update, error));
    RETURN_IF_FAILED(round_values(matrix, update->stream, error));
    for (spb_trans trans = SPB_T; trans <= SPB_H; trans++) {
        if (!matrix->csr[trans].offsets)
            continue;
        if (!matrix->to_transpose.origins)
            RETURN_IF_FAILED(conversion_map(csr, CSC, &matrix->to_transpose, error));
        RETURN_IF_FAILED(value_map_apply(&matrix->to_transpose, csr->type, trans == SPB_H,
                                         matrix->csr[trans].values, csr->values, update->stream,
                                         error));
    }
    return SPB_OK;
}
