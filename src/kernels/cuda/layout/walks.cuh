// The walks through CSR that the survey makes on samples, and a builder on the whole matrix.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// Goes through a row from left to right. A row beyond the matrix is empty.
struct RowWalker {
    int64_t row, entry, end;

    RowWalker() = default;
    __device__ RowWalker(const Matrix &csr, int64_t row)
        : row(row), entry(csr.offsets[min(row, csr.rows)]),
          end(csr.offsets[min(row + 1, csr.rows)]) {}

    // Returns the diagonal of the next entry, or INT32_MAX at the end.
    __device__ int diagonal(const Matrix &csr) const {
        return entry < end ? int(csr.col_index[entry] - row) : INT32_MAX;
    }
};

// A warp, with a lane for each row of a slice, visits the slice's diagonals from left to right.
// `visit` gets the diagonal, the lanes that have an entry on it, and this lane's next entry; it
// returns whether to go on.
template <typename Visit>
__device__ void walk_diagonals(const Matrix &csr, int64_t slice, Visit visit) {
    RowWalker walker(csr, slice * WARP + lane_id());
    for (;;) {
        int lane_diagonal = walker.diagonal(csr);
        int diagonal = min_over_lanes(lane_diagonal);
        if (diagonal == INT32_MAX ||
            !visit(diagonal, __ballot_sync(ALL_LANES, lane_diagonal == diagonal), walker.entry))
            return;
        walker.entry += lane_diagonal == diagonal;
    }
}

// Counts the rows from `top` to `end` - 1 that have an entry in the column.
__device__ inline int count_rows_with(const Matrix &csr, int64_t top, int64_t end, int64_t column) {
    int count = 0;
    for (int64_t row = top; row < min(end, csr.rows); row++) {
        int64_t entry = csr.first_entry_from(row, column);
        count += entry < csr.offsets[row + 1] && csr.col_index[entry] == column;
    }
    return count;
}
