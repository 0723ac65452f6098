// The `vector` layout, for small matrices. The simple kernel gives each row of CSR a warp, which
// loops over it (CSR-vector: Bell and Garland, 2009). Here a few lanes take a row and issue all of
// its loads at once, and a longer row gets a warp, a block or several in the same launch. A small
// matrix's time is one launch and a chain of dependent loads, and now no row adds much to it.
#include "kernels/cuda/spmv/split_rows.cuh"

namespace spmv::vector {

constexpr int THREADS = 256, WARPS = THREADS / WARP, RESIDENT_THREADS = 5 * THREADS;
constexpr int SHORT_BATCH = 4, LONG_BATCH = 8; // A lane loads this many entries at once.

struct alignas(16) LongRow {
    int32_t row, start, end;
    int32_t first_block; // A row that blocks share is listed once for each, from here on.
};

struct VectorPlan {
    int rows, lane_bits, longest_short_row;
    int block_rows, warp_rows, warp_blocks;
    LongRow *block_list, *warp_list;
    SplitRows split_rows;
};

__device__ int blocks_for(LongRow long_row) {
    int length = long_row.end - long_row.start;
    return length <= VECTOR_LONGEST_WHOLE_ROW ? 1 : (length - 1) / VECTOR_PART_ENTRIES + 1;
}

__device__ void list_long_rows(int64_t row, Matrix csr, VectorPlan plan, int2 *counts) {
    if (csr.row_length(row) <= plan.longest_short_row)
        return;
    LongRow long_row = {int(row), int(csr.offsets[row]), int(csr.offsets[row + 1]), 0};
    if (csr.row_length(row) <= WARP * LONG_BATCH) {
        plan.warp_list[atomicAdd(&counts->y, 1)] = long_row;
        return;
    }
    long_row.first_block = atomicAdd(&counts->x, blocks_for(long_row));
    for (int part = 0; part < blocks_for(long_row); part++)
        plan.block_list[long_row.first_block + part] = long_row;
}

// Sums up to BATCH entries: those at `first`, `first + stride` and so on.
template <int BATCH, typename Value, typename Index>
__device__ SumOf<Value> sum_batch(const Operands<Value, Index> &a, int first, int stride, int end) {
    Value values[BATCH], x[BATCH];
    Index columns[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
        bool exists = first + k * stride < end;
        columns[k] = load_cached(a.columns + first + k * stride, exists);
        values[k] = load_cached(a.values + first + k * stride, exists);
    }
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        x[k] = load_cached(a.x + columns[k], first + k * stride < end);
    SumOf<Value> sum = {};
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        sum += product(values[k], x[k]);
    return sum;
}

template <typename Value, typename Index>
__device__ void multiply_by_block(const Operands<Value, Index> &a, const VectorPlan &plan,
                                  const Output<SumOf<Value>> &output) {
    __shared__ SumOf<Value> warp_sums[WARPS];
    LongRow long_row = load_cached(plan.block_list + blockIdx.x);
    int blocks = blocks_for(long_row), stride = blocks * THREADS;
    SumOf<Value> sum = {};
    for (int first = long_row.start + (blockIdx.x - long_row.first_block) * THREADS + threadIdx.x;
         first < long_row.end; first += stride * LONG_BATCH)
        sum += sum_batch<LONG_BATCH>(a, first, stride, long_row.end);
    sum = sum_over_lanes(sum);
    if (lane_id() == 0)
        warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    for (int warp = 1; warp < WARPS; warp++)
        sum += warp_sums[warp];
    if ((blocks == 1 || plan.split_rows.add(blockIdx.x, long_row.first_block,
                                            long_row.first_block + blocks - 1, &sum)) &&
        threadIdx.x == 0)
        output.store(long_row.row, sum);
}

template <typename Value, typename Index, int BATCH>
__global__ void __launch_bounds__(THREADS)
    multiply_rows(Operands<Value, Index> a, VectorPlan plan, Output<SumOf<Value>> output) {
    int block = blockIdx.x - plan.block_rows - plan.warp_blocks;
    if (block >= 0) {
        int lanes = 1 << plan.lane_bits, lane = threadIdx.x & (lanes - 1);
        int row = block * (THREADS >> plan.lane_bits) + (threadIdx.x >> plan.lane_bits);
        int start = int(load_cached(a.offsets + min(row, plan.rows)));
        int end = int(load_cached(a.offsets + min(row + 1, plan.rows)));
        bool is_short = end - start <= plan.longest_short_row;
        auto sum =
            sum_over_lanes(sum_batch<BATCH>(a, start + lane, lanes, is_short ? end : 0), lanes);
        if (lane == 0 && is_short && row < plan.rows)
            output.store(row, sum);
    } else if (int(blockIdx.x) < plan.block_rows) {
        multiply_by_block(a, plan, output);
    } else if (int warp = (blockIdx.x - plan.block_rows) * WARPS + threadIdx.x / WARP;
               warp < plan.warp_rows) {
        LongRow long_row = load_cached(plan.warp_list + warp);
        auto sum = sum_over_lanes(
            sum_batch<LONG_BATCH>(a, long_row.start + lane_id(), WARP, long_row.end));
        if (lane_id() == 0)
            output.store(long_row.row, sum);
    }
}

struct VectorLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        plan.rows = int(a.rows);
        int64_t usual_length = min64(survey.longest_row, ceil_div(3 * a.nnz, 2 * a.rows));
        spread_rows(usual_length, SHORT_BATCH);
        if (a.rows << plan.lane_bits > survey.gpu.multiprocessors * RESIDENT_THREADS)
            spread_rows(usual_length, LONG_BATCH);

        int2 *counts;
        int64_t most_block_rows = a.nnz / (WARP * LONG_BATCH);
        memory.reserve_zeroed(counts);
        memory.reserve(plan.block_list, most_block_rows);
        if (survey.longest_row > VECTOR_LONGEST_WHOLE_ROW)
            plan.split_rows.reserve(memory, most_block_rows, type_size(type_of_result(a.type)));
        plan.warp_list = memory.allocate<LongRow>(a.nnz / plan.longest_short_row);
        for_each<list_long_rows>(a.rows, a, plan, counts);
        int2 long_rows = download(counts);
        plan.block_rows = long_rows.x;
        plan.warp_rows = long_rows.y;
        plan.warp_blocks = int(ceil_div(plan.warp_rows, WARPS));
        bytes = int64_t(matrix_bytes(&a)) + (plan.block_rows + plan.warp_rows) * sizeof(LongRow);
    }

    void run(const spb_problem &problem) const override {
        int64_t blocks =
            plan.block_rows + plan.warp_blocks + ceil_div(plan.rows, THREADS >> plan.lane_bits);
        with_types(*problem.a, [&](auto value, auto index) {
            using Value = decltype(value);
            using Index = decltype(index);
            enqueue(problem.stream,
                    batch == SHORT_BATCH ? multiply_rows<Value, Index, SHORT_BATCH>
                                         : multiply_rows<Value, Index, LONG_BATCH>,
                    {blocks, THREADS}, problem, plan, problem);
        });
    }

    void spread_rows(int64_t length, int entries_per_lane) {
        batch = entries_per_lane;
        plan.lane_bits = bits_below(min64(ceil_div(length, batch), WARP));
        plan.longest_short_row = batch << plan.lane_bits;
    }

    VectorPlan plan = {};
    int batch = 0;
};

Layout *create() {
    return new VectorLayout;
}

} // namespace spmv::vector
