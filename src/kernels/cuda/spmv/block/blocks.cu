// For matrices made of full blocks, as several unknowns at each node of a mesh give: one index for
// a whole block, and no zero added. A slice is 32 block rows, a lane for each, and step k holds the
// k-th block of every row that has one. The lanes' values lie side by side, so loads stay whole
// sectors at sizes such as 3 and 5, where BSR's do not. A warp takes one column of the blocks.
#include "device/runtime/untyped.cuh"
#include "kernels/cuda/spmv/layout.cuh"

namespace {

constexpr int SLICES_AHEAD_PER_SM = 8, LOADS = 10, WARPS_RESIDENT = 32;

struct BlocksPlan {
    int block, block_rows;
    int32_t *offsets; // as in BSR
    int32_t *columns; // the first of each block, step by step
    void *values;     // of a step: the blocks' first values, then their second, column-major
    cache_policy cache;
    int ahead; // how far the prefetches run ahead
    bool prefetches;
};

// Where a step's blocks start, how many it has, and which of them is this lane's.
struct Step {
    unsigned first, count, own;
    bool has;

    __device__ Step next(bool lane_has) const {
        unsigned lanes = __ballot_sync(ALL_LANES, lane_has);
        return {first + count, unsigned(__popc(lanes)), unsigned(__popc(lanes & lanes_below())),
                lane_has};
    }
};

// The blocks of a block row, or -1 if its rows do not all have that many.
__device__ int count_blocks(const Matrix &csr, int block, int64_t top) {
    int64_t blocks = csr.row_length(top) / block;
    for (int i = 0; i < block; i++)
        if (csr.row_length(top + i) != blocks * block)
            return -1;
    return int(blocks);
}

__global__ void store_slices(Matrix csr, BlocksPlan plan, int *refuted) {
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
        if (!step.has)
            continue;
        int left = int(csr.col_index[csr.offsets[top] + k * block]);
        if (j == 0)
            plan.columns[step.first + step.own] = left;
        for (int i = 0; i < block; i++) {
            int64_t entry = csr.offsets[top + i] + k * block + j;
            is_full = is_full && csr.col_index[entry] == left + j;
            values.copy(int64_t(step.first) * area + (j * block + i) * step.count + step.own,
                        csr.values, entry);
        }
    }
    if (!is_full)
        *refuted = 1;
}

// Loads of x wait for the offsets and then the columns, so an earlier block fetches both.
__device__ void prefetch_later_indices(const BlocksPlan &plan, MatrixReader read) {
    int64_t block_row = (blockIdx.x + plan.ahead) * int64_t(WARP);
    if (block_row + plan.ahead * WARP > plan.block_rows)
        return;
    prefetch_line(plan.offsets + block_row + plan.ahead * WARP);
    int first = plan.offsets[block_row];
    read.prefetch(plan.columns + first, (plan.offsets[block_row + WARP] - first) * sizeof(int32_t));
}

template <typename Value, int BLOCK>
__device__ void sum_column(const BlocksPlan &plan, MatrixReader read, const Value *x,
                           SumOf<Value> (&sums)[BLOCK]) {
    constexpr int BATCH =
        (sizeof(Value) > 4 ? LOADS : LOADS + 6) / BLOCK; // steps in flight together
    int block_row = blockIdx.x * WARP + lane_id();
    int first = load_cached(plan.offsets + min(block_row, plan.block_rows));
    int blocks = load_cached(plan.offsets + min(block_row + 1, plan.block_rows)) - first;
    Step step = {unsigned(__shfl_sync(ALL_LANES, first, 0)), 0, 0, false};
#pragma unroll 1
    for (; __any_sync(ALL_LANES, blocks > 0); blocks -= BATCH) {
        Value own[BATCH][BLOCK], factors[BATCH];
        unsigned columns[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            step = step.next(k < blocks);
            columns[k] = load_cached(plan.columns + (step.first + step.own), step.has);
            const Value *values = static_cast<const Value *>(plan.values) +
                                  size_t(step.first) * (BLOCK * BLOCK) +
                                  (threadIdx.y * BLOCK * step.count + step.own);
#pragma unroll
            for (int i = 0; i < BLOCK; i++)
                own[k][i] = read(values + i * step.count, step.has);
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            factors[k] = load_cached(x + (columns[k] + threadIdx.y), k < blocks);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
#pragma unroll
            for (int i = 0; i < BLOCK; i++)
                sums[i] += product(own[k][i], factors[k]);
    }
}

template <typename Value, int BLOCK>
__global__ void
__launch_bounds__(WARP *BLOCK,
                  blocks_that_fit(WARP *BLOCK, (sizeof(Value) > 8 ? 16 : WARPS_RESIDENT) / BLOCK))
    multiply_slices(BlocksPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Sum = SumOf<Value>;
    __shared__ Sum parts[BLOCK][BLOCK][WARP + 1];
    MatrixReader read(plan.cache.cached_parts);
    unsigned thread = threadIdx.y * WARP + threadIdx.x;
    if (plan.prefetches && thread == 0)
        prefetch_later_indices(plan, read);
    Sum sums[BLOCK] = {};
    sum_column(plan, read, x, sums);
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

class BlocksLayout : public Layout {
  public:
    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        plan.block = found.block;
        plan.block_rows = int(a.rows / plan.block);
        int64_t blocks = a.nnz / (plan.block * plan.block);
        int *refuted, is_refuted;
        memory.reserve(refuted, 1);
        memory.reserve(plan.offsets, plan.block_rows + 1);
        memory.reserve(plan.columns, blocks);
        memory.reserve(plan.values, a.nnz, type_size(a.type));
        RETURN_IF_FAILED(memory.alloc(error));
        RETURN_IF_FAILED(gpu_fill(refuted, 0, sizeof *refuted, error));
        RETURN_IF_FAILED(gpu_fill(plan.offsets, 0, sizeof *plan.offsets, error));
        RETURN_IF_FAILED(launch(store_slices, grid(), nullptr, error, a, plan, refuted));
        RETURN_IF_FAILED(gpu_copy(&is_refuted, refuted, sizeof is_refuted, error));
        if (is_refuted)
            return FAIL(error, SPB_UNSUPPORTED, "not all blocks of size %d are full", plan.block);
        stored = {plan.values, a.nnz * int64_t(type_size(a.type))};
        bytes = (plan.block_rows + 1 + blocks) * sizeof(int32_t) + a.nnz * type_size(a.type);
        plan.cache = choose_cache_policy(&found, bytes);
        plan.ahead = SLICES_AHEAD_PER_SM * found.gpu.multiprocessors;
        plan.prefetches = !fits_cache(&found, bytes);
        return SPB_OK;
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        return with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            return launch(kernel_for<Value>(plan.block), grid(), problem.stream, error, plan,
                          static_cast<const Value *>(problem.x), Output<SumOf<Value>>(problem));
        });
    }

  private:
    Grid grid() const {
        return {ceil_div(plan.block_rows, WARP), dim3(WARP, plan.block)};
    }

    Arena memory;
    BlocksPlan plan = {};
};

} // namespace

Layout *new_blocks_layout() {
    return new BlocksLayout;
}
