// The walks through CSR that the survey makes on samples, and a builder on the whole matrix.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// A warp, with a lane for each row of a slice, visits the slice's diagonals from left to right.
// `visit` gets the diagonal, the lanes that have an entry on it, and this lane's next entry; it
// returns whether to go on.
template <typename Visit>
__device__ void walk_diagonals(const Matrix &csr, int64_t slice, Visit visit) {
    int64_t row = slice * WARP + lane_id();
    int64_t entry = csr.offsets[min(row, csr.rows)], end = csr.offsets[min(row + 1, csr.rows)];
    for (;;) {
        int lane_diagonal = entry < end ? int(csr.col_index[entry] - row) : INT32_MAX;
        int diagonal = min_over_lanes(lane_diagonal);
        if (diagonal == INT32_MAX ||
            !visit(diagonal, __ballot_sync(ALL_LANES, lane_diagonal == diagonal), entry))
            return;
        entry += lane_diagonal == diagonal;
    }
}

// Says whether all of `lanes` hold the same value. The whole warp calls this.
__device__ inline bool is_same_in_lanes(value_bits value, unsigned lanes) {
    int first_lane = __ffs(lanes) - 1;
    value_bits first_value = {__shfl_sync(ALL_LANES, value.low, first_lane),
                              __shfl_sync(ALL_LANES, value.high, first_lane)};
    return (__ballot_sync(ALL_LANES, value == first_value) & lanes) == lanes;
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
