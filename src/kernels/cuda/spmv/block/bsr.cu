// The `teams` layout, on BSR with column-major blocks (PETSc's BAIJ). The simple kernel gives each
// row a thread, whose loads lie a block's height apart. Here a team of threads lies over a whole
// block, with threadIdx.x down its rows and threadIdx.y across its columns, so that loads are
// consecutive. The team walks along the block row with a batch of blocks in flight. A thread keeps
// its place in the block, which leaves no division in the loop. Uneven rows go to `merge`.
#include "kernels/cuda/spmv/block/shapes.cuh"

namespace spmv::bsr {

constexpr int USUAL_THREADS = 128, MOST_THREADS = 256, MOST_TEAMS = 64;
constexpr int BLOCKS_PER_THREAD = 32, THREAD_BLOCKS_AHEAD_PER_SM = 4;

struct BsrPlan {
    int block, strips; // A block row higher than a warp is cut into strips, with a team for each.
    int column_threads, blocks_at_once;
    int64_t teams;
    cache_policy cache;
    int prefetch_distance;
    bool prefetches;
};

// BLOCK is the block size, or 0 if that is only known at run time. A thread takes COLUMNS columns
// of a block, and has BATCH blocks in flight.
template <int BLOCK>
struct Shape {
    static constexpr int SIZE = BLOCK;
    static constexpr int COLUMNS = BLOCK == 8 ? 4 : BLOCK == 6 ? 2 : 1;
    static constexpr int BATCH = COLUMNS > 1 || BLOCK == 3 ? 8 / COLUMNS : 7;
};

template <typename Value, typename Index, int BLOCK>
struct BsrWorker {
    using Sum = SumOf<Value>;
    static constexpr int COLUMNS = Shape<BLOCK>::COLUMNS, BATCH = Shape<BLOCK>::BATCH;

    struct Strip {
        int64_t row;
        Index first_block, blocks;
        int row_in_block;
        bool exists; // The strip has a row for this thread.
    };

    const Operands<Value, Index> &a;
    const BsrPlan &plan;
    const Output<Sum> &output;
    Sum *shared;
    MatrixReader reader{plan.cache.cached_parts};
    unsigned block = BLOCK ? BLOCK : plan.block,
             column_threads = BLOCK ? BLOCK / COLUMNS : plan.column_threads;

    __device__ Strip own_strip() const {
        int64_t team = int64_t(blockIdx.x) * blockDim.z + threadIdx.z;
        if (team >= plan.teams)
            return {};
        int64_t block_row = BLOCK ? team : team / plan.strips;
        int row_in_block = threadIdx.x + (BLOCK ? 0 : int(team % plan.strips) * WARP);
        Index first = load_cached(a.offsets + block_row);
        return {block_row * block + row_in_block, first,
                load_cached(a.offsets + block_row + 1) - first, min(row_in_block, int(block) - 1),
                row_in_block < int(block)};
    }

    // Sums COLUMNS columns, from `column` on, of the blocks `first`, `first + stride` and so on.
    __device__ Sum sum_columns(const Strip &strip, unsigned column, int first, int stride) const {
        const Index *block_columns = a.columns + strip.first_block + first;
        const Value *values = a.values + (size_t(strip.first_block) + first) * (block * block) +
                              (column * block + strip.row_in_block);
        Sum sum = {};
#pragma unroll 1
        for (Index blocks_left = strip.blocks - first; blocks_left > 0;
             blocks_left -= BATCH * stride) {
            Value entries[BATCH * COLUMNS], x[BATCH * COLUMNS];
            std::make_unsigned_t<Index> columns[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                columns[k] = load_cached(block_columns + k * stride, k * stride < blocks_left);
#pragma unroll
            for (int i = 0; i < BATCH * COLUMNS; i++) {
                int step = i / COLUMNS * stride;
                entries[i] = reader(values + size_t(step) * (block * block) + i % COLUMNS * block,
                                    step < blocks_left);
            }
#pragma unroll
            for (int i = 0; i < BATCH * COLUMNS; i++)
                x[i] =
                    load_cached(a.x + column + size_t(columns[i / COLUMNS]) * block + i % COLUMNS,
                                i / COLUMNS * stride < blocks_left);
#pragma unroll
            for (int i = 0; i < BATCH * COLUMNS; i++)
                sum += product(entries[i], x[i]);
            block_columns += BATCH * stride;
            values += size_t(BATCH * stride) * (block * block);
        }
        return sum;
    }

    __device__ Sum sum_blocks(const Strip &strip, int first, int stride) const {
        if (BLOCK)
            return sum_columns(strip, threadIdx.y % column_threads * COLUMNS, first, stride);
        Sum sum = {};
#pragma unroll 1
        for (unsigned column = threadIdx.y % column_threads; column < block;
             column += column_threads)
            sum += sum_columns(strip, column, first, stride);
        return sum;
    }

    // Loads of x wait for the offsets and then the columns, so an earlier block fetches both.
    __device__ void prefetch_later_indices() const {
        int64_t distance = int64_t(plan.prefetch_distance) * blockDim.z;
        int64_t team = int64_t(blockIdx.x) * blockDim.z + distance;
        if (team + distance > plan.teams)
            return;
        prefetch_line(a.offsets + team + distance);
        Index first = a.offsets[team], count = a.offsets[team + blockDim.z] - first;
        reader.prefetch(a.columns + first, unsigned(min(count, Index(4096))) * sizeof(Index));
    }

    __device__ void run() const {
        Sum *thread_sum =
            shared + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        if (BLOCK % 2 == 1 && plan.prefetches && thread_sum == shared + WARP)
            prefetch_later_indices();
        Strip strip = own_strip();
        // A constant stride makes the addresses free.
        Sum sum = plan.blocks_at_once == 1
                      ? sum_blocks(strip, 0, 1)
                      : sum_blocks(strip, threadIdx.y / column_threads, plan.blocks_at_once);
        *thread_sum = sum;
        __syncthreads();
        if (threadIdx.y > 0 || !strip.exists)
            return;
        for (unsigned part = 1; part < blockDim.y; part++)
            sum += thread_sum[part * blockDim.x];
        output.store(strip.row, sum);
    }
};

// A multiprocessor gets as many blocks as leave registers for all the loads in flight.
template <typename Value, int BLOCK>
__host__ __device__ constexpr int resident_blocks() {
    constexpr int bytes = sizeof(Value) * Shape<BLOCK>::COLUMNS * Shape<BLOCK>::BATCH;
    return BLOCK == 0 ? (bytes > 64 ? 2 : 3) : bytes <= 40 ? 6 : bytes <= 56 ? 5 : 4;
}

template <typename Value, typename Index, int BLOCK>
__global__ void __launch_bounds__(MOST_THREADS,
                                  blocks_that_fit(MOST_THREADS, (resident_blocks<Value, BLOCK>())))
    multiply_blocks(Operands<Value, Index> a, BsrPlan plan, Output<SumOf<Value>> output) {
    __shared__ SumOf<Value> shared[MOST_THREADS];
    BsrWorker<Value, Index, BLOCK>{a, plan, output, shared}.run();
}

template <typename Function>
void with_shape(const spb_matrix &a, Function function) {
    with_block_shape<Shape, 2, 3, 4, 5, 6, 7, 8, 16>(a, function);
}

struct BsrLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        bytes = int64_t(matrix_bytes(&a));
        plan.block = int(a.block);
        plan.strips = int(ceil_div(a.block, WARP));
        plan.teams = ceil_div(a.rows, a.block) * plan.strips;
        plan.cache = choose_cache_policy(&survey, bytes);
        if (vectors_overflow_cache(&survey))
            plan.cache.cached_parts = CACHE_PARTS;
        plan.prefetch_distance = THREAD_BLOCKS_AHEAD_PER_SM * survey.gpu.multiprocessors;
        plan.prefetches = !fits_cache(&survey, bytes);
        with_shape(
            a, [&](auto, auto, auto shape) { shape_teams(a, survey, shape.COLUMNS, shape.BATCH); });
    }

    void run(const spb_problem &problem) const override {
        with_shape(*problem.a, [&](auto value, auto index, auto shape) {
            using Value = decltype(value);
            using Index = decltype(index);
            enqueue(problem.stream, multiply_blocks<Value, Index, decltype(shape)::SIZE>,
                    {ceil_div(plan.teams, threads.z), threads}, problem, plan, problem);
        });
    }

    // Few threads with much to do are fastest, as long as they fill the GPU.
    void shape_teams(const spb_matrix &a, const matrix_survey &survey, int columns, int batch) {
        threads.x = unsigned(min64(a.block, WARP));
        plan.column_threads = int(min64(a.block / columns, MOST_THREADS / threads.x));
        int64_t block_threads = threads.x * plan.column_threads,
                most_threads = max64(USUAL_THREADS, block_threads);
        int64_t mean_blocks = ceil_div(a.stored / a.block / a.block, ceil_div(a.rows, a.block));
        int64_t blocks_to_fill_gpu =
            survey.gpu.multiprocessors * int64_t(1024) / (plan.teams * block_threads);
        int64_t blocks_at_once = max64(ceil_div(mean_blocks, BLOCKS_PER_THREAD),
                                       min64(blocks_to_fill_gpu, ceil_div(mean_blocks, batch)));
        plan.blocks_at_once = int(min64(blocks_at_once, most_threads / block_threads));
        threads.y = plan.column_threads * plan.blocks_at_once;
        threads.z =
            unsigned(min64(most_threads / (block_threads * plan.blocks_at_once), MOST_TEAMS));
    }

    BsrPlan plan = {};
    dim3 threads;
};

Layout *create() {
    return new BsrLayout;
}

} // namespace spmv::bsr
