// Multiplies by tiles. A thread issues all of its loads before it uses any, and a segmented sum
// then finds the rows.
#include "kernels/cuda/spmv/tile/tile.cuh"

namespace spmv::tile {

template <typename Value, typename Index, int ITEMS, bool IS_SCATTERED>
struct TileWorker {
    using Sum = SumOf<Value>;
    using Column = std::make_unsigned_t<Index>;
    using Codes = TileCodes<ITEMS>;
    static constexpr int WARP_SLOTS = WARP * ITEMS, CAPACITY = TILE_THREADS * ITEMS;
    // With one spare place in each row of banks, a warp can write rows and read columns of it.
    static constexpr int BANK_ROW = BANK_ROW_BYTES / sizeof(Sum),
                         WARP_ROOM = WARP_SLOTS + WARP_SLOTS / BANK_ROW;

    struct Shared {
        Sum rooms[TILE_WARPS][WARP_ROOM];
        Sum warp_carry[TILE_WARPS];
        alignas(16) int warp_rows[TILE_WARPS];
        uint32_t row_ends[TILE_THREADS]; // These serve only tiles with empty rows.
    };

    const Operands<Value, Index> &a;
    const TilePlan &plan;
    const Output<Sum> &output;
    Shared &shared;
    MatrixReader reader;
    Tile tile;
    unsigned warp = threadIdx.x / WARP, lane = lane_id();
    unsigned unused_slots = tile.first_entry & (TILE_ALIGNMENT - 1),
             first_slot = warp * WARP_SLOTS + lane;
    int slots_left = int(unused_slots + tile.entries - first_slot);
    size_t first_entry = (tile.first_entry & -TILE_ALIGNMENT) + first_slot;
    Sum *room = shared.rooms[warp];

    __device__ bool has_entry(int k) const {
        return k * WARP < slots_left && (k > 0 || first_slot >= unused_slots);
    }

    __device__ const Codes &codes() const {
        return static_cast<const Codes *>(plan.codes)[blockIdx.x];
    }

    // Lane w holds window w.
    __device__ unsigned load_window() const {
        return reader(&codes().windows[lane], lane < tile.windows);
    }

    __device__ Column decode(unsigned code, unsigned window) const {
        Column number = __shfl_sync(ALL_LANES, window, code >> WINDOW_BITS);
        return number << WINDOW_BITS | (code & ((1 << WINDOW_BITS) - 1));
    }

    __device__ void columns_from_codes(Column (&columns)[ITEMS]) const {
        unsigned window = load_window();
        auto entry_codes = reader(&codes().thread_codes[threadIdx.x], slots_left > 0);
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            columns[k] = decode(entry_codes[k], window);
        if (tile.columns != Columns::CODES_AND_STRAYS)
            return;
        Column strays[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            strays[k] = reader(a.columns + first_entry + k * WARP,
                               entry_codes[k] >> WINDOW_BITS == STRAY_WINDOW);
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (entry_codes[k] >> WINDOW_BITS == STRAY_WINDOW)
                columns[k] = strays[k];
    }

    // A warp has at most a run for every two slots, so their keys fit where its products will go.
    __device__ void columns_from_runs(Column (&columns)[ITEMS]) const {
        unsigned first_run = uint16_t(tile.runs_through << 16 >> 16 * warp);
        int runs_left = uint16_t(tile.runs_through >> 16 * warp) - int(first_run + lane);
        unsigned window = load_window();
        auto starts = reader(&codes().run_starts[warp]);
        const uint16_t *own_codes = codes().run_codes + (first_run + lane);
        unsigned key_codes[ITEMS / 2];
#pragma unroll
        for (int k = 0; k < ITEMS / 2; k++)
            key_codes[k] = reader(own_codes + k * WARP, k * WARP < runs_left);
        // The keys start at 1, because the slots before the first run read key 0.
        auto *keys = reinterpret_cast<Column *>(room);
#pragma unroll
        for (int k = 0; k < ITEMS / 2; k++)
            keys[1 + lane + k * WARP] = decode(key_codes[k], window);
        __syncwarp();
        unsigned lanes_up_to_own = ALL_LANES >> (WARP - 1 - lane);
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            columns[k] =
                keys[__popc(starts[k] & lanes_up_to_own)] + first_slot + (k * WARP - CAPACITY);
            keys += __popc(starts[k]);
        }
        __syncwarp();
    }

    // Loads go across the lanes; each thread then takes ITEMS consecutive products.
    __device__ void multiply_entries(Sum (&products)[ITEMS]) const {
        Value values[ITEMS], x[ITEMS];
        Column columns[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            values[k] = reader(a.values + first_entry + k * WARP, has_entry(k));
        if (!IS_SCATTERED && tile.columns == Columns::RUNS) {
            columns_from_runs(columns);
        } else if (!IS_SCATTERED && tile.columns != Columns::PLAIN) {
            columns_from_codes(columns);
        } else {
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                columns[k] = reader(a.columns + first_entry + k * WARP, has_entry(k));
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            x[k] = load_cached(a.x + columns[k], has_entry(k));

        Sum *lane_column = room + lane + lane / BANK_ROW,
            *lane_row = room + lane * ITEMS + lane * ITEMS / BANK_ROW;
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            lane_column[k * (WARP + WARP / BANK_ROW)] = product(values[k], x[k]);
        __syncwarp();
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            products[k] = lane_row[k + k / BANK_ROW];
        __syncwarp();
    }

    // Takes each thread's sum after its last row end, and returns the earlier threads' part of this
    // thread's first row.
    __device__ Sum carry_in(Sum remainder, unsigned ends, unsigned rows_below) const {
        remainder = segmented_sum(remainder, ends != 0);
        if (lane == WARP - 1) {
            shared.warp_carry[warp] = remainder;
            shared.warp_rows[warp] = rows_below + __popc(ends);
        }
        Sum carry = from_lane_below(remainder, 1);
        if (lane == 0)
            carry = Sum{};
        __syncthreads();
        if (rows_below == 0) {
#pragma unroll 1
            for (int w = warp - 1; w >= 0; w--) {
                carry += shared.warp_carry[w];
                if (shared.warp_rows[w] > 0)
                    break;
            }
        }
        return carry;
    }

    // Leaves the sums of the rows that end in each warp in its room. Returns, in the last thread,
    // the sum after the tile's last row end.
    __device__ Sum sum_rows(const Sum (&products)[ITEMS], unsigned ends,
                            unsigned rows_below) const {
        Sum sum = {}, *next_sum = room + rows_below;
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            sum += products[k];
            if (ends >> k & 1) {
                *next_sum++ = sum;
                sum = Sum{};
            }
        }
        Sum carry = carry_in(sum, ends, rows_below);
        if (ends == 0)
            return carry + sum;
        room[rows_below] += carry;
        return sum;
    }

    __device__ void store_own_rows() const {
        __syncwarp();
        int4 rows = *reinterpret_cast<int4 *>(shared.warp_rows);
        int earlier_rows =
            (warp > 0 ? rows.x : 0) + (warp > 1 ? rows.y : 0) + (warp > 2 ? rows.z : 0);
        int count = shared.warp_rows[warp], first = earlier_rows == 0 && tile.ends_split_row;
#pragma unroll 1
        for (int row = first + lane; row < count; row += WARP)
            output.store(tile.first_row + (earlier_rows + row), room[row]);
    }

    // Row ends do not tell where empty rows are, so the offsets must.
    __device__ void store_rows_by_offsets(unsigned ends, unsigned rows_below) const {
        shared.row_ends[threadIdx.x] = rows_below << 16 | ends;
        __syncthreads();
#pragma unroll 1
        for (int row = threadIdx.x + tile.ends_split_row; row < tile.rows; row += TILE_THREADS) {
            const Index *offset = a.offsets + tile.first_row + row;
            Sum sum = {};
            if (offset[0] != offset[1]) {
                unsigned slot = unsigned(offset[1] - 1 - (tile.first_entry & -TILE_ALIGNMENT));
                unsigned thread_ends = shared.row_ends[slot / ITEMS];
                sum =
                    shared
                        .rooms[slot / WARP_SLOTS][(thread_ends >> 16) +
                                                  __popc(thread_ends & ((1u << slot % ITEMS) - 1))];
            }
            output.store(tile.first_row + row, sum);
        }
    }

    __device__ bool holds_first_row() const {
        unsigned first = 0;
        while (shared.warp_rows[first] == 0)
            first++;
        return first == warp;
    }

    // A whole warp calls this, with the tile's part of the row in its last lane.
    __device__ void add_to_split_row(int64_t row, Sum part) const {
        if (plan.split_rows.add(blockIdx.x, plan.cuts.first_tile(row, a.offsets[row]),
                                plan.cuts.last_tile(row, a.offsets[row + 1]), &part) &&
            lane == 0)
            output.store(row, part);
    }

    __device__ void run() const {
        unsigned word =
            reader(plan.row_ends + size_t(blockIdx.x) * (CAPACITY / 32) + threadIdx.x * ITEMS / 32);
        if (threadIdx.x == 0 && blockIdx.x + plan.prefetch_distance < plan.count)
            prefetch_line(plan.tiles + blockIdx.x + plan.prefetch_distance);
        Sum products[ITEMS];
        multiply_entries(products);
        unsigned ends = word >> threadIdx.x * ITEMS % 32 & ((1u << ITEMS) - 1);
        unsigned rows_below = count_in_lanes_below<ITEMS>(__popc(ends));
        Sum open_row = sum_rows(products, ends, rows_below);
        if (tile.has_empty_rows)
            store_rows_by_offsets(ends, rows_below);
        else
            store_own_rows();
        if (tile.ends_split_row && holds_first_row())
            add_to_split_row(tile.first_row, room[0]);
        if (tile.extends_split_row && warp == TILE_WARPS - 1)
            add_to_split_row(tile.first_row + tile.rows, open_row);
    }
};

// A multiprocessor gets as many blocks as leave registers for all the loads in flight.
template <typename Value, typename Index, int ITEMS>
__host__ __device__ constexpr int resident_blocks() {
    if (sizeof(Index) > 4 || sizeof(Value) > 8)
        return 4;
    return ITEMS == FEW_ITEMS ? 10 : sizeof(Value) == 8 ? 6 : 8;
}

template <typename Value, typename Index, int ITEMS, bool IS_SCATTERED>
__global__ void __launch_bounds__(
    TILE_THREADS,
    blocks_that_fit(TILE_THREADS, (resident_blocks<Value, Index, ITEMS>() - IS_SCATTERED)))
    multiply_tiles(Operands<Value, Index> a, TilePlan plan, Output<SumOf<Value>> output) {
    using Worker = TileWorker<Value, Index, ITEMS, IS_SCATTERED>;
    __shared__ typename Worker::Shared shared;
    Worker{a,
           plan,
           output,
           shared,
           MatrixReader(plan.cache.cached_parts),
           load_cached(plan.tiles + blockIdx.x)}
        .run();
}

template <typename Value, typename Index, bool IS_SCATTERED>
auto kernel_for([[maybe_unused]] int items) {
    if constexpr (sizeof(Value) <= LARGEST_VALUE_FOR_MANY)
        if (items == MANY_ITEMS)
            return multiply_tiles<Value, Index, MANY_ITEMS, IS_SCATTERED>;
    return multiply_tiles<Value, Index, FEW_ITEMS, IS_SCATTERED>;
}

// Only the usual types have a second kernel for scattered columns.
template <typename Value, typename Index>
constexpr bool HAS_SCATTERED_KERNEL = std::is_floating_point_v<Value> && sizeof(Index) == 4;

// Scattered columns are bound by the L2, so what the L1 keeps of x gains more than more blocks do.
// The size of the L1 belongs to a kernel and not to a launch, which is why they have their own.
void TileLayout::enlarge_l1(const spb_matrix &a, const gpu_limits &gpu) const {
    int percentage = min(100 * TILE_SCATTERED_SHARED_BYTES / gpu.shared_bytes, 100);
    with_types(a, [&](auto value, auto index) {
        using Value = decltype(value);
        using Index = decltype(index);
        if constexpr (HAS_SCATTERED_KERNEL<Value, Index>)
            CHECKED(cuda_check,
                    cudaFuncSetAttribute(kernel_for<Value, Index, true>(plan.items),
                                         cudaFuncAttributePreferredSharedMemoryCarveout,
                                         percentage),
                    "cudaFuncSetAttribute");
    });
}

void TileLayout::run(const spb_problem &problem) const {
    with_types(*problem.a, [&](auto value, auto index) {
        using Value = decltype(value);
        using Index = decltype(index);
        auto kernel = is_scattered
                          ? kernel_for<Value, Index, HAS_SCATTERED_KERNEL<Value, Index>>(plan.items)
                          : kernel_for<Value, Index, false>(plan.items);
        enqueue(problem.stream, kernel, {plan.count, TILE_THREADS}, problem, plan, problem);
    });
}

Layout *create() {
    return new TileLayout;
}

} // namespace spmv::tile
