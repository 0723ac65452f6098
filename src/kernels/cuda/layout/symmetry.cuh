// Compares entries with their transposed entries, for the layouts that use symmetry.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// Returns the position of entry (column, row) in a square CSR matrix, or -1.
__device__ inline int64_t find_transposed_entry(const Matrix &csr, int64_t row, int64_t column) {
    int64_t entry = csr.first_entry_from(column, row);
    return entry < csr.offsets[column + 1] && csr.col_index[entry] == row ? entry : -1;
}

// Says whether the two values obey the symmetry bit for bit.
__device__ inline bool obeys_symmetry(spb_type type, symmetry_kind symmetry, value_bits value,
                                      value_bits transposed_value) {
    bool negates = symmetry & SKEW_SYMMETRIC, negates_im = negates != bool(symmetry & HERMITIAN);
    int sign_bit = type == SPB_F64 || type == SPB_C128  ? 63
                   : type == SPB_F32 || type == SPB_C64 ? 31
                                                        : 15;
    value.low ^= uint64_t(negates) << sign_bit | uint64_t(negates_im && type == SPB_C64) << 63;
    value.high ^= uint64_t(negates_im && type == SPB_C128) << 63;
    return value == transposed_value;
}
