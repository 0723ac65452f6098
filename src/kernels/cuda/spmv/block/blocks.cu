// The `blocks` layout, for matrices made of full blocks, as several unknowns at each node of a mesh
// give. The simple kernel reads a column for every entry. Here a whole block has one, as in PETSc's
// BAIJ, but no zero is added. A slice is 32 block rows with a lane for each, and step k holds the
// k-th block of every row that has one. The lanes' values lie side by side, so loads stay whole
// sectors at sizes such as 3 and 5, where BSR's do not. A warp takes one column of the blocks.
#include "kernels/cuda/layout/layout.cuh"

namespace spmv::blocks {

constexpr int SLICES_AHEAD_PER_SM = 8, LOADS = 10, WARPS_RESIDENT = 32;

struct BlocksPlan {
    int block, block_rows;
    int32_t *offsets; // These are the block rows' offsets into the blocks, as in BSR.
    int32_t *columns; // These are the blocks' first columns, step by step.
    void *values; // A step has its blocks' first values, then their second, in column-major order.
    cache_policy cache;
    int prefetch_distance;
    bool prefetches;
};

// A step says where its blocks start, how many it has, and which of them is this lane's.
struct Step {
    unsigned first, count, rank;
    bool has_block;

    __device__ Step next(bool lane_has_block) const {
        unsigned lanes = __ballot_sync(ALL_LANES, lane_has_block);
        return {first + count, unsigned(__popc(lanes)), unsigned(__popc(lanes & lanes_below())),
                lane_has_block};
    }
};

// Counts the blocks of a block row, or returns -1 if its rows differ in length.
__device__ int count_blocks(const Matrix &csr, int block, int64_t top) {
    int64_t blocks = csr.row_length(top) / block;
    for (int i = 0; i < block; i++)
        if (csr.row_length(top + i) != blocks * block)
            return -1;
    return int(blocks);
}

__global__ void store_slices(Matrix csr, BlocksPlan plan, int *has_gap) {
    int block = plan.block, area = block * block, j = threadIdx.y;
    int block_row = blockIdx.x * WARP + lane_id();
    int64_t top = int64_t(block_row) * block;
    int blocks = block_row < plan.block_rows ? count_blocks(csr, block, top) : 0;
    if (j == 0 && block_row < plan.block_rows)
        plan.offsets[block_row + 1] = int(csr.offsets[top + block] / area);
    bool is_full = blocks >= 0;

    Values values = {plan.values, csr.values.size};
    Step step = {unsigned(csr.offsets[int64_t(blockIdx.x) * WARP * block] / area), 0, 0, false};
    for (int k = 0; (step = step.next(k < blocks)).count > 0; k++) {
        if (!step.has_block)
            continue;
        int first_column = int(csr.col_index[csr.offsets[top] + k * block]);
        if (j == 0)
            plan.columns[step.first + step.rank] = first_column;
        for (int i = 0; i < block; i++) {
            int64_t entry = csr.offsets[top + i] + k * block + j;
            is_full = is_full && csr.col_index[entry] == first_column + j;
            values.copy(int64_t(step.first) * area + (j * block + i) * step.count + step.rank,
                        csr.values, entry);
        }
    }
    if (!is_full)
        *has_gap = 1;
}

// Loads of x wait for the offsets and then the columns, so an earlier block fetches both.
__device__ void prefetch_later_indices(const BlocksPlan &plan, MatrixReader reader) {
    int64_t block_row = (blockIdx.x + plan.prefetch_distance) * int64_t(WARP);
    if (block_row + plan.prefetch_distance * WARP > plan.block_rows)
        return;
    prefetch_line(plan.offsets + block_row + plan.prefetch_distance * WARP);
    int first = plan.offsets[block_row];
    reader.prefetch(plan.columns + first,
                    (plan.offsets[block_row + WARP] - first) * sizeof(int32_t));
}

template <typename Value, int BLOCK>
__device__ void sum_column(const BlocksPlan &plan, MatrixReader reader, const Value *x,
                           SumOf<Value> (&sums)[BLOCK]) {
    // This many steps are in flight together.
    constexpr int BATCH = (sizeof(Value) > 4 ? LOADS : LOADS + 6) / BLOCK;
    int block_row = blockIdx.x * WARP + lane_id();
    int first = load_cached(plan.offsets + min(block_row, plan.block_rows));
    int blocks = load_cached(plan.offsets + min(block_row + 1, plan.block_rows)) - first;
    Step step = {unsigned(__shfl_sync(ALL_LANES, first, 0)), 0, 0, false};
#pragma unroll 1
    for (; __any_sync(ALL_LANES, blocks > 0); blocks -= BATCH) {
        Value entries[BATCH][BLOCK], factors[BATCH];
        unsigned columns[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            step = step.next(k < blocks);
            columns[k] = load_cached(plan.columns + (step.first + step.rank), step.has_block);
            const Value *values = static_cast<const Value *>(plan.values) +
                                  size_t(step.first) * (BLOCK * BLOCK) +
                                  (threadIdx.y * BLOCK * step.count + step.rank);
#pragma unroll
            for (int i = 0; i < BLOCK; i++)
                entries[k][i] = reader(values + i * step.count, step.has_block);
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            factors[k] = load_cached(x + (columns[k] + threadIdx.y), k < blocks);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
#pragma unroll
            for (int i = 0; i < BLOCK; i++)
                sums[i] += product(entries[k][i], factors[k]);
    }
}

template <typename Value, int BLOCK>
__global__ void
__launch_bounds__(WARP *BLOCK,
                  blocks_that_fit(WARP *BLOCK, (sizeof(Value) > 8 ? 16 : WARPS_RESIDENT) / BLOCK))
    multiply_slices(BlocksPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Sum = SumOf<Value>;
    __shared__ Sum parts[BLOCK][BLOCK][WARP + 1];
    MatrixReader reader(plan.cache.cached_parts);
    unsigned thread = threadIdx.y * WARP + threadIdx.x;
    if (plan.prefetches && thread == 0)
        prefetch_later_indices(plan, reader);
    Sum sums[BLOCK] = {};
    sum_column(plan, reader, x, sums);
#pragma unroll
    for (int i = 0; i < BLOCK; i++)
        parts[threadIdx.y][i][threadIdx.x] = sums[i];
    __syncthreads();

    Sum sum = {};
#pragma unroll
    for (int j = 0; j < BLOCK; j++)
        sum += parts[j][thread % BLOCK][thread / BLOCK];
    if (int(blockIdx.x * WARP + thread / BLOCK) < plan.block_rows)
        output.store(int64_t(blockIdx.x) * (WARP * BLOCK) + thread, sum);
}

template <typename Value, int BLOCK = LARGEST_FULL_BLOCK>
auto kernel_for(int block) {
    if constexpr (BLOCK > SMALLEST_FULL_BLOCK)
        if (block < BLOCK)
            return kernel_for<Value, BLOCK - 1>(block);
    return multiply_slices<Value, BLOCK>;
}

struct BlocksLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        plan.block = survey.block;
        plan.block_rows = int(a.rows / plan.block);
        int64_t blocks = a.nnz / (plan.block * plan.block);
        int *has_gap;
        memory.reserve_zeroed(has_gap);
        memory.reserve_zeroed(plan.offsets, plan.block_rows + 1);
        memory.reserve(plan.columns, blocks);
        memory.reserve(plan.values, a.nnz, type_size(a.type));
        memory.allocate();
        enqueue(nullptr, store_slices, grid(), a, plan, has_gap);
        if (download(has_gap))
            decline("not all of its blocks are full");
        value_copy = {plan.values, a.nnz * int64_t(type_size(a.type))};
        bytes = (plan.block_rows + 1 + blocks) * sizeof(int32_t) + a.nnz * type_size(a.type);
        plan.cache = choose_cache_policy(&survey, bytes);
        plan.prefetch_distance = SLICES_AHEAD_PER_SM * survey.gpu.multiprocessors;
        plan.prefetches = !fits_cache(&survey, bytes);
    }

    void run(const spb_problem &problem) const override {
        with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            enqueue(problem.stream, kernel_for<Value>(plan.block), grid(), plan, problem.x,
                    problem);
        });
    }

    Grid grid() const {
        return {ceil_div(plan.block_rows, WARP), dim3(WARP, plan.block)};
    }

    BlocksPlan plan = {};
};

Layout *create() {
    return new BlocksLayout;
}

} // namespace spmv::blocks
