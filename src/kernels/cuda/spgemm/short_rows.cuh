// The rows of C that have few products and few entries.
//
// The simple way gives each row its own threads and hash table, as nsparse (Nagasaka, Nukada and
// Matsuoka, 2017) and spECK (Parger et al., 2020) do, after sorting the rows into bins by size.
// Here a warp takes as many consecutive rows as fit one table, with the row in the top bits of the
// key. So no lane idles however short the rows are, no bins are needed, and A and C are read and
// written in runs. Only the counting pass hashes: it leaves a byte for each product, which tells
// the filling pass where to add it. A key's place in C is the number of smaller keys in its row.
#pragma once

#include "kernels/cuda/spgemm/hash_table.cuh"
#include "kernels/cuda/spgemm/products.cuh"

namespace spgemm {

constexpr int HASH_WARPS = 4, RANKED_KEYS = 8;

// A warp has 2^row_bits consecutive rows, one in each of its first lanes.
struct WarpRows {
    int row_bits;
    int64_t row;
    bool has_row;
    Range entries = {};

    __device__ WarpRows(const Product &product, int bits)
        : row_bits(bits), row(((int64_t(blockIdx.x) * HASH_WARPS + warp_id()) << bits) + lane_id()),
          has_row(lane_id() >> bits == 0 && row < product.rows) {
        entries = has_row ? product.a.row(uint32_t(row)) : Range{UINT32_MAX, UINT32_MAX};
    }
    __device__ int column_bits() const {
        return 31 - row_bits;
    }
    // Returns the top bits of the keys in the last row whose `start` is at most `at`.
    __device__ uint32_t key_of_row_at(uint32_t start, uint32_t at) const {
        int lane = 0;
#pragma unroll
        for (int step = WARP / 2; step > 0; step /= 2)
            if (from_lane(start, lane + step) <= at)
                lane += step;
        return uint32_t(lane) << column_bits();
    }
    // Calls `function(first_lane, last_lane, entries of A)` for runs of short rows whose sizes sum
    // to at most `capacity`.
    template <typename Function>
    __device__ void for_each_batch(bool is_short, uint32_t size, uint32_t capacity,
                                   Function function) const {
        uint32_t end = sum_up_to_lane(is_short ? size : capacity + 1);
        for (unsigned left = __ballot_sync(ALL_LANES, is_short && size > 0); left;) {
            int first = __ffs(left) - 1;
            unsigned fitting =
                __ballot_sync(ALL_LANES, end <= from_lane(end - size, first) + capacity);
            int last = __popc(fitting) - 1;
            function(first, last,
                     Range{uniform(from_lane(entries.first, first)),
                           uniform(from_lane(entries.end, last))});
            left &= ~fitting;
        }
    }
};

// Returns the number of products of this lane's row. For a row that is too long for its share of
// the lanes, it returns more than a short row can have.
__device__ inline uint32_t count_products(const Product &product, const WarpRows &rows) {
    constexpr uint32_t MOST_ENTRIES_OF_A_LANE = 64, MOST_LENGTH = 1 << 20;
    int lanes = WARP >> rows.row_bits, owner = lane_id() / lanes;
    bool is_long = rows.entries.length() > min(MOST_ENTRIES_OF_A_LANE * lanes, SHORT_ROW_PRODUCTS);
    uint32_t first = from_lane(rows.entries.first, owner), products = 0;
    uint32_t length = from_lane(is_long ? 0 : rows.entries.length(), owner);
#pragma unroll 4
    for (uint32_t i = lane_id() % lanes; i < length; i += lanes)
        products += min(product.b.row(product.a.columns[first + i]).length(), MOST_LENGTH);
    products = from_lane(sum_over_lanes(products, lanes), lane_id() * lanes);
    return is_long ? SHORT_ROW_PRODUCTS + min(rows.entries.length(), MOST_LENGTH) * 16 : products;
}

// Returns where the targets of this lane's row start, or -1 if those of its warp do not fit.
__device__ inline int64_t claim_targets(const Product &product, uint32_t products) {
    uint32_t end = sum_up_to_lane(products), total = from_lane(end, WARP - 1);
    int64_t start = 0;
    if (lane_id() == 0 && total > 0)
        start = atomicAdd(&product.tally->short_products, total);
    start = from_lane(start, 0);
    return start + total > product.target_capacity ? -1 : start + end - products;
}

// Counts the entries of C in each short row, writes its targets, and marks the other rows as wide.
__global__ void OCCUPANCY(HASH_WARPS *WARP, HASH_OCCUPANCY)
    count_short_rows(Product product, int row_bits) {
    __shared__ HashTable tables[HASH_WARPS];
    __shared__ uint32_t all_counts[HASH_WARPS][WARP];
    HashTable &table = tables[warp_id()];
    uint32_t *counts = all_counts[warp_id()];
    WarpRows rows(product, row_bits);
    uint32_t products = count_products(product, rows), key_count = 0;
    bool is_short = rows.has_row && products <= SHORT_ROW_PRODUCTS;
    int64_t first_target = claim_targets(product, is_short ? products : 0);
    is_short &= first_target >= 0;
    counts[lane_id()] = 0;
    // A row that has a batch to itself may fill the table, and then has too many entries anyway.
    static_assert(BATCH_PRODUCTS <= HashTable::MOST_KEYS && BATCH_ENTRIES < BATCH_PRODUCTS);
    uint32_t size = min(products, BATCH_PRODUCTS);
    rows.for_each_batch(is_short, size, BATCH_PRODUCTS, [&](int first, int, Range entries) {
        uint8_t *targets = product.targets + from_lane(first_target, first);
        uint32_t most_keys = key_count + HashTable::MOST_KEYS;
        table.clear();
        for_each_product<HASH_STEPS>(
            entries, {}, [&](uint32_t entry) { return product.b.row(product.a.columns[entry]); },
            [&](uint32_t entry) { return rows.key_of_row_at(rows.entries.first, entry); },
            [&](uint32_t at, uint32_t) { return product.b.columns[at]; },
            [&](uint32_t row_key, uint32_t column, Step step) {
                bool is_new, is_live = step.is_live && key_count < most_keys;
                uint32_t slot =
                    table.insert(row_key | column, is_live, product.repeats_keys, is_new);
                if (is_new)
                    atomicAdd(&counts[row_key >> rows.column_bits()], 1);
                uint8_t number = table.number(slot, is_new, key_count);
                if (is_live)
                    targets[step.product] = number;
            });
    });
    __syncwarp();
    uint32_t count = counts[lane_id()], first_number = sum_up_to_lane(count) - count;
    is_short &= count <= BATCH_ENTRIES;
    if (rows.has_row) {
        product.row_entries[rows.row] = count;
        product.row_targets[rows.row] = {uint64_t(first_target), first_number};
        product.row_bins[rows.row] = is_short ? SHORT_ROW : 0;
    }
    uint32_t entries = sum_over_lanes(is_short ? count : 0);
    uint32_t wide_products = sum_over_lanes(rows.has_row && !is_short ? min(products, 1 << 26) : 0);
    if (lane_id() == 0 && entries > 0)
        atomicAdd(&product.tally->tile_entries[rows.row >> product.tile_bits], entries);
    // One warp in 16 stands for the others, since all would queue at this one address.
    if (lane_id() == 0 && wide_products > 0 && (rows.row >> row_bits) * 157 % 256 < 16)
        atomicAdd(&product.tally->wide_products, 16ull * wide_products);
}

// The keys of earlier rows are smaller and those of later rows larger, so reading whole runs of
// keys beyond the row's ends does no harm.
__device__ inline uint32_t count_smaller_keys(const uint32_t *keys, uint32_t key, Range row) {
    uint32_t at = row.first / 4 * 4, smaller_keys = at;
#pragma unroll 1
    do {
        // Keys have 31 bits, so the sign of a difference compares them, in fewer instructions.
        auto run = *reinterpret_cast<const Chunk<uint32_t, RANKED_KEYS> *>(keys + at);
#pragma unroll
        for (int i = 0; i < RANKED_KEYS; i++)
            smaller_keys += (run[i] - key) >> 31;
        at += RANKED_KEYS;
    } while (at < row.end);
    return smaller_keys;
}

template <typename Sum>
struct TargetedTerm {
    uint32_t column, target;
    Sum value;
};

// Writes the columns and values of the short rows, or with HAS_PLACES only the values: the targets
// are then places in a batch's part of C.
template <typename Sum, bool HAS_PLACES>
__global__ void OCCUPANCY(HASH_WARPS *WARP, HAS_PLACES ? REFILL_OCCUPANCY : FILL_OCCUPANCY)
    fill_short_rows(Product product, int row_bits, Sum alpha) {
    static_assert(BATCH_ENTRIES <= 256);
    __shared__ Sum all_sums[HASH_WARPS][BATCH_ENTRIES];
    alignas(16) __shared__ uint32_t all_keys[HASH_WARPS][BATCH_ENTRIES + RANKED_KEYS];
    Sum *sums = all_sums[warp_id()];
    uint32_t *keys = all_keys[warp_id()];
    WarpRows rows(product, row_bits);
    bool is_short = rows.has_row && product.row_bins[rows.row] == SHORT_ROW;
    int64_t row_start = rows.has_row ? product.c_offsets[rows.row] : 0;
    RowTargets row_targets = rows.has_row ? product.row_targets[rows.row] : RowTargets{};
    uint32_t row_size = rows.has_row ? product.row_entries[rows.row] : 0;
    rows.for_each_batch(is_short, row_size, BATCH_ENTRIES, [&](int first, int last, Range entries) {
        int64_t start = from_lane(row_start, first);
        uint32_t own_start = uint32_t(row_start - start);
        uint32_t size = uniform(from_lane(own_start + row_size, last));
        uint8_t *targets = product.targets + from_lane(int64_t(row_targets.start), first);
        uint32_t first_number = from_lane(uint32_t(row_targets.first_number), first);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < BATCH_ENTRIES; i += WARP)
            sums[i + lane_id()] = {};
        if (!HAS_PLACES && lane_id() < RANKED_KEYS)
            keys[size + lane_id()] = INT32_MAX;
        __syncwarp();

        uint32_t products = for_each_product<FILL_STEPS>(
            entries, {}, [&](uint32_t entry) { return product.b.row(product.a.columns[entry]); },
            [&](uint32_t entry) {
                Sum value = value_of<Sum>(product.a, entry);
                if constexpr (HAS_PLACES) // This spares each step the shuffle of a key.
                    return value;
                else
                    return Term<Sum>{rows.key_of_row_at(rows.entries.first, entry), value};
            },
            [&](uint32_t at, uint32_t number) {
                return TargetedTerm<Sum>{HAS_PLACES ? 0 : product.b.columns[at], targets[number],
                                         value_of<Sum>(product.b, at)};
            },
            [&](auto a, TargetedTerm<Sum> b, Step step) {
                if constexpr (HAS_PLACES) {
                    add_in_turns(&sums[b.target], a * b.value, step);
                } else {
                    uint8_t at = uint8_t(b.target - first_number);
                    if (step.is_live)
                        keys[at] = a.column | b.column;
                    add_in_turns(&sums[at], a.value * b.value, step);
                }
            });

        Sum *values = static_cast<Sum *>(product.c_values) + start;
        uint32_t own_range = own_start | (own_start + row_size) << 16;
        // A place takes the room of its sum, which is not needed again.
        auto place_of = [&](uint32_t at) { return reinterpret_cast<uint8_t *>(&sums[at]); };
        for (uint32_t first_at = 0; first_at < size; first_at += WARP) {
            // Idle lanes repeat the last entry.
            uint32_t at = min(first_at + lane_id(), size - 1), place = at;
            if constexpr (!HAS_PLACES) {
                uint32_t key = keys[at], range = from_lane(own_range, key >> rows.column_bits());
                place = count_smaller_keys(keys, key, {range & 0xffff, range >> 16});
                product.c_columns.set(start + place, key & ~(~0u << rows.column_bits()));
            }
            values[place] = alpha * sums[at];
            if (!HAS_PLACES && product.keeps_targets) {
                __syncwarp();
                if (first_at + lane_id() < size)
                    *place_of(at) = uint8_t(place);
            }
        }
        if (!HAS_PLACES && product.keeps_targets) {
            __syncwarp();
            for (uint32_t i = lane_id(); i < products; i += WARP)
                targets[i] = *place_of(uint8_t(targets[i] - first_number));
        }
    });
}

} // namespace spgemm
