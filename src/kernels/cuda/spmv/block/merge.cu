// The `merge` layout, on BSR with column-major blocks. The simple kernel gives each block row the
// same threads, so a long one holds up the whole GPU, and short ones leave few loads in flight.
// Here the blocks are cut into equal tiles, wherever their rows end (Merrill and Garland, 2016). A
// thread multiplies one row of a block by x, and shared memory gathers those products into rows (as
// in CSR-Stream: Greathouse and Daga, 2014). So every thread has the same loads, whatever the rows.
//
// `halves` is for scattered columns of an x that the L2 cannot keep. It launches once for each half
// of the columns, and skips the blocks of the other half.
#include "kernels/cuda/spmv/block/shapes.cuh"
#include "kernels/cuda/spmv/cuts.cuh"
#include "kernels/cuda/spmv/split_rows.cuh"

namespace spmv::merge {

constexpr int THREADS = LARGEST_MERGED_BLOCK, LONGEST_LANE_SUM = 32;
constexpr int FEWEST_THREAD_BYTES = 16; // A small tile has this many bytes of products a thread.

// A multiprocessor gets as many blocks as leave registers for all the loads in flight.
template <typename Value>
constexpr int RESIDENT_BLOCKS = sizeof(Value) > 8 ? 4 : 9;

// An item is one row of one block. BLOCK is the block size, or 0 if that is only known at run time.
// A thread has COLUMNS columns of ITEMS items in flight.
template <int BLOCK>
struct Shape {
    static constexpr int SIZE = BLOCK, COLUMNS = BLOCK == 0 ? 4 : BLOCK < 8 ? BLOCK : 8;
    static constexpr int ITEMS = (8 + COLUMNS / 2) / COLUMNS;
};

// These tiles hold the parts of a split block row. Where no row is split, the two are equal.
struct TileRange {
    int32_t first, last;
};

struct alignas(16) Tile {
    int64_t first_block, first_row;
    uint16_t blocks;
    uint16_t rows;      // This many block rows end in the tile.
    int32_t first_tile; // The first of those began in that tile.
    TileRange open_row; // The open row is the one that goes on in the next tile.
};

struct MergePlan {
    int block, pitch; // A row of the blocks has `pitch` places for its products.
    int64_t count;
    cache_policy cache;
    int prefetch_distance;
    unsigned first_column, columns; // A launch of `halves` takes these block columns.
    TileCuts<2> cuts;
    Tile *tiles;
    SplitRows split_rows;

    // The rows' ends follow the products in shared memory, and may be twice as wide.
    __host__ __device__ int product_places() const {
        return (block * pitch + 1) / 2 * 2;
    }
};

__device__ void cut_tiles(int64_t number, Matrix pattern, MergePlan plan, int *most_rows) {
    Cut start = plan.cuts.start_of(pattern, number), end = plan.cuts.start_of(pattern, number + 1);
    Tile tile = {
        start.entry, start.row, uint16_t(end.entry - start.entry), uint16_t(end.row - start.row),
        int(number), {}};
    if (start.entry > pattern.offsets[start.row] && end.row > start.row)
        tile.first_tile = int(plan.cuts.first_tile(start.row, pattern.offsets[start.row]));
    if (end.entry > pattern.offsets[end.row])
        tile.open_row = {int(plan.cuts.first_tile(end.row, pattern.offsets[end.row])),
                         int(plan.cuts.last_tile(end.row, pattern.offsets[end.row + 1]))};
    plan.tiles[number] = tile;
    atomicMax(most_rows, tile.rows);
}

template <typename Value, typename Index, int BLOCK, bool SKIPS>
struct MergeWorker {
    using Sum = SumOf<Value>;
    static constexpr int COLUMNS = Shape<BLOCK>::COLUMNS, ITEMS = Shape<BLOCK>::ITEMS;

    const Operands<Value, Index> &a;
    const MergePlan &plan;
    const Output<Sum> &output;
    Sum *products;
    Tile tile = load_cached(plan.tiles + blockIdx.x);
    MatrixReader reader{plan.cache.cached_parts};
    unsigned block = BLOCK ? BLOCK : plan.block;
    Index *row_ends = reinterpret_cast<Index *>(products + plan.product_places());
    bool ends_split_row = tile.first_tile != int(blockIdx.x), has_open_row = tile.open_row.last > 0;

    __device__ void multiply_items(unsigned first_item, unsigned items) const {
        const Value *values[ITEMS], *x[ITEMS];
        bool is_taken[ITEMS];
        Sum sums[ITEMS] = {};
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            unsigned item = first_item + k * THREADS;
            std::make_unsigned_t<Index> column =
                reader(a.columns + tile.first_block + item / block, item < items);
            is_taken[k] = item < items && (!SKIPS || column - plan.first_column < plan.columns);
            x[k] = a.x + size_t(column) * block;
            values[k] = a.values + tile.first_block * (block * block) +
                        (item / block * (block * block) + item % block);
        }
#pragma unroll 1
        for (unsigned left = 0; left < block; left += COLUMNS) {
            Value entries[ITEMS][COLUMNS], factors[ITEMS][COLUMNS];
            auto exists = [&](int k, int column) {
                return is_taken[k] && (BLOCK || left + column < block);
            };
#pragma unroll
            for (int i = 0; i < ITEMS * COLUMNS; i++)
                entries[i / COLUMNS][i % COLUMNS] =
                    reader(values[i / COLUMNS] + (left + i % COLUMNS) * block,
                           exists(i / COLUMNS, i % COLUMNS));
#pragma unroll
            for (int i = 0; i < ITEMS * COLUMNS; i++)
                factors[i / COLUMNS][i % COLUMNS] = load_cached(x[i / COLUMNS] + left + i % COLUMNS,
                                                                exists(i / COLUMNS, i % COLUMNS));
#pragma unroll
            for (int i = 0; i < ITEMS * COLUMNS; i++)
                sums[i / COLUMNS] +=
                    product(entries[i / COLUMNS][i % COLUMNS], factors[i / COLUMNS][i % COLUMNS]);
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (unsigned item = first_item + k * THREADS; item < items)
                products[item % block * plan.pitch + item / block] = sums[k];
    }

    __device__ Sum sum_products(int first, int end, int lanes) const {
        Sum sum = {};
#pragma unroll 2
        for (int place = first + (threadIdx.x & (lanes - 1)); place < end; place += lanes)
            sum += products[place];
        return sum_over_lanes(sum, lanes);
    }

    // A row gets as many lanes as keep all threads busy. One that would still hold up its warp
    // waits, and then the whole warp takes it.
    __device__ void sum_rows() const {
        unsigned rows = (tile.rows + has_open_row) * block;
        int lane_bits = min(max(__clz(rows - 1) - __clz(THREADS - 1), 0), 5);
        bool is_leader = (threadIdx.x & ((1 << lane_bits) - 1)) == 0;
#pragma unroll 1
        for (unsigned top = (threadIdx.x - lane_id()) >> lane_bits; top < rows;
             top += THREADS >> lane_bits) {
            unsigned row = top + (lane_id() >> lane_bits), block_row = row / block;
            int first = row % block * plan.pitch, end = first;
            if (row < rows) {
                end += block_row < tile.rows ? int(row_ends[block_row] - Index(tile.first_block))
                                             : tile.blocks;
                first += block_row > 0 ? int(row_ends[block_row - 1] - Index(tile.first_block)) : 0;
            }
            bool is_long = end - first > LONGEST_LANE_SUM << lane_bits;
            Sum sum = sum_products(first, is_long ? 0 : end, 1 << lane_bits);
            for (unsigned lanes = __ballot_sync(ALL_LANES, is_long && is_leader); lanes;
                 lanes &= lanes - 1) {
                int lane = __ffs(lanes) - 1;
                Sum long_sum = sum_products(from_lane(first, lane), from_lane(end, lane), WARP);
                if (lane_id() == lane)
                    sum = long_sum;
            }
            if (!is_leader || row >= rows)
                continue;
            if (block_row == tile.rows || (block_row == 0 && ends_split_row))
                plan.split_rows.part<Sum>(blockIdx.x, block_row == tile.rows, block, row % block)
                    .put(sum);
            else
                output.store(tile.first_row * block + row, sum, plan.cache.streams_y);
        }
    }

    // The last tile of a split block row to finish adds up all parts, in a fixed order.
    __device__ void add_parts(int64_t block_row, TileRange range) const {
        int parts = range.last - range.first + 1;
        int teams = min(int(THREADS / block), min(plan.pitch, parts));
        int team = threadIdx.x / block, row = threadIdx.x % block;
        // A thread without a team starts beyond the last part.
        Sum sum = plan.split_rows.take < Sum,
            sizeof(Sum) <= 8
                ? 8
                : 4 > (range.first, range.last, team < teams ? team : parts, teams, block, row);
        if (team < teams)
            products[threadIdx.x] = sum;
        __syncthreads();
        if (team == 0) {
            for (int other = 1; other < teams; other++)
                sum += products[other * block + row];
            output.store(block_row * block + row, sum);
        }
    }

    __device__ void finish_split_rows() const {
        TileRange ended_row = {tile.first_tile, int(blockIdx.x)};
        TileRange range = threadIdx.x == 0 ? ended_row : tile.open_row;
        __syncthreads();
        bool is_last = threadIdx.x < 2 && range.last > range.first &&
                       plan.split_rows.arrive(range.first, range.last);
        if (__syncthreads_or(is_last && threadIdx.x == 0))
            add_parts(tile.first_row, ended_row);
        if (__syncthreads_or(is_last && threadIdx.x == 1))
            add_parts(tile.first_row + tile.rows, tile.open_row);
    }

    __device__ void run() const {
        if (threadIdx.x == 0 && blockIdx.x + plan.prefetch_distance < plan.count)
            prefetch_line(plan.tiles + blockIdx.x + plan.prefetch_distance);
        if (threadIdx.x == 0)
            reader.prefetch(a.columns + tile.first_block, tile.blocks * sizeof(Index));
#pragma unroll 1
        for (int row = threadIdx.x; row < tile.rows; row += THREADS)
            copy_async(row_ends + row, a.offsets + tile.first_row + row + 1, true);
#pragma unroll 1
        for (unsigned item = threadIdx.x; item < tile.blocks * block; item += ITEMS * THREADS)
            multiply_items(item, tile.blocks * block);
        finish_async_copies();
        __syncthreads();
        sum_rows();
        if (ends_split_row || has_open_row)
            finish_split_rows();
    }
};

template <typename Value, typename Index, int BLOCK, bool SKIPS>
__global__ void __launch_bounds__(THREADS, blocks_that_fit(THREADS, RESIDENT_BLOCKS<Value>))
    multiply_merged(Operands<Value, Index> a, MergePlan plan, Output<SumOf<Value>> output) {
    extern __shared__ uint4 shared[];
    auto *products = reinterpret_cast<SumOf<Value> *>(shared);
    MergeWorker<Value, Index, BLOCK, SKIPS>{a, plan, output, products}.run();
}

template <typename Function>
void with_shape(const spb_matrix &a, Function function) {
    with_block_shape<Shape, 2, 3, 4, 8, 16>(a, function);
}

struct MergeLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        bytes = int64_t(matrix_bytes(&a));
        plan.block = int(a.block);
        plan.cache = choose_cache_policy(&survey, bytes);
        plan.prefetch_distance = HEADERS_AHEAD_PER_SM * survey.gpu.multiprocessors;
        has_halves = survey.layout == LAYOUT_spmv_halves;
        int sum_size = int(type_size(type_of_result(a.type))), thread_items = 0;
        with_shape(a, [&](auto, auto, auto shape) {
            thread_items = max(shape.ITEMS, FEWEST_THREAD_BYTES / sum_size);
        });
        // A small matrix needs many tiles to fill the GPU, and a large one is faster with fewer.
        int capacity = (fits_cache(&survey, bytes) ? 1 : 2) * thread_items * THREADS / plan.block;
        plan.cuts.snap = min64(survey.longest_row, capacity / MERGE_SNAP_DIVISOR);
        plan.cuts.stride = capacity - plan.cuts.snap;
        Matrix pattern = pattern_of_blocks(a);
        plan.count = plan.cuts.count_tiles(pattern.rows, pattern.nnz);
        // The padding puts the rows of the blocks that a warp multiplies into different banks.
        int bank_row = BANK_ROW_BYTES / sum_size;
        plan.pitch = int(round_up(capacity, bank_row) + ceil_div(bank_row, a.block));

        int *most_rows;
        memory.reserve_zeroed(most_rows);
        memory.reserve(plan.tiles, plan.count);
        plan.split_rows.reserve(memory, plan.count, plan.block * sum_size);
        memory.allocate();
        for_each<cut_tiles>(plan.count, pattern, plan, most_rows);
        shared_bytes = plan.product_places() * sum_size + download(most_rows) * index_size(a.index);
    }

    void run(const spb_problem &problem) const override {
        if (has_halves)
            return run_halves(problem);
        with_shape(*problem.a, [&](auto value, auto index, auto shape) {
            using Value = decltype(value);
            using Index = decltype(index);
            enqueue(problem.stream, multiply_merged<Value, Index, decltype(shape)::SIZE, false>,
                    {plan.count, THREADS, shared_bytes}, problem, plan, problem);
        });
    }

    void run_halves(spb_problem problem) const {
        auto kernel = plan.block == 2   ? multiply_merged<double, int32_t, 2, true>
                      : plan.block == 3 ? multiply_merged<double, int32_t, 3, true>
                                        : multiply_merged<double, int32_t, 0, true>;
        MergePlan half = plan;
        half.columns = unsigned(ceil_div(problem.a->cols, 2 * plan.block));
        enqueue(problem.stream, kernel, {plan.count, THREADS, shared_bytes}, problem, half,
                problem);
        half.first_column = half.columns;
        problem.beta = {1, 0};
        enqueue(problem.stream, kernel, {plan.count, THREADS, shared_bytes}, problem, half,
                problem);
    }

    MergePlan plan = {};
    size_t shared_bytes = 0;
    bool has_halves = false;
};

Layout *create() {
    return new MergeLayout;
}

} // namespace spmv::merge
