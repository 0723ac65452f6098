// The `diagonal` layout, for stencils with gaps and other regular meshes. The simple kernel reads a
// column for every entry, and gathers x. Here a warp steps through the diagonals that its slice of
// 32 rows uses (DIA, a slice at a time: Bell and Garland, 2009). One offset and one mask serve up
// to 32 entries, x is read in order, and no sum passes between threads. The values are stored step
// by step, without padding.
#include "kernels/cuda/spmv/diagonal/steps.cuh"

namespace spmv::diagonal {

constexpr int SLICES_AHEAD_PER_SM = 16, MOST_PREFETCHED_BYTES = 4096;

struct alignas(16) Slice {
    int64_t first_step, first_value;
};

struct DiagonalPlan {
    int64_t rows, count;
    Slice *slices; // One more slice marks the end.
    DiagonalStep *steps;
    void *values;
    cache_policy cache;
    int prefetch_distance;
    bool prefetches;
};

__device__ void count_steps(int64_t slice, Matrix csr, int64_t *counts, Counter *most_steps) {
    int64_t steps = 0;
    walk_diagonals(csr, slice, [&](int, unsigned, int64_t) { return ++steps; });
    if (lane_id() == 0)
        counts[slice] = steps;
    note_steps(steps, most_steps);
}

__device__ void store_steps(int64_t slice, Matrix csr, const int64_t *first_steps,
                            DiagonalPlan plan) {
    Slice position = {first_steps[slice], csr.offsets[min(slice * WARP, csr.rows)]};
    if (lane_id() == 0)
        plan.slices[slice] = position;
    Values values = {plan.values, csr.values.size};
    walk_diagonals(csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
        if (lane_id() == 0)
            plan.steps[position.first_step] = {diagonal, lanes};
        if (lanes >> lane_id() & 1)
            values.copy(position.first_value + __popc(lanes & lanes_below()), csr.values, entry);
        position.first_step++;
        position.first_value += __popc(lanes);
        return true;
    });
}

// A slice's loads wait for its header and then for its steps, so an earlier block fetches both.
__device__ void prefetch_later_steps(const DiagonalPlan &plan, MatrixReader reader, int64_t slice) {
    if (slice + 2 * plan.prefetch_distance > plan.count)
        return;
    prefetch_line(plan.slices + slice + 2 * plan.prefetch_distance);
    int64_t first = plan.slices[slice + plan.prefetch_distance].first_step;
    int64_t end = plan.slices[slice + plan.prefetch_distance + SLICE_WARPS].first_step;
    reader.prefetch(plan.steps + first, unsigned(end - first) * sizeof(DiagonalStep));
}

template <typename Value, typename Stored>
__global__ void __launch_bounds__(SLICE_THREADS,
                                  blocks_that_fit(SLICE_THREADS, SLICE_BLOCKS<Value>))
    multiply_slices(DiagonalPlan plan, const Value *x, Output<SumOf<Value>> output) {
    // The lanes hold this many steps at a time.
    constexpr int ROUND = WARP / STEP_BATCH * STEP_BATCH;
    MatrixReader reader(plan.cache.cached_parts);
    unsigned row = blockIdx.x * SLICE_THREADS + threadIdx.x, slice = row / WARP;
    if (slice >= plan.count)
        return;
    Slice header = load_cached(plan.slices + slice),
          next_header = load_cached(plan.slices + slice + 1);
    int steps = int(next_header.first_step - header.first_step);
    const Stored *values = static_cast<const Stored *>(plan.values) + header.first_value;
    // Prefetching values that are marked to leave the L2 first is slower than not prefetching.
    if (plan.prefetches && plan.cache.cached_parts == CACHE_PARTS && lane_id() == 0)
        reader.prefetch(values,
                        min(int((next_header.first_value - header.first_value) * sizeof(Stored)),
                            MOST_PREFETCHED_BYTES));
    if (plan.prefetches && threadIdx.x == 0)
        prefetch_later_steps(plan, reader, slice);

    SumOf<Value> sum = {};
    const DiagonalStep *next_step = plan.steps + header.first_step + lane_id();
#pragma unroll 1
    for (; steps > 0; steps -= ROUND, next_step += ROUND) {
        DiagonalStep step = reader(next_step, lane_id() < steps);
#pragma unroll 1
        for (int first = 0; first < min(steps, ROUND); first += STEP_BATCH) {
            Stored entries[STEP_BATCH];
            Value factors[STEP_BATCH];
#pragma unroll
            for (int k = 0; k < STEP_BATCH; k++) {
                unsigned lanes = __shfl_sync(ALL_LANES, step.lanes, first + k);
                int column = int(row) + __shfl_sync(ALL_LANES, step.diagonal, first + k);
                bool has_entry = lanes >> lane_id() & 1;
                entries[k] = reader(values + unsigned(__popc(lanes & lanes_below())), has_entry);
                factors[k] = load_cached(x + column, has_entry);
                values += unsigned(__popc(lanes));
            }
#pragma unroll
            for (int k = 0; k < STEP_BATCH; k++)
                sum += product(entries[k], factors[k]);
        }
    }
    if (row < plan.rows)
        output.store(row, sum, plan.cache.streams_y);
}

struct DiagonalLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        plan.rows = a.rows;
        plan.count = ceil_div(a.rows, WARP);
        Arena scratch;
        Counter *most_steps;
        scratch.reserve_zeroed(most_steps);
        auto *first_steps = scratch.allocate<int64_t>(plan.count + 1);
        for_each_slice<count_steps>(survey, plan.count, Matrix(a), first_steps, most_steps);
        int64_t steps = lengths_to_offsets(first_steps, plan.count);
        check_diagonals(survey, steps, download(most_steps));
        memory.reserve(plan.slices, plan.count + 1);
        memory.reserve(plan.steps, steps);
        memory.reserve(plan.values, a.nnz, type_size(a.type));
        memory.allocate();
        value_copy = {plan.values, a.nnz * int64_t(type_size(a.type))};
        bytes = (plan.count + 1) * sizeof(Slice) + steps * sizeof(DiagonalStep) +
                a.nnz * type_size(a.type);
        plan.cache = choose_cache_policy(&survey, bytes);
        // Where x and y cannot stay anyway, prefetching the values gains more than marking them.
        // But full diagonals have enough loads in flight, and gain more from keeping x alone.
        bool keeps_x = survey.diagonal_use >= FULL_DIAGONAL_USE &&
                       x_bytes(&survey) <= survey.gpu.cache_bytes / 4;
        if (vectors_overflow_cache(&survey) && !keeps_x)
            plan.cache = {CACHE_PARTS, false};
        plan.prefetch_distance = SLICES_AHEAD_PER_SM * survey.gpu.multiprocessors;
        plan.prefetches = bytes > 2 * int64_t(survey.gpu.cache_bytes);
        for_each_slice<store_steps>(survey, plan.count + 1, Matrix(a), first_steps, plan);
    }

    void run(const spb_problem &problem) const override {
        with_storage(
            problem.a->type, narrowest_a(&problem)->type, [&](auto value, auto stored_value) {
                enqueue(problem.stream, multiply_slices<decltype(value), decltype(stored_value)>,
                        {ceil_div(plan.rows, SLICE_THREADS), SLICE_THREADS}, plan, problem.x,
                        problem);
            });
    }

    DiagonalPlan plan = {};
};

Layout *create() {
    return new DiagonalLayout;
}

} // namespace spmv::diagonal
