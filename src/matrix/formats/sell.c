#include "matrix/formats/sell.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/formats/csr.h"

#include <stdlib.h>

static int64_t slice_size(const spb_matrix *csr, int64_t height, int64_t slice) {
    int64_t width = 0;
    for (int64_t row = slice * height; row < min64((slice + 1) * height, csr->rows); row++)
        width = max64(width, matrix_offset(csr, row + 1) - matrix_offset(csr, row));
    return width * height;
}

static void place_row(const spb_matrix *csr, int64_t row, spb_matrix *sell) {
    int64_t to = matrix_offset(sell, row / sell->block) + row % sell->block;
    for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
        index_set(sell->index, sell->col_index, to, matrix_col(csr, at));
        value_move(type_size(csr->type), sell->values, to, csr->values, at);
        to += sell->block;
    }
}

spb_status csr_to_sell(const spb_matrix *csr, format_spec spec, spb_matrix *sell,
                       spb_error *error) {
    spb_status status;
    int64_t slices = ceil_div(csr->rows, spec.block), *offsets = NULL;
    TRY(ALLOC(offsets, slices + 1, error));
#pragma omp parallel for if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t slice = 0; slice < slices; slice++)
        offsets[slice] = slice_size(csr, spec.block, slice);

    *sell = matrix_shaped(csr, spec, lengths_to_offsets(offsets, slices));
    TRY(matrix_alloc(sell, error));
    matrix_set_offsets(sell, offsets, slices);
    memory_fill(sell->col_index, 0xff, (size_t)sell->stored * index_size(sell->index));
    memory_fill(sell->values, 0, (size_t)sell->stored * type_size(sell->type));
#pragma omp parallel for schedule(dynamic, 1024) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++)
        place_row(csr, row, sell);
done:
    free(offsets);
    return status;
}

int64_t sell_stored(const spb_matrix *csr, int64_t slice) {
    int64_t stored = 0, slices = ceil_div(csr->rows, slice);
#pragma omp parallel for reduction(+ : stored) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < slices; at++)
        stored += slice_size(csr, slice, at);
    return stored;
}
