// How a warp solves a slice, whichever way it learns that the slice's unknowns are there.
#pragma once

#include "kernels/cuda/spsv/exchange.cuh"
#include "kernels/cuda/spsv/slices.cuh"

namespace spsv {

template <typename Value>
struct Vectors {
    const Value *x;
    Value *y, alpha;

    explicit Vectors(const spb_problem &problem)
        : x(static_cast<const Value *>(problem.x)), y(static_cast<Value *>(problem.y)),
          alpha(from_scalar<Value>(problem.alpha)) {}
};

// The addresses of all that a slice reads follow from its header.
struct SliceHeader {
    uint32_t start, end, first_row;
    LaneShare share;

    __device__ SliceHeader(const Slices &slices, int slice, bool exists = true)
        : start(load_cached(&slices.starts[slice].entry, exists)),
          end(load_cached(&slices.starts[slice + 1].entry, exists)),
          first_row(load_cached(&slices.starts[slice].row, exists)),
          share(load_cached(slices.shares + int64_t(slice) * WARP + lane_id(), exists)) {}

    __device__ int lane_entries() const {
        return share.lane_bits == MOST_LANE_BITS ? (end - start + lane_id()) / WARP : share.entries;
    }
};

// This is one lane's part of a slice. It holds a round of entries at a time.
template <typename Value, int ROUND>
struct LaneWork {
    int columns[ROUND]; // A missing entry has a negative column and the value 0.
    Value values[ROUND], unknowns[ROUND];
    Value sum = {}, inverse_pivot;
    int row, lanes, most_lanes;
    bool is_first; // The first lane of a row has its number and its pivot, and gets its unknown.

    // Adds up every round but the last, and starts to load that one.
    __device__ LaneWork(const Slices &slices, SliceHeader header, const Value *y)
        : lanes(1 << header.share.lane_bits), most_lanes(uniform(lanes)),
          is_first(header.share.lane_bits != UNUSED_LANE && (lane_id() & (lanes - 1)) == 0) {
        Cursor<ROUND> cursor(header.start, header.lane_entries());
        while (cursor.left > ROUND) {
            load_round(slices, cursor);
            decode_columns();
            read_early(y, columns, unknowns);
            await_patiently(y, columns, unknowns);
            sum = sum_with_round();
        }
        uint32_t place =
            header.first_row + __popc(__ballot_sync(ALL_LANES, is_first) & lanes_below());
        MatrixReader read(0);
        row = read(slices.rows + place, is_first);
        load_round(slices, cursor);
        inverse_pivot = read(static_cast<const Value *>(slices.inverse_pivots) + place, is_first);
    }

    __device__ void load_round(const Slices &slices, Cursor<ROUND> &cursor) {
        MatrixReader read(0);
        cursor.next_round([&](int i, bool has_entry, uint32_t place) {
            columns[i] = read(slices.columns + place, has_entry);
            values[i] = read(static_cast<const Value *>(slices.values) + place, has_entry);
        });
    }

    // This waits for the loads of the columns, so other loads should start before it.
    __device__ void decode_columns() {
#pragma unroll
        for (int &column : columns)
            column--;
    }

    // Two sums halve the chain of dependent instructions.
    __device__ Value sum_with_round() const {
        Value sums[] = {sum + values[0] * unknowns[0], values[1] * unknowns[1]};
#pragma unroll
        for (int i = 2; i < ROUND; i++)
            sums[i % 2] += values[i] * unknowns[i];
        return sums[0] + sums[1];
    }

    __device__ Value row_sum() const {
        Value total = sum_with_round();
#pragma unroll
        for (int bit = 1; bit < WARP; bit *= 2) {
            if (bit >= most_lanes)
                break;
            Value term = shuffle_parts(
                total, [=](auto part) { return __shfl_xor_sync(ALL_LANES, part, bit); });
            if (bit < lanes)
                total += term;
        }
        return total;
    }
};

} // namespace spsv
