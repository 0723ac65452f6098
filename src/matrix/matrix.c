#include "matrix/matrix.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/value.h"

#include <stdlib.h>

const char *const format_names[FORMAT_COUNT + 1] = {
    [SPB_CSR] = "csr", [SPB_CSC] = "csc",     [SPB_COO] = "coo",       [SPB_SELL] = "sell",
    [SPB_BSR] = "bsr", [SPB_TUNED] = "tuned", [SPB_PACKED] = "packed",
};

static int64_t column_count(const spb_matrix *matrix) {
    if (matrix->format == SPB_BSR)
        return matrix->stored / matrix->block / matrix->block;
    return matrix->stored;
}

void matrix_arrays(spb_matrix *matrix, matrix_array arrays[MATRIX_ARRAYS]) {
    size_t width = index_size(matrix->index);
    bool is_coo = matrix->format == SPB_COO, is_csc = matrix->format == SPB_CSC;
    bool grouped = matrix->format == SPB_BSR || matrix->format == SPB_SELL;
    int64_t groups = grouped  ? ceil_div(matrix->rows, matrix->block)
                     : is_csc ? matrix->cols
                              : matrix->rows;
    arrays[0] = (matrix_array){
        .data = &matrix->offsets, .count = groups + 1, .item_size = is_coo ? 0 : width};
    arrays[1] = (matrix_array){.data = &matrix->row_index,
                               .count = matrix->stored,
                               .item_size = is_coo || is_csc ? width : 0};
    arrays[2] = (matrix_array){
        .data = &matrix->col_index, .count = column_count(matrix), .item_size = is_csc ? 0 : width};
    arrays[3] = (matrix_array){
        .data = &matrix->values, .count = matrix->stored, .item_size = type_size(matrix->type)};
}

double matrix_bytes(const spb_matrix *matrix) {
    spb_matrix shape = *matrix;
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(&shape, arrays);
    double bytes = 0;
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        bytes += (double)arrays[i].count * (double)arrays[i].item_size;
    return bytes;
}

spb_matrix matrix_of_size(spb_format format, spb_type type, int64_t rows, int64_t cols,
                          int64_t nnz) {
    return (spb_matrix){.format = format,
                        .type = type,
                        .index = index_for(max64(max64(rows, cols), nnz)),
                        .rows = rows,
                        .cols = cols,
                        .nnz = nnz,
                        .stored = nnz};
}

spb_matrix matrix_shaped(const spb_matrix *model, format_spec spec, int64_t stored) {
    return (spb_matrix){.format = spec.format,
                        .place = model->place,
                        .type = model->type,
                        .index = model->index,
                        .rows = model->rows,
                        .cols = model->cols,
                        .nnz = model->nnz,
                        .stored = stored,
                        .block = spec.block,
                        .column_blocks = spec.column_blocks};
}

spb_status matrix_check_index(const spb_matrix *matrix, spb_error *error) {
    int64_t largest = max64(max64(matrix->rows, matrix->cols), column_count(matrix));
    if (index_for(largest) <= matrix->index)
        return SPB_OK;
    return FAIL(error, SPB_UNSUPPORTED, "%s has indices up to %s: use --index=64",
                format_names[matrix->format], text_count(largest).text);
}

spb_status matrix_alloc(spb_matrix *matrix, spb_error *error) {
    matrix->place = SPB_HOST;
    RETURN_IF_FAILED(memory_require(matrix_bytes(matrix), format_names[matrix->format], error));
    RETURN_IF_FAILED(matrix_check_index(matrix, error));
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(matrix, arrays);
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        if (arrays[i].item_size == 0)
            continue;
        *arrays[i].data = memory_alloc(arrays[i].count, arrays[i].item_size, error);
        if (!*arrays[i].data) {
            matrix_free(matrix);
            return SPB_NO_MEMORY;
        }
    }
    return SPB_OK;
}

void matrix_free(spb_matrix *matrix) {
    free(matrix->offsets);
    free(matrix->row_index);
    free(matrix->col_index);
    free(matrix->values);
    matrix->offsets = matrix->row_index = matrix->col_index = matrix->values = NULL;
}

bool matrix_same(const spb_matrix *one, const spb_matrix *other) {
    spb_matrix shapes[2] = {*one, *other};
    matrix_array left[MATRIX_ARRAYS], right[MATRIX_ARRAYS];
    matrix_arrays(&shapes[0], left);
    matrix_arrays(&shapes[1], right);
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        size_t bytes = left[i].count * left[i].item_size;
        if (bytes != right[i].count * right[i].item_size ||
            (bytes > 0 && memcmp(*left[i].data, *right[i].data, bytes) != 0))
            return false;
    }
    return true;
}

static void convert_indices(spb_index to_index, void *to, spb_index from_index, const void *from,
                            int64_t count) {
#pragma omp parallel for if (count > PARALLEL_ENTRIES)
    for (int64_t i = 0; i < count; i++)
        index_set(to_index, to, i, index_get(from_index, from, i));
}

spb_status matrix_cast(const spb_matrix *from, spb_type type, spb_index index, spb_matrix *to,
                       spb_error *error) {
    format_spec spec = {
        .format = from->format, .block = from->block, .column_blocks = from->column_blocks};
    *to = matrix_shaped(from, spec, from->stored);
    to->type = type;
    to->index = index;
    RETURN_IF_FAILED(matrix_alloc(to, error));
    spb_matrix source = *from;
    matrix_array sources[MATRIX_ARRAYS], targets[MATRIX_ARRAYS];
    matrix_arrays(&source, sources);
    matrix_arrays(to, targets);
    for (int i = 0; i < MATRIX_ARRAYS - 1; i++)
        if (targets[i].item_size)
            convert_indices(index, *targets[i].data, from->index, *sources[i].data,
                            targets[i].count);
    values_convert(type, to->values, from->type, from->values, from->stored);
    return SPB_OK;
}
