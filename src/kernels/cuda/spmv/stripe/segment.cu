// The `segment` layout, for long rows with scattered columns in CSR's own arrays. The simple kernel
// reads each x through the L2, a sector for a value. Here a block copies a stripe of x to shared
// memory, where scattered reads are cheap (as in "Explicit caching HYB", arXiv:2204.06666).
// Segments are cut into subrows, a group of lanes sums a subrow, and every block gets equal work. A
// second launch adds up each row's subrows, in order.
#include "kernels/cuda/spmv/stripe/stripes.cuh"

namespace spmv::segment {

constexpr int THREADS = 1024, WARPS = THREADS / WARP, FEWEST_LANES = 8;
constexpr int LANE_ENTRIES = 16; // A subrow has at most this many entries for each lane.

struct alignas(8) Subrow {
    int32_t first, entries;
};

// A block's share starts with this subrow, which lies in this stripe.
struct alignas(8) Share {
    int32_t first_subrow, stripe;
};

struct SegmentPlan : ColumnStripes {
    int blocks, lane_bits; // A subrow gets 2^lane_bits lanes.
    cache_policy cache;
    // For each segment, the high half counts the earlier subrows, and the low half their entries.
    int64_t *totals_before;
    Subrow *subrows;
    Share *shares; // One more marks the end.

    __device__ int subrow_entries() const {
        return LANE_ENTRIES << lane_bits;
    }
    __device__ int first_subrow(int64_t segment) const {
        return int(totals_before[segment] >> 32);
    }
    __device__ PartRange parts_of(int64_t segment) const {
        return {first_subrow(segment), first_subrow(segment + 1)};
    }
    __device__ int64_t work_before(int64_t segment) const {
        return uint32_t(totals_before[segment]) +
               (int64_t(first_subrow(segment)) * SEGMENT_LANE_WORK << lane_bits);
    }
};

__device__ void count_subrows(int64_t segment, Matrix csr, SegmentPlan plan) {
    int64_t entries = plan.find_segment(csr, segment).entries;
    plan.totals_before[segment] =
        (entries + plan.subrow_entries() - 1) / plan.subrow_entries() << 32 | entries;
}

__device__ void store_subrows(int64_t number, Matrix csr, SegmentPlan plan) {
    Segment rest = plan.find_segment(csr, number);
    for (Subrow *subrow = plan.subrows + plan.first_subrow(number); rest.entries > 0; subrow++) {
        *subrow = {int(rest.first_entry), min(int(rest.entries), plan.subrow_entries())};
        rest = {rest.first_entry + subrow->entries, rest.entries - subrow->entries};
    }
}

__device__ void divide_work(int64_t block, int64_t segments, SegmentPlan plan) {
    int64_t work = plan.work_before(segments) * block / plan.blocks;
    int64_t segment =
        first_where(0, segments, [&](int64_t number) { return plan.work_before(number) >= work; });
    plan.shares[block] = {plan.first_subrow(segment), int(segment / plan.rows)};
}

template <typename Value>
struct SegmentWorker {
    using Sum = SumOf<Value>;
    static constexpr int BATCH = sizeof(Value) > 4 ? 64 / sizeof(Value) : 16;

    const Operands<Value, int32_t> &a;
    const SegmentPlan &plan;
    const Value *stripe_x;
    int lanes = 1 << plan.lane_bits, groups = WARP >> plan.lane_bits;
    int lane = threadIdx.x & (lanes - 1), group = lane_id() >> plan.lane_bits;

    __device__ Subrow load_subrow(int first_of_warp, int end) const {
        return load_cached(plan.subrows + first_of_warp + group, first_of_warp + group < end);
    }

    // A prefetch keeps the memory busy while x is copied.
    __device__ void prefetch(MatrixReader reader, Subrow subrow) const {
        reader.prefetch(a.columns + subrow.first, subrow.entries * sizeof(int32_t));
        reader.prefetch(a.values + subrow.first, subrow.entries * sizeof(Value));
    }

    __device__ Sum sum_subrow(MatrixReader reader, Subrow subrow, int first_column) const {
        Sum sum = {};
#pragma unroll 1
        for (int offset = lane; offset < subrow.entries; offset += BATCH * lanes) {
            Value values[BATCH];
            int columns[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                bool exists = k * lanes < subrow.entries - offset;
                columns[k] = reader(a.columns + (subrow.first + offset + k * lanes), exists);
                values[k] = reader(a.values + (subrow.first + offset + k * lanes), exists);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (k * lanes < subrow.entries - offset)
                    sum += product(values[k], stripe_x[columns[k] - first_column]);
        }
        return sum_over_lanes(sum, lanes);
    }

    // Warps take subrows as they become free, since subrows differ in length.
    __device__ void sum_stripe(int stripe, int first, int end, Value *shared_x) const {
        __shared__ int free_subrow;
        int number = first + threadIdx.x / WARP * groups, first_column = stripe * plan.width;
        Subrow subrow = load_subrow(number, end);
        if (lane == 0)
            prefetch(MatrixReader(plan.cache.cached_parts, number), subrow);
        __syncthreads();
        copy_to_shared(shared_x, a.x + first_column, min(plan.width, plan.cols - first_column));
        if (threadIdx.x == 0)
            free_subrow = first + WARPS * groups;
        __syncthreads();
        while (number < end) {
            int next_number = from_lane(lane_id() == 0 ? atomicAdd(&free_subrow, groups) : 0, 0);
            Subrow next_subrow = load_subrow(next_number, end);
            Sum sum =
                sum_subrow(MatrixReader(plan.cache.cached_parts, number), subrow, first_column);
            if (lane == 0 && number + group < end)
                static_cast<Sum *>(plan.parts)[number + group] = sum;
            number = next_number;
            subrow = next_subrow;
        }
    }
};

template <typename Value>
__global__ void __launch_bounds__(THREADS)
    multiply_segments(Operands<Value, int32_t> a, SegmentPlan plan) {
    extern __shared__ uint4 shared_memory[];
    auto *stripe_x = reinterpret_cast<Value *>(shared_memory);
    SegmentWorker<Value> worker = {a, plan, stripe_x};
    Share share = plan.shares[blockIdx.x];
    int first = share.first_subrow, share_end = plan.shares[blockIdx.x + 1].first_subrow;
    for (int stripe = share.stripe; first < share_end; stripe++) {
        int end = min(share_end, plan.first_subrow(int64_t(stripe + 1) * plan.rows));
        if (first < end)
            worker.sum_stripe(stripe, first, end, stripe_x);
        first = end;
    }
}

struct SegmentLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        int64_t segments = plan.cut(survey);
        // A few idle multiprocessors cost less than blocks that straddle two stripes.
        int multiprocessors = survey.gpu.multiprocessors, spare = multiprocessors % plan.stripes;
        plan.blocks = multiprocessors - (spare * 32 <= multiprocessors ? spare : 0);
        plan.lane_bits = bits_below(
            std::clamp<int64_t>(a.nnz / segments / SEGMENT_LANE_ENTRIES, FEWEST_LANES, WARP));
        int64_t most_subrows = min64(segments, a.nnz) + a.nnz / (LANE_ENTRIES << plan.lane_bits);
        memory.reserve(plan.shares, plan.blocks + 1);
        memory.reserve(plan.totals_before, segments + 1);
        memory.reserve(plan.subrows, most_subrows);
        memory.reserve(plan.parts, most_subrows, type_size(type_of_result(a.type)));
        memory.allocate();
        for_each<count_subrows>(segments, a, plan);
        int64_t subrows = lengths_to_offsets(plan.totals_before, segments) >> 32;
        for_each<store_subrows>(segments, a, plan);
        for_each<divide_work>(plan.blocks + 1, segments, plan);
        bytes = a.nnz * (type_size(a.type) + sizeof(int32_t)) + subrows * sizeof(Subrow) +
                segments * sizeof *plan.totals_before;
        plan.cache = choose_cache_policy(&survey, bytes);
        with_value_type(a.type, [&](auto value) {
            CHECKED(allow_all_shared_memory, multiply_segments<decltype(value)>);
        });
    }

    void run(const spb_problem &problem) const override {
        with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            enqueue(problem.stream, multiply_segments<Value>,
                    {plan.blocks, THREADS, plan.width * sizeof(Value)}, problem, plan);
            add_up_rows<SumOf<Value>>(plan, problem);
        });
    }

    SegmentPlan plan = {};
};

Layout *create() {
    return new SegmentLayout;
}

} // namespace spmv::segment
