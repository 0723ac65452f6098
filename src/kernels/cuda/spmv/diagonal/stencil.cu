// Multiplies by stencil slices, a lane for each row. A warp puts its steps into shared memory, from
// where one read gives a step to every lane, and keeps a batch of steps' loads in flight.
#include "kernels/cuda/spmv/diagonal/stencil.cuh"

namespace {

constexpr int THREADS = 128, WARPS = THREADS / WARP;
constexpr int SLICES_AHEAD_PER_SM = 32, SHORT_SLICE_VALUES = 20 * WARP;
constexpr int BATCH = 7; // steps whose loads are in flight together: stencils have 5, 7 or 27

template <typename Value, Implied IMPLIES>
struct StencilWorker {
    using Sum = SumOf<Value>;
    using ImpliedStep =
        std::conditional_t<IMPLIES == Implied::CONSTANTS, ConstantStep<Value>, TwinStep>;

    const StencilPlan &plan;
    const Value *x;
    int row;
    MatrixReader read{plan.cache.cached_parts};
    const Value *values = static_cast<const Value *>(plan.values) + lane_id();
    const ImpliedStep *implied_steps = static_cast<const ImpliedStep *>(plan.implied_steps);

    // A slice's loads wait for its head and then for its steps, so an earlier block fetches both.
    __device__ void prefetch_later_steps(int slice) const {
        if (slice + 2 * plan.ahead + WARPS >= plan.slice_count)
            return;
        prefetch_line(plan.slices + slice + 2 * plan.ahead);
        StencilSlice first = load_cached(plan.slices + slice + plan.ahead);
        StencilSlice end = load_cached(plan.slices + slice + plan.ahead + WARPS);
        read.prefetch(plan.stored_steps + first.first_stored,
                      (end.first_stored - first.first_stored) * sizeof(StoredStep));
        if (IMPLIES != Implied::NOTHING)
            read.prefetch(implied_steps + first.first_implied,
                          (end.first_implied - first.first_implied) * sizeof(ImpliedStep));
    }

    // `next` is this lane's step of the first round. `value_of` gets a step, its number, and
    // whether this lane is on it.
    template <int STEPS, typename Step, typename ValueOf>
    __device__ Sum sum_steps(const Step *steps, int count, Step next, Step *held,
                             ValueOf value_of) const {
        constexpr int ROUND = WARP / STEPS * STEPS;
        Sum sum = {};
#pragma unroll 1
        for (int done = 0; done < count; done += ROUND) {
            __syncwarp();
            held[lane_id()] = next;
            __syncwarp();
            next = read(steps + done + ROUND + lane_id(), done + ROUND + lane_id() < count);
#pragma unroll 1
            for (int first = 0; first < min(count - done, ROUND); first += STEPS) {
                Value left[STEPS], right[STEPS];
#pragma unroll
                for (int k = 0; k < STEPS; k++) {
                    Step step = held[first + k];
                    bool has = step.lanes & 1u << lane_id();
                    left[k] = value_of(step, done + first, k, has);
                    right[k] = load_cached(x + (row + step.diagonal), has);
                }
#pragma unroll
                for (int k = 0; k < STEPS; k++)
                    sum += product(left[k], right[k]);
            }
        }
        return sum;
    }

    __device__ Value implied_value(const ImpliedStep &step, [[maybe_unused]] bool has) const {
        if constexpr (IMPLIES == Implied::CONSTANTS) {
            return step.value;
        } else {
            bool in_second = (step.diagonal & (WARP - 1)) + lane_id() >= WARP;
            Value twin = read(values + (in_second ? step.twins[1] : step.twins[0]), has);
            if constexpr (std::is_same_v<Value, Sum>)
                return plan.symmetry & HERMITIAN ? conjugate_of(twin) : twin;
            else
                return twin;
        }
    }

    __device__ Sum sum_row(int slice, void *held) const {
        StencilSlice own = load_cached(plan.slices + slice);
        const Value *own_values = values + size_t(own.first_stored) * WARP;
        const StoredStep *stored = plan.stored_steps + own.first_stored;
        const ImpliedStep *implied = implied_steps + own.first_implied;
        StoredStep first_stored = read(stored + lane_id(), lane_id() < own.stored);
        ImpliedStep first_implied = {};
        if constexpr (IMPLIES != Implied::NOTHING)
            first_implied = read(implied + lane_id(), lane_id() < own.implied);
        if (plan.ahead && threadIdx.x == 0)
            prefetch_later_steps(slice);

        Sum sum = {};
        if constexpr (IMPLIES != Implied::NOTHING)
            sum = sum_steps<BATCH>(implied, own.implied, first_implied,
                                   static_cast<ImpliedStep *>(held),
                                   [&](const ImpliedStep &step, int, int, bool has) {
                                       return implied_value(step, has);
                                   });
        if (IMPLIES == Implied::TWINS && plan.symmetry & SKEW_SYMMETRIC)
            sum = negated(sum);
        return sum + sum_steps<(IMPLIES == Implied::CONSTANTS ? 4 : BATCH)>(
                         stored, own.stored, first_stored, static_cast<StoredStep *>(held),
                         [&](StoredStep, int first, int k, bool has) {
                             return read(own_values + size_t(first) * WARP + k * WARP, has);
                         });
    }
};

template <typename Value, Implied IMPLIES>
__global__ void __launch_bounds__(THREADS, blocks_that_fit(THREADS, sizeof(Value) < 8    ? 12
                                                                    : sizeof(Value) == 8 ? 9
                                                                                         : 5))
    multiply_stencil(StencilPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = StencilWorker<Value, IMPLIES>;
    __shared__ typename Worker::ImpliedStep held[WARPS][WARP];
    unsigned block = blockIdx.x;
    if (IMPLIES == Implied::TWINS)
        block = block % plan.folds * plan.period + block / plan.folds;
    unsigned row = block * THREADS + threadIdx.x;
    if (row / WARP >= unsigned(plan.slice_count))
        return;
    auto sum = Worker{plan, x, int(row)}.sum_row(row / WARP, held[threadIdx.x / WARP]);
    if (row < unsigned(plan.rows))
        output.store(row, sum, plan.cache.streams_y);
}

class StencilLayout : public Layout {
  public:
    explicit StencilLayout(Implied implies) {
        plan.implies = implies;
    }

    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        StencilSizes sizes;
        RETURN_IF_FAILED(build_stencil(a, found, memory, plan, &sizes, error));
        bytes = sizes.bytes;
        stored = {plan.values, sizes.stored_steps * WARP * int64_t(type_size(a.type))};
        int64_t twin_distance = sizes.twin_distance, blocks = ceil_div(a.rows, THREADS);
        // Twins that would have left the L2, as in a saddle point's two blocks, are read together.
        bool folds =
            double(twin_distance) * double(bytes) / double(a.rows) > found.gpu.cache_bytes / 4;
        plan.period = int(folds ? max64((twin_distance + THREADS / 2) / THREADS, 1) : blocks);
        plan.folds = int(ceil_div(blocks, plan.period));
        plan.cache = choose_cache_policy(&found, bytes);
        if (plan.implies == Implied::TWINS) // values are read twice
            plan.cache.cached_parts = CACHE_PARTS;
        // A long slice hides the wait for its steps by itself.
        if (bytes / plan.slice_count < SHORT_SLICE_VALUES * int64_t(type_size(a.type)))
            plan.ahead = SLICES_AHEAD_PER_SM * found.gpu.multiprocessors / plan.folds;
        return SPB_OK;
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        return with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            auto kernel = plan.implies == Implied::TWINS ? multiply_stencil<Value, Implied::TWINS>
                          : plan.implies == Implied::CONSTANTS
                              ? multiply_stencil<Value, Implied::CONSTANTS>
                              : multiply_stencil<Value, Implied::NOTHING>;
            return launch(kernel, {int64_t(plan.period) * plan.folds, THREADS}, problem.stream,
                          error, plan, static_cast<const Value *>(problem.x),
                          Output<SumOf<Value>>(problem));
        });
    }

  private:
    Arena memory;
    StencilPlan plan = {};
};

} // namespace

Layout *new_stencil_layout() {
    return new StencilLayout(Implied::NOTHING);
}

Layout *new_uniform_layout() {
    return new StencilLayout(Implied::CONSTANTS);
}

Layout *new_fold_layout() {
    return new StencilLayout(Implied::TWINS);
}
