// The `segment` layout, for long rows over few columns in CSR's own arrays. The simple kernel reads
// each x through the L2, a sector for a value. Here a multiprocessor takes a range of rows, and
// copies one stripe of x after another to shared memory, where scattered reads are cheap (as in
// "Explicit caching HYB", arXiv:2204.06666). A warp sums a subrow, which is up to 512 entries of a
// segment, and at the end each row adds up its subrows in order.
#include "kernels/cuda/spmv/stripe/stripes.cuh"

namespace spmv::segment {

constexpr int THREADS = 1024, WARPS = THREADS / WARP, SUBROW_ENTRIES = 512;

struct alignas(8) Subrow {
    int32_t first, entries;
};

struct SegmentPlan : ColumnStripes {
    int blocks;
    cache_policy cache;
    int32_t *first_rows;    // These are each block's offsets into the rows.
    int64_t *first_subrows; // These are each segment's offsets into the subrows.
    Subrow *subrows;
    void *subrow_sums;
};

__device__ void count_subrows(int64_t segment, Matrix csr, SegmentPlan plan) {
    plan.first_subrows[segment] =
        (plan.find_segment(csr, segment).entries + SUBROW_ENTRIES - 1) / SUBROW_ENTRIES;
}

__device__ void store_subrows(int64_t number, Matrix csr, SegmentPlan plan) {
    Segment rest = plan.find_segment(csr, number);
    for (Subrow *subrow = plan.subrows + plan.first_subrows[number]; rest.entries > 0; subrow++) {
        *subrow = {int(rest.first_entry), min(int(rest.entries), SUBROW_ENTRIES)};
        rest = {rest.first_entry + subrow->entries, rest.entries - subrow->entries};
    }
}

__device__ void divide_rows(int64_t block, Matrix csr, SegmentPlan plan) {
    plan.first_rows[block] = int(first_where(0, csr.rows, [&](int64_t row) {
        return csr.offsets[row] + row >= (csr.nnz + csr.rows) * block / plan.blocks;
    }));
}

template <typename Value>
struct SegmentWorker {
    using Sum = SumOf<Value>;
    static constexpr int BATCH = sizeof(Value) > 4 ? 64 / sizeof(Value) : 16;

    const Operands<Value, int32_t> &a;
    const SegmentPlan &plan;
    const Value *stripe_x;
    Sum *subrow_sums = static_cast<Sum *>(plan.subrow_sums);

    // A prefetch keeps the memory busy while x is copied.
    __device__ void prefetch_subrow(int number) const {
        Subrow subrow = load_cached(plan.subrows + number);
        MatrixReader reader(plan.cache.cached_parts, number);
        reader.prefetch(a.columns + subrow.first, subrow.entries * sizeof(int32_t));
        reader.prefetch(a.values + subrow.first, subrow.entries * sizeof(Value));
    }

    __device__ Sum sum_subrow(MatrixReader reader, Subrow subrow, int first_column) const {
        Sum sum = {};
#pragma unroll 1
        for (int offset = lane_id(); offset < subrow.entries; offset += BATCH * WARP) {
            Value values[BATCH];
            int columns[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                bool exists = k * WARP < subrow.entries - offset;
                columns[k] = reader(a.columns + (subrow.first + offset) + k * WARP, exists);
                values[k] = reader(a.values + (subrow.first + offset) + k * WARP, exists);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (k * WARP < subrow.entries - offset)
                    sum += product(values[k], stripe_x[columns[k] - first_column]);
        }
        return sum_over_lanes(sum);
    }

    // Warps take subrows as they become free, since subrows differ in length.
    __device__ void sum_subrows(int number, int end, int *free_subrow, int first_column) const {
        Subrow subrow = load_cached(plan.subrows + number, number < end);
        while (number < end) {
            int next_number =
                __shfl_sync(ALL_LANES, lane_id() == 0 ? atomicAdd(free_subrow, 1) : 0, 0);
            Subrow next_subrow = load_cached(plan.subrows + next_number, next_number < end);
            Sum sum =
                sum_subrow(MatrixReader(plan.cache.cached_parts, number), subrow, first_column);
            if (lane_id() == 0)
                subrow_sums[number] = sum;
            number = next_number;
            subrow = next_subrow;
        }
    }

    __device__ Sum sum_row(int row) const {
        Sum sum = {};
        for (int stripe = 0; stripe < plan.stripes; stripe++) {
            const int64_t *first = plan.first_subrows + int64_t(stripe) * plan.rows + row;
            for (int number = int(first[0]), end = int(first[1]); number < end; number++)
                sum += subrow_sums[number];
        }
        return sum;
    }
};

template <typename Value>
__global__ void __launch_bounds__(THREADS)
    multiply_segments(Operands<Value, int32_t> a, SegmentPlan plan, Output<SumOf<Value>> output) {
    extern __shared__ uint4 shared_memory[];
    __shared__ int free_subrow;
    auto *stripe_x = reinterpret_cast<Value *>(shared_memory);
    SegmentWorker<Value> worker = {a, plan, stripe_x};
    int first_row = plan.first_rows[blockIdx.x], end_row = plan.first_rows[blockIdx.x + 1];
    for (int stripe = 0; stripe < plan.stripes; stripe++) {
        const int64_t *first_subrows = plan.first_subrows + int64_t(stripe) * plan.rows;
        int first = int(first_subrows[first_row]), end = int(first_subrows[end_row]);
        int warp_subrow = first + threadIdx.x / WARP, first_column = stripe * plan.width;
        if (lane_id() == 0 && warp_subrow < end)
            worker.prefetch_subrow(warp_subrow);
        __syncthreads();
        copy_to_shared(stripe_x, a.x + first_column, min(plan.width, plan.cols - first_column));
        if (threadIdx.x == 0)
            free_subrow = first + WARPS;
        __syncthreads();
        worker.sum_subrows(warp_subrow, end, &free_subrow, first_column);
    }
    __syncthreads();
    for (int row = first_row + threadIdx.x; row < end_row; row += THREADS)
        output.store(row, worker.sum_row(row));
}

struct SegmentLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        int64_t segments = plan.cut(survey);
        plan.blocks = survey.gpu.multiprocessors;
        int64_t most_subrows = min64(segments, a.nnz) + a.nnz / SUBROW_ENTRIES;
        memory.reserve(plan.first_rows, plan.blocks + 1);
        memory.reserve(plan.first_subrows, segments + 1);
        memory.reserve(plan.subrows, most_subrows);
        memory.reserve(plan.subrow_sums, most_subrows, type_size(type_of_result(a.type)));
        memory.allocate();
        for_each<divide_rows>(plan.blocks + 1, a, plan);
        for_each<count_subrows>(segments, a, plan);
        int64_t subrows = lengths_to_offsets(plan.first_subrows, segments);
        for_each<store_subrows>(segments, a, plan);
        bytes = a.nnz * (type_size(a.type) + sizeof(int32_t)) + subrows * sizeof(Subrow) +
                segments * sizeof *plan.first_subrows;
        plan.cache = choose_cache_policy(&survey, bytes);
        with_value_type(a.type, [&](auto value) {
            CHECKED(allow_all_shared_memory, multiply_segments<decltype(value)>);
        });
    }

    void run(const spb_problem &problem) const override {
        with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            enqueue(problem.stream, multiply_segments<Value>,
                    {plan.blocks, THREADS, plan.width * sizeof(Value)}, problem, plan, problem);
        });
    }

    SegmentPlan plan = {};
};

Layout *create() {
    return new SegmentLayout;
}

} // namespace spmv::segment
