// The layout of a triangle for its solves.
//
// Rows are sorted by tile, then by level. A slice is what a warp solves at once: rows of one tile
// and level, each with a power of two of lanes. Its entries are stored without padding, in layers
// of at most one entry a lane. For `levels`, the whole triangle is one tile, and a very long row is
// cut into pieces, each of which is a slice.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

namespace spsv {

// This is a triangular CSR matrix with all of its pivots.
struct Triangle {
    Matrix csr;
    bool is_upper;

    explicit Triangle(const spb_problem &problem) : csr(*problem.a), is_upper(problem.is_upper) {}

    // Substitution takes the rows of an upper triangle from last to first. A row's turn is its
    // place in that order. The map is its own inverse.
    __device__ int turn(int row) const {
        return is_upper ? int(csr.rows) - 1 - row : row;
    }
    // The pivot does not count.
    __device__ int length(int row) const {
        return int(csr.row_length(row)) - 1;
    }
    // A row's entries are taken in the order of their columns' turns, so its pivot comes last.
    __device__ int64_t first_entry(int row) const {
        return is_upper ? csr.offsets[row + 1] - 1 : csr.offsets[row];
    }
    __device__ int64_t entry(int64_t first, int number) const {
        return is_upper ? first - number : first + number;
    }
    __device__ int turn_of_entry(int64_t first, int number) const {
        return turn(int(csr.col_index[entry(first, number)]));
    }
};

struct SliceStart {
    uint32_t entry, row; // These are places in the arrays of Slices.
    int gate;  // The slice polls for its unknowns only once this row is solved. It may be -1.
    int piece; // This many earlier slices have entries of the same row.
};

// A row has 2^lane_bits lanes.
constexpr int MOST_LANE_BITS = 5, UNUSED_LANE = 7, MOST_LANE_ENTRIES = 31;
static_assert(2 * LEVEL_ROUND <= MOST_LANE_ENTRIES && TILE_ROUND <= MOST_LANE_ENTRIES);

__device__ inline int lane_bits_for(int length, int lane_entries) {
    int lanes = (length + lane_entries - 1) / lane_entries;
    return lanes <= 1 ? 0 : min(32 - __clz(lanes - 1), MOST_LANE_BITS);
}

struct LaneShare {
    uint8_t entries : 5; // A row that has the whole warp may have more. Its length tells.
    uint8_t lane_bits : 3;
};

// A block of `tiles` has a warp for each of its barriers. A step is up to MOST_STEP_SLICES slices
// of one tile and level. Two steps in a row must not share a warp.
constexpr int TILE_WARPS = 16;
static_assert(2 * MOST_STEP_SLICES <= TILE_WARPS);

struct Slices {
    int row_count, count;
    int tile_rows, piece_entries, gate_rows;
    bool is_upper;
    unsigned zero;      // This is 0, which the compiler cannot know.
    SliceStart *starts; // There is one more than there are slices.
    LaneShare *shares;
    bool *begins_step;
    int *tile_starts; // These count slices. There is one more than there are tiles.
    int *rows;
    int *columns; // These count from 1, so that the 0 of a skipped load stands for no column.
    void *values; // These have the opposite sign, so that a row is a plain sum.
    void *inverse_pivots;
    void *piece_sums; // Each slice has one, which is pending between solves.
    unsigned *tickets;
};

// A cursor takes a warp through a slice's entries, ROUND of them a lane at a time. A lane's entries
// are aligned to the end of the last round, since that holds the unknowns that come last.
template <int ROUND>
struct Cursor {
    uint32_t start;
    int count, left; // The lane has `count` entries, and every lane has room for `left` more.

    __device__ Cursor(uint32_t start, int count)
        : start(start), count(count),
          left(max((-min_over_lanes(-count) + ROUND - 1) / ROUND, 1) * ROUND) {}

    // Calls visit(i, has_entry, place) for i from 0 to ROUND - 1.
    template <typename Visit>
    __device__ void next_round(Visit visit) {
#pragma unroll
        for (int i = 0; i < ROUND; i++) {
            bool has_entry = i >= left - count;
            unsigned lanes = __ballot_sync(ALL_LANES, has_entry);
            visit(i, has_entry, start + __popc(lanes & lanes_below()));
            start += __popc(lanes);
        }
        left -= ROUND;
    }
};

} // namespace spsv
