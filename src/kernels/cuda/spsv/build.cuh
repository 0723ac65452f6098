// Sorts a triangle's rows into slices, and copies its entries there.
#pragma once

#include "kernels/cuda/spsv/slices.cuh"

namespace spsv {

// Rows are sorted by tile, level and number of lanes. The most lanes come first, so that no row
// straddles two slices.
constexpr int LANE_KEY_BITS = 3;

// `rows` holds the levels, and gets the rows in their place.
__device__ inline void make_key(int64_t turn, Triangle triangle, int tile_rows, int level_bits,
                                int lane_entries, uint64_t *keys, uint32_t *rows) {
    int row = triangle.turn(int(turn));
    uint64_t group = uint64_t(int(turn) / tile_rows) << level_bits | rows[turn];
    keys[turn] = group << LANE_KEY_BITS |
                 (MOST_LANE_BITS - lane_bits_for(triangle.length(row), lane_entries));
    rows[turn] = row;
}

__device__ inline void count_lanes(int64_t place, int64_t rows, const uint64_t *keys,
                                   int64_t *lanes) {
    lanes[place] = place < rows ? WARP >> keys[place] % (1 << LANE_KEY_BITS) : 0;
}

// These are the sorted rows. A group is those of one tile and level.
struct RowOrder {
    const uint64_t *keys;
    const uint32_t *rows;
    const int64_t *lane_offsets;

    __device__ uint64_t group(int64_t place) const {
        return keys[place] >> LANE_KEY_BITS;
    }
    // Returns the first place of the group that lies `distance` groups before this place's.
    __device__ int64_t group_start(int64_t place, int distance) const {
        uint64_t own_group = group(place);
        return first_where(0, place, [&](int64_t at) { return group(at) + distance >= own_group; });
    }
    // Returns a place in an earlier group, or -1.
    __device__ int64_t gate(int64_t place, int most_rows) const {
        int64_t start = max(group_start(place, GATE_LEVELS - 1), place - most_rows);
        return min(start, group_start(place, 0)) - 1;
    }
    __device__ int64_t lane_in_group(int64_t place) const {
        return lane_offsets[place] - lane_offsets[group_start(place, 0)];
    }
};

// One scan counts the slices in the high half of a number, and the entries in the low half.
__device__ inline void count_slices(int64_t place, Triangle triangle, RowOrder order,
                                    int piece_entries, int64_t *counts) {
    int length = triangle.length(order.rows[place]);
    int64_t slices = (order.lane_in_group(place) % WARP == 0) + max(length - 1, 0) / piece_entries;
    counts[place] = slices << 32 | length;
}

// Returns how many of a row's entries come before a piece. The first piece is the short one, so
// that the unknowns that come last go straight to the piece that ends the row.
__device__ inline int entries_before(int piece, int length, const Slices &slices) {
    return piece == 0
               ? 0
               : (length - 1) % slices.piece_entries + 1 + (piece - 1) * slices.piece_entries;
}

// Describes the slices that start at this place, if any do. The last place follows the last row.
__device__ inline void start_slice(int64_t place, RowOrder order, const int64_t *offsets,
                                   Slices slices) {
    int slice = int(offsets[place] >> 32);
    bool is_end = place == slices.row_count;
    if (!is_end)
        slices.rows[place] = order.rows[place];
    int64_t counts = is_end ? int64_t(1) << 32 : offsets[place + 1] - offsets[place];
    int pieces = int(counts >> 32), length = int(uint32_t(counts));
    if (pieces == 0)
        return;
    int64_t gate = is_end ? -1 : order.gate(place, slices.gate_rows);
    for (int piece = 0; piece < pieces; piece++)
        slices.starts[slice + piece] = {
            uint32_t(offsets[place]) + entries_before(piece, length, slices), uint32_t(place),
            gate < 0 ? -1 : int(order.rows[gate]), piece};
    slices.begins_step[slice] =
        is_end || order.lane_in_group(place) % (MOST_STEP_SLICES * WARP) == 0;
    if (is_end || place % slices.tile_rows == 0)
        slices.tile_starts[(place + slices.tile_rows - 1) / slices.tile_rows] = slice;
}

// A complex pivot is scaled first, because the square of its magnitude may overflow.
template <typename Value>
__device__ Value inverse_of(Value pivot) {
    if constexpr (std::is_arithmetic_v<Value>) {
        return 1 / pivot;
    } else {
        auto scale = fmax(fabs(pivot.re), fabs(pivot.im));
        auto re = pivot.re / scale, im = pivot.im / scale, square = re * re + im * im;
        return {re / square / scale, -im / square / scale};
    }
}

constexpr int FILL_THREADS = 256, FILL_ROUND = 4;

// A warp fills a slice. An update of the values does the same again.
template <typename Value>
__global__ void __launch_bounds__(FILL_THREADS)
    fill_slices(Triangle triangle, Slices slices, int lane_entries) {
    int64_t slice = thread_index() / WARP;
    if (slice >= slices.count)
        return;
    const Value *values = static_cast<const Value *>(triangle.csr.values.array);
    SliceStart start = slices.starts[slice];

    // At first, lane i stands for the slice's row i.
    int64_t first_entry = 0;
    int length = 0, lanes = 0;
    if (uint32_t place = start.row + lane_id();
        lane_id() == 0 || place < slices.starts[slice + 1].row) {
        first_entry = triangle.first_entry(slices.rows[place]);
        length = triangle.length(slices.rows[place]);
        lanes = 1 << lane_bits_for(length, lane_entries);
        static_cast<Value *>(slices.inverse_pivots)[place] =
            inverse_of(values[triangle.entry(first_entry, length)]);
    }
    int end_lane = sum_up_to_lane(lanes);
    unsigned first_lanes = or_over_lanes(lanes ? 1u << (end_lane - lanes) : 0);
    int owner = __popc(first_lanes << (WARP - 1 - lane_id())) - 1;
    bool is_used = lane_id() < from_lane(end_lane, WARP - 1);
    first_entry = from_lane(first_entry, owner);
    length = from_lane(length, owner);

    int lane_bits = lane_bits_for(length, lane_entries);
    // This many of the row's entries come after the lane's last one.
    int later_entries = ~lane_id() & ((1 << lane_bits) - 1);
    int first_number = entries_before(start.piece, length, slices);
    length = entries_before(start.piece + 1, length, slices) - first_number;
    int count = is_used ? (length - later_entries + (1 << lane_bits) - 1) >> lane_bits : 0;
    slices.shares[slice * WARP + lane_id()] = {uint8_t(count % (MOST_LANE_ENTRIES + 1)),
                                               uint8_t(is_used ? lane_bits : UNUSED_LANE)};
    for (Cursor<FILL_ROUND> cursor(start.entry, count); cursor.left > 0;)
        cursor.next_round([&](int i, bool has_entry, uint32_t place) {
            if (!has_entry)
                return;
            int number = length - 1 - later_entries - ((cursor.left - 1 - i) << lane_bits);
            int64_t entry = triangle.entry(first_entry, first_number + number);
            slices.columns[place] = int(triangle.csr.col_index[entry]) + 1;
            static_cast<Value *>(slices.values)[place] = negated(values[entry]);
        });
}

} // namespace spsv
