// Multiplies by stencil slices. A warp puts its steps into shared memory, from where one read gives
// a step to every lane, and keeps a batch of steps' loads in flight.
#include "kernels/cuda/spmv/diagonal/stencil.cuh"

namespace spmv::stencil {

template <typename Value, Implied IMPLIES, typename Stored>
struct StencilWorker {
    using Sum = SumOf<Value>;
    using ImpliedStep =
        std::conditional_t<IMPLIES == Implied::CONSTANTS, ConstantStep<Value>, MirroredStep>;

    const StencilPlan &plan;
    const Value *x;
    int row;
    MatrixReader reader{plan.cache.cached_parts};
    const Stored *values = static_cast<const Stored *>(plan.values) + lane_id();
    const ImpliedStep *implied_steps = static_cast<const ImpliedStep *>(plan.implied_steps);

    // A slice's loads wait for its head and then for its steps, so an earlier block fetches both.
    __device__ void prefetch_later_steps(int slice) const {
        if (slice + 2 * plan.prefetch_distance + SLICE_WARPS >= plan.slice_count)
            return;
        prefetch_line(plan.slices + slice + 2 * plan.prefetch_distance);
        StencilSlice first = load_cached(plan.slices + slice + plan.prefetch_distance);
        StencilSlice end = load_cached(plan.slices + slice + plan.prefetch_distance + SLICE_WARPS);
        reader.prefetch(plan.stored_steps + first.first_stored,
                        (end.first_stored - first.first_stored) * sizeof(DiagonalStep));
        if (IMPLIES != Implied::NOTHING)
            reader.prefetch(implied_steps + first.first_implied,
                            (end.first_implied - first.first_implied) * sizeof(ImpliedStep));
    }

    // Sums `count` steps, of which `next_step` is this lane's in the first round. `value_of` gets a
    // step, its batch, its place in the batch, and whether this lane has an entry on it.
    template <int STEPS, typename Step, typename ValueOf>
    __device__ Sum sum_steps(const Step *steps, int count, Step next_step, Step *shared_steps,
                             ValueOf value_of) const {
        constexpr int ROUND = WARP / STEPS * STEPS;
        Sum sum = {};
#pragma unroll 1
        for (int round_start = 0; round_start < count; round_start += ROUND) {
            __syncwarp();
            shared_steps[lane_id()] = next_step;
            __syncwarp();
            next_step = reader(steps + round_start + ROUND + lane_id(),
                               round_start + ROUND + lane_id() < count);
#pragma unroll 1
            for (int first = 0; first < min(count - round_start, ROUND); first += STEPS) {
                Stored entries[STEPS];
                Value factors[STEPS];
#pragma unroll
                for (int k = 0; k < STEPS; k++) {
                    Step step = shared_steps[first + k];
                    bool has_entry = step.lanes & 1u << lane_id();
                    entries[k] = value_of(step, round_start + first, k, has_entry);
                    factors[k] = load_cached(x + (row + step.diagonal), has_entry);
                }
#pragma unroll
                for (int k = 0; k < STEPS; k++)
                    sum += product(entries[k], factors[k]);
            }
        }
        return sum;
    }

    __device__ Value implied_value(const ImpliedStep &step, [[maybe_unused]] bool has_entry) const {
        if constexpr (IMPLIES == Implied::CONSTANTS) {
            return step.value;
        } else {
            bool is_in_second_slice = (step.diagonal & (WARP - 1)) + lane_id() >= WARP;
            Value value = reader(values + (is_in_second_slice ? step.sources[1] : step.sources[0]),
                                 has_entry);
            if constexpr (std::is_same_v<Value, Sum>)
                return plan.symmetry & HERMITIAN ? conjugate_of(value) : value;
            else
                return value;
        }
    }

    __device__ Sum sum_row(int slice, void *shared_steps) const {
        StencilSlice header = load_cached(plan.slices + slice);
        const Stored *own_values = values + size_t(header.first_stored) * WARP;
        const DiagonalStep *own_stored_steps = plan.stored_steps + header.first_stored;
        const ImpliedStep *own_implied_steps = implied_steps + header.first_implied;
        DiagonalStep first_stored =
            reader(own_stored_steps + lane_id(), lane_id() < header.stored_count);
        ImpliedStep first_implied = {};
        if constexpr (IMPLIES != Implied::NOTHING)
            first_implied = reader(own_implied_steps + lane_id(), lane_id() < header.implied_count);
        if (plan.prefetch_distance && threadIdx.x == 0)
            prefetch_later_steps(slice);

        Sum sum = {};
        if constexpr (IMPLIES != Implied::NOTHING)
            sum = sum_steps<STEP_BATCH>(own_implied_steps, header.implied_count, first_implied,
                                        static_cast<ImpliedStep *>(shared_steps),
                                        [&](const ImpliedStep &step, int, int, bool has_entry) {
                                            return implied_value(step, has_entry);
                                        });
        if (IMPLIES == Implied::SYMMETRY && plan.symmetry & SKEW_SYMMETRIC)
            sum = negated(sum);
        return sum + sum_steps<(IMPLIES == Implied::CONSTANTS ? 4 : STEP_BATCH)>(
                         own_stored_steps, header.stored_count, first_stored,
                         static_cast<DiagonalStep *>(shared_steps),
                         [&](DiagonalStep, int first, int k, bool has_entry) {
                             return reader(own_values + size_t(first) * WARP + k * WARP, has_entry);
                         });
    }
};

template <typename Value, Implied IMPLIES, typename Stored = Value>
__global__ void __launch_bounds__(SLICE_THREADS,
                                  blocks_that_fit(SLICE_THREADS, SLICE_BLOCKS<Value>))
    multiply_stencil(StencilPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = StencilWorker<Value, IMPLIES, Stored>;
    __shared__ typename Worker::ImpliedStep shared_steps[SLICE_WARPS][WARP];
    unsigned block = blockIdx.x;
    if (IMPLIES == Implied::SYMMETRY)
        block = block % plan.folds * plan.period + block / plan.folds;
    unsigned row = block * SLICE_THREADS + threadIdx.x;
    if (row / WARP >= unsigned(plan.slice_count))
        return;
    auto sum = Worker{plan, x, int(row)}.sum_row(row / WARP, shared_steps[threadIdx.x / WARP]);
    if (row < unsigned(plan.rows))
        output.store(row, sum, plan.cache.streams_y);
}

void StencilLayout::run(const spb_problem &problem) const {
    with_storage(problem.a->type, storage, [&](auto value, auto stored_value) {
        using Value = decltype(value);
        auto kernel = plan.implies == Implied::SYMMETRY ? multiply_stencil<Value, Implied::SYMMETRY>
                      : plan.implies == Implied::CONSTANTS
                          ? multiply_stencil<Value, Implied::CONSTANTS>
                          : multiply_stencil<Value, Implied::NOTHING, decltype(stored_value)>;
        enqueue(problem.stream, kernel, {int64_t(plan.period) * plan.folds, SLICE_THREADS}, plan,
                problem.x, problem);
    });
}

Layout *create() {
    return new StencilLayout;
}

} // namespace spmv::stencil
