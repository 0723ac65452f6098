#ifndef KERNELS_COMMON_SELL_BYTES_H
#define KERNELS_COMMON_SELL_BYTES_H

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "matrix/matrix.h"

/*
 * Counts the bytes that a SELL kernel reads. It skips the value where the column marks padding, and
 * skips the rows of the last slice that lie past the end of the matrix.
 */
static inline spb_status sell_bytes_read(const spb_matrix *sell, int64_t *bytes, spb_error *error) {
    int64_t slices = ceil_div(sell->rows, sell->block), last_offset = 0;
    int64_t index_bytes = (int64_t)index_size(sell->index);
    const char *last_slice = (const char *)sell->offsets + max64(slices - 1, 0) * index_bytes;
    /* On a little-endian host this widens a 32-bit offset too. */
    RETURN_IF_FAILED(place_copy(sell->place, &last_offset, last_slice, index_bytes, error));
    int64_t last_width = (sell->stored - last_offset) / sell->block;
    int64_t columns = sell->stored - last_width * (slices * sell->block - sell->rows);
    *bytes = (slices + 1 + columns) * index_bytes + sell->nnz * (int64_t)type_size(sell->type);
    return SPB_OK;
}

#endif
