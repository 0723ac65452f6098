#pragma once

#include "device/untyped.cuh"

// If this holds for every entry, the matrix is BSR without a single stored zero.
__device__ inline bool is_in_full_block(const Matrix &csr, int64_t block, int64_t row,
                                        int64_t entry) {
    if (csr.rows % block != 0 || csr.cols % block != 0)
        return false;
    int64_t top = row - row % block, start = csr.offsets[top], length = csr.row_length(row);
    int64_t step = entry - csr.offsets[row], within = step % block;
    if (length % block != 0 || csr.offsets[row] != start + (row - top) * length ||
        csr.offsets[top + block] != start + block * length)
        return false;
    int64_t left = csr.col_index[start + step - within];
    return left % block == 0 && csr.col_index[entry] == left + within;
}
