// Cuts CSR, or BSR's pattern of blocks, into tiles of nearly equal work, wherever its rows end (the
// merge path of Merrill and Garland, 2016).
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// All of a tile's loads wait for its header, so an earlier block fetches that into the L2.
constexpr int HEADERS_AHEAD_PER_SM = 15;

struct Cut {
    int64_t row, entry;
};

// Tile t starts where entry + row / ROWS_PER_STEP reaches t * stride; rows count so that empty ones
// are shared out too. A cut at most `snap` entries into a row moves back to the row's start.
template <int ROWS_PER_STEP>
struct TileCuts {
    int64_t stride, snap;

    int64_t count_tiles(int64_t rows, int64_t entries) const {
        return (entries + rows / ROWS_PER_STEP) / stride + 1;
    }

    __device__ Cut start_of(const Matrix &csr, int64_t tile) const {
        if (tile == 0)
            return {0, 0};
        int64_t position = tile * stride;
        int64_t row = first_where(0, csr.rows, [&](int64_t middle) {
            return csr.offsets[middle + 1] + (middle + 1) / ROWS_PER_STEP > position;
        });
        if (row == csr.rows)
            return {row, csr.nnz};
        int64_t entry = position - row / ROWS_PER_STEP;
        if (entry >= csr.offsets[row + 1] && csr.row_length(row) > 0)
            return {row + 1, csr.offsets[row + 1]};
        return {row, entry - csr.offsets[row] <= snap ? csr.offsets[row] : entry};
    }

    // These two find the first and the last tile that hold entries of a split row.
    __device__ int64_t first_tile(int64_t row, int64_t start) const {
        return (start + snap + row / ROWS_PER_STEP) / stride;
    }
    __device__ int64_t last_tile(int64_t row, int64_t end) const {
        return (end - 1 + row / ROWS_PER_STEP) / stride;
    }
};
