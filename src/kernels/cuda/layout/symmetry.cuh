// Compares entries with their transposed entries, for the layouts that use symmetry.
#pragma once

#include "kernels/common/residual.h"
#include "kernels/cuda/layout/layout.cuh"

constexpr int MIRROR_RESIDUAL_BITS = 8;

// Returns the position of entry (column, row) in a square CSR matrix, or -1.
__device__ inline int64_t find_transposed_entry(const Matrix &csr, int64_t row, int64_t column) {
    int64_t entry = csr.first_entry_from(column, row);
    return entry < csr.offsets[column + 1] && csr.col_index[entry] == row ? entry : -1;
}

// Returns the residual from a stored entry to the mirror image of the entry that it stands for. A
// kernel thus adds the residual first, and applies the symmetry last.
__device__ inline int64_t mirror_residual(const Matrix &csr, spb_type type, symmetry_kind symmetry,
                                          int64_t stored_entry, int64_t implied_entry) {
    if (stored_entry < 0)
        return NO_RESIDUAL;
    return residual_between(type, csr.values.bits(stored_entry),
                            mirror_bits(type, symmetry, csr.values.bits(implied_entry)));
}
