// Multiplies by stencil slices. A warp puts its steps into shared memory, from where one read gives
// a step to every lane, and keeps a batch of steps' loads in flight.
#include "kernels/cuda/layout/coding.cuh"
#include "kernels/cuda/spmv/diagonal/stencil.cuh"

namespace spmv::stencil {

template <typename Value, Mirroring MIRRORING, typename Stored>
struct StencilWorker {
    using Sum = SumOf<Value>;
    static constexpr bool MIRRORS = MIRRORING != Mirroring::NONE;
    // Residuals take registers, which leaves room for fewer steps in flight.
    static constexpr int MIRRORED_BATCH = MIRRORING == Mirroring::NOISY ? 5 : STEP_BATCH;

    const StencilPlan &plan;
    const Value *x;
    int row;
    MatrixReader reader{plan.cache.cached_parts};
    const Stored *values = static_cast<const Stored *>(plan.values) + lane_id();

    // A slice's loads wait for its head and then for its steps, so an earlier block fetches both.
    __device__ void prefetch_later_steps(int slice) const {
        if (slice + 2 * plan.prefetch_distance + SLICE_WARPS >= plan.slice_count)
            return;
        prefetch_line(plan.slices + slice + 2 * plan.prefetch_distance);
        StencilSlice first = load_cached(plan.slices + slice + plan.prefetch_distance);
        StencilSlice end = load_cached(plan.slices + slice + plan.prefetch_distance + SLICE_WARPS);
        reader.prefetch(plan.stored_steps + first.first_stored,
                        (end.first_stored - first.first_stored) * sizeof(DiagonalStep));
        if (MIRRORS)
            reader.prefetch(plan.mirrored_steps + first.first_mirrored,
                            (end.first_mirrored - first.first_mirrored) * sizeof(MirroredStep));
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

    __device__ Value mirrored_value(const MirroredStep &step,
                                    [[maybe_unused]] const int8_t *residual, bool has_entry) const {
        bool is_in_second_slice = (step.diagonal & (WARP - 1)) + lane_id() >= WARP;
        Value value =
            reader(values + (is_in_second_slice ? step.sources[1] : step.sources[0]), has_entry);
        if constexpr (MIRRORING == Mirroring::NOISY)
            value = plus_residual(value, reader(residual, has_entry));
        if constexpr (std::is_same_v<Value, Sum>)
            return plan.symmetry & HERMITIAN ? conjugate_of(value) : value;
        else
            return value;
    }

    __device__ Sum sum_row(int slice, void *shared_steps) const {
        StencilSlice header = load_cached(plan.slices + slice);
        const Stored *own_values = values + size_t(header.first_stored) * WARP;
        const DiagonalStep *own_stored_steps = plan.stored_steps + header.first_stored;
        const MirroredStep *own_mirrored_steps = plan.mirrored_steps + header.first_mirrored;
        DiagonalStep first_stored =
            reader(own_stored_steps + lane_id(), lane_id() < header.stored_count);
        MirroredStep first_mirrored = {};
        if constexpr (MIRRORS)
            first_mirrored =
                reader(own_mirrored_steps + lane_id(), lane_id() < header.mirrored_count);
        if (plan.prefetch_distance && threadIdx.x == 0)
            prefetch_later_steps(slice);

        const int8_t *residuals = plan.residuals + size_t(header.first_mirrored) * WARP + lane_id();
        Sum sum = {};
        if constexpr (MIRRORS)
            sum = sum_steps<MIRRORED_BATCH>(
                own_mirrored_steps, header.mirrored_count, first_mirrored,
                static_cast<MirroredStep *>(shared_steps),
                [&](const MirroredStep &step, int first, int k, bool has_entry) {
                    return mirrored_value(step, residuals + first * WARP + k * WARP, has_entry);
                });
        if (MIRRORS && plan.symmetry & SKEW_SYMMETRIC)
            sum = negated(sum);
        return sum + sum_steps<STEP_BATCH>(
                         own_stored_steps, header.stored_count, first_stored,
                         static_cast<DiagonalStep *>(shared_steps),
                         [&](DiagonalStep, int first, int k, bool has_entry) {
                             return reader(own_values + size_t(first) * WARP + k * WARP, has_entry);
                         });
    }
};

template <typename Value, Mirroring MIRRORING, typename Stored = Value>
__global__ void __launch_bounds__(SLICE_THREADS,
                                  blocks_that_fit(SLICE_THREADS, SLICE_BLOCKS<Value>))
    multiply_stencil(StencilPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = StencilWorker<Value, MIRRORING, Stored>;
    __shared__ MirroredStep shared_steps[SLICE_WARPS][WARP];
    unsigned block = blockIdx.x;
    if (Worker::MIRRORS)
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
        constexpr Mirroring NOISY = TAKES_RESIDUALS<Value> ? Mirroring::NOISY : Mirroring::EXACT;
        auto kernel = plan.mirroring == Mirroring::NOISY ? multiply_stencil<Value, NOISY>
                      : plan.mirroring == Mirroring::EXACT
                          ? multiply_stencil<Value, Mirroring::EXACT>
                          : multiply_stencil<Value, Mirroring::NONE, decltype(stored_value)>;
        enqueue(problem.stream, kernel, {int64_t(plan.period) * plan.folds, SLICE_THREADS}, plan,
                problem.x, problem);
    });
}

Layout *create() {
    return new StencilLayout;
}

} // namespace spmv::stencil
