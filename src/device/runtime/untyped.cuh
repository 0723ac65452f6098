// Arrays of either index width and of any value type, for kernels that only move data around.
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "base/value.h"
#include "base/value_bits.h"
}

__device__ inline bool operator==(value_bits a, value_bits b) {
    return a.low == b.low && a.high == b.high;
}

struct Indices {
    void *array;
    spb_index width;

    __device__ int64_t operator[](int64_t at) const {
        return width == SPB_I32 ? static_cast<int32_t *>(array)[at]
                                : static_cast<int64_t *>(array)[at];
    }
    __device__ void set(int64_t at, int64_t value) const {
        if (width == SPB_I32)
            static_cast<int32_t *>(array)[at] = int32_t(value);
        else
            static_cast<int64_t *>(array)[at] = value;
    }
};

struct Values {
    void *array;
    int size;

    __device__ void copy(int64_t to, Values source, int64_t from) const {
        if (size == 8)
            copy_as<uint2>(to, source, from);
        else if (size == 4)
            copy_as<uint32_t>(to, source, from);
        else if (size == 16)
            copy_as<uint4>(to, source, from);
        else
            copy_as<uint16_t>(to, source, from);
    }
    // Returns the value's bits, with zeros above them.
    __device__ value_bits bits(int64_t at) const {
        if (size == 16)
            return {static_cast<uint64_t *>(array)[2 * at],
                    static_cast<uint64_t *>(array)[2 * at + 1]};
        return {size == 8   ? static_cast<uint64_t *>(array)[at]
                : size == 4 ? static_cast<uint32_t *>(array)[at]
                            : static_cast<uint16_t *>(array)[at],
                0};
    }
    __device__ void set_bits(int64_t at, value_bits value) const {
        if (size == 16) {
            static_cast<uint64_t *>(array)[2 * at] = value.low;
            static_cast<uint64_t *>(array)[2 * at + 1] = value.high;
        } else if (size == 8) {
            static_cast<uint64_t *>(array)[at] = value.low;
        } else if (size == 4) {
            static_cast<uint32_t *>(array)[at] = uint32_t(value.low);
        } else if (size == 2) {
            static_cast<uint16_t *>(array)[at] = uint16_t(value.low);
        } else if (size == 1) {
            static_cast<uint8_t *>(array)[at] = uint8_t(value.low);
        }
    }
    template <typename Word>
    __device__ void copy_as(int64_t to, Values source, int64_t from) const {
        static_cast<Word *>(array)[to] = static_cast<Word *>(source.array)[from];
    }
};

// Bisects for the first position in first..end-1 where `is_reached` holds, or returns `end`.
template <typename Predicate>
__host__ __device__ int64_t first_where(int64_t first, int64_t end, Predicate is_reached) {
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        if (is_reached(middle))
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

struct Matrix {
    int64_t rows, cols, nnz, block;
    Indices offsets, row_index, col_index;
    Values values;

    Matrix(const spb_matrix &from)
        : rows(from.rows), cols(from.cols), nnz(from.nnz),
          block(from.block), offsets{from.offsets, from.index}, row_index{from.row_index,
                                                                          from.index},
          col_index{from.col_index, from.index}, values{from.values, int(type_size(from.type))} {}

    // These three are for CSR.
    __device__ int64_t row_length(int64_t row) const {
        return offsets[row + 1] - offsets[row];
    }
    __device__ int64_t row_of(int64_t entry) const {
        return first_where(0, rows, [&](int64_t row) { return offsets[row + 1] > entry; });
    }
    __device__ int64_t first_entry_from(int64_t row, int64_t col) const {
        return first_where(offsets[row], offsets[row + 1],
                           [&](int64_t at) { return col_index[at] >= col; });
    }
};
