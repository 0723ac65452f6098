#include "device/place.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/value.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"
#include "device/runtime/user_arrays.h"
#include "device/value_map.h"
#include "matrix/matrix.h"

#include <stdlib.h>

spb_status place_alloc(spb_place place, void **memory, size_t bytes, spb_error *error) {
    if (place == SPB_DEVICE)
        return gpu_alloc(memory, bytes, error);
    *memory = memory_alloc((int64_t)bytes, 1, error);
    return *memory ? SPB_OK : SPB_NO_MEMORY;
}

void place_free(spb_place place, void *memory) {
    if (place == SPB_DEVICE)
        gpu_free(memory);
    else
        free(memory);
}

spb_status place_fill(spb_place place, void *memory, int byte, size_t bytes, spb_error *error) {
    if (place == SPB_DEVICE)
        return gpu_fill(memory, byte, bytes, error);
    memory_fill(memory, byte, bytes);
    return SPB_OK;
}

spb_status place_copy(spb_place place, void *to, const void *from, size_t bytes, spb_error *error) {
    if (place == SPB_DEVICE)
        return gpu_copy(to, from, bytes, error);
    memory_copy(to, from, bytes);
    return SPB_OK;
}

spb_status place_copy_lines(spb_place place, strided to, strided from, size_t bytes, size_t lines,
                            void *stream, spb_error *error) {
    if (bytes == 0 || lines == 0)
        return SPB_OK;
    if (place == SPB_DEVICE)
        return gpu_copy_lines(to.start, to.pitch, from.start, from.pitch, bytes, lines, stream,
                              error);
    if (lines == 1 || (to.pitch == bytes && from.pitch == bytes))
        return place_copy(place, to.start, from.start, bytes * lines, error);
#pragma omp parallel for if (bytes * lines > 1 << 20)
    for (size_t line = 0; line < lines; line++)
        memcpy((char *)to.start + line * to.pitch, (char *)from.start + line * from.pitch, bytes);
    return SPB_OK;
}

static spb_status copy_indices(spb_place place, spb_index from_index, const void *from,
                               int64_t count, int64_t shift, spb_index to_index, void **to,
                               spb_error *error) {
    RETURN_IF_FAILED(place_alloc(place, to, count * index_size(to_index), error));
    if (place == SPB_DEVICE)
        return gpu_shift_indices(to_index, *to, from_index, from, count, shift, error);
#pragma omp parallel for if (count > 65536)
    for (int64_t at = 0; at < count; at++) /* The sum is unsigned, as any number may be there. */
        index_set(to_index, *to, at,
                  (int64_t)((uint64_t)(from ? index_get(from_index, from, at) : at) + shift));
    return SPB_OK;
}

spb_status place_shifted_indices(spb_place place, spb_index index, const void *from, int64_t count,
                                 int64_t shift, void **to, spb_error *error) {
    return copy_indices(place, index, from, count, shift, index, to, error);
}

spb_status place_widened_indices(spb_place place, const void *from, int64_t count, void **to,
                                 spb_error *error) {
    return copy_indices(place, SPB_I32, from, count, 0, SPB_I64, to, error);
}

spb_status place_wait(spb_place place, spb_error *error) {
    return place == SPB_DEVICE ? gpu_wait(error) : SPB_OK;
}

static size_t array_bytes(matrix_array array) {
    size_t bytes;
    return __builtin_mul_overflow(array.count, array.item_size, &bytes) ? SIZE_MAX : bytes;
}

spb_status device_matrix_alloc(spb_matrix *matrix, spb_error *error) {
    matrix->place = SPB_DEVICE;
    spb_status status = matrix_check_index(matrix, error);
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(matrix, arrays);
    for (int i = 0; i < MATRIX_ARRAYS && status == SPB_OK; i++)
        if (arrays[i].item_size)
            status = gpu_alloc(arrays[i].data, array_bytes(arrays[i]), error);
    if (status != SPB_OK)
        matrix_release(matrix);
    if (status == SPB_NO_MEMORY)
        error_format(error, "%s needs %s of GPU memory, which is more than is free",
                     format_names[matrix->format], text_bytes(matrix_bytes(matrix)).text);
    return status;
}

static spb_status copy_with_gpu(const spb_matrix *from, spb_place place, spb_matrix *to,
                                spb_error *error) {
    spb_status status;
    *to = matrix_shaped(from,
                        (format_spec){.format = from->format,
                                      .block = from->block,
                                      .column_blocks = from->column_blocks},
                        from->stored);
    TRY(place == SPB_DEVICE ? device_matrix_alloc(to, error) : matrix_alloc(to, error));
    spb_matrix source = *from;
    matrix_array sources[MATRIX_ARRAYS], targets[MATRIX_ARRAYS];
    matrix_arrays(&source, sources);
    matrix_arrays(to, targets);
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        if (place == SPB_HOST) /* The copy would fault the new pages in with one thread. */
            memory_touch(*targets[i].data, array_bytes(sources[i]));
        if (sources[i].item_size)
            TRY(gpu_copy(*targets[i].data, *sources[i].data, array_bytes(sources[i]), error));
    }
    TRY(gpu_wait(error));
done:
    if (status != SPB_OK)
        matrix_release(to);
    return status;
}

spb_status matrix_transfer(const spb_matrix *from, spb_matrix *to, spb_error *error) {
    return copy_with_gpu(from, from->place == SPB_HOST ? SPB_DEVICE : SPB_HOST, to, error);
}

spb_status matrix_on_host(const spb_matrix **matrix, spb_matrix *download, spb_error *error) {
    *download = (spb_matrix){0};
    if ((*matrix)->place == SPB_HOST)
        return SPB_OK;
    RETURN_IF_FAILED(matrix_transfer(*matrix, download, error));
    *matrix = download;
    return SPB_OK;
}

spb_status matrix_duplicate(const spb_matrix *from, spb_matrix *to, spb_error *error) {
    return from->place == SPB_HOST ? matrix_cast(from, from->type, from->index, to, error)
                                   : copy_with_gpu(from, SPB_DEVICE, to, error);
}

spb_status matrix_conjugate(spb_matrix *matrix, spb_error *error) {
    value_map identity = {.count = matrix->stored};
    if (matrix->place == SPB_DEVICE)
        return gpu_gather(&identity, matrix->type, true, matrix->values, matrix->values, NULL,
                          error);
#pragma omp parallel for if (matrix->stored > 65536)
    for (int64_t at = 0; at < matrix->stored; at++) {
        spb_scalar value = value_get(matrix->type, matrix->values, at);
        value_set(matrix->type, matrix->values, at, (spb_scalar){value.re, -value.im});
    }
    return SPB_OK;
}

void matrix_release(spb_matrix *matrix) {
    void **arrays[] = {&matrix->offsets, &matrix->row_index, &matrix->col_index, &matrix->values};
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        place_free(matrix->place, *arrays[i]);
        *arrays[i] = NULL;
    }
}
