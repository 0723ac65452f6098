// For stencils and other regular meshes. A warp takes a slice of 32 rows, a lane for each, and
// steps through the diagonals that the slice uses. One offset and one mask serve up to 32 entries,
// x is read in order, and no sum passes between threads. Values are stored step by step, unpadded.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmv/diagonal/walk.cuh"
#include "kernels/cuda/spmv/layout.cuh"

namespace {

constexpr int THREADS = 128, WARPS = THREADS / WARP;
constexpr int BATCH = 7; // steps whose loads are in flight together
constexpr int SLICES_AHEAD_PER_SM = 16, MOST_PREFETCHED_BYTES = 4096;

struct alignas(8) Step {
    int32_t diagonal; // column - row
    uint32_t lanes;
};

struct alignas(16) Slice {
    int64_t first_step, first_value;
};

struct DiagonalPlan {
    int64_t rows, count;
    Slice *slices; // count + 1
    Step *steps;
    void *values;
    cache_policy cache;
    int ahead; // how far the prefetches run ahead
    bool prefetches;
};

__global__ void count_steps(int64_t slices, Matrix csr, int64_t *counts, unsigned long long *most) {
    for_each_slice(slices, [&](int64_t slice) {
        int64_t steps = 0;
        walk_diagonals(csr, slice, [&](int, unsigned, int64_t) { return ++steps; });
        if (lane_id() > 0)
            return;
        counts[slice] = steps;
        if (steps > WARP) // fewer never matter, and all slices would contend for the atomic
            atomicMax(most, (unsigned long long)steps);
    });
}

__global__ void store_steps(int64_t slices, Matrix csr, const int64_t *first_steps,
                            DiagonalPlan plan) {
    for_each_slice(slices, [&](int64_t slice) {
        Slice next = {first_steps[slice], csr.offsets[min(slice * WARP, csr.rows)]};
        if (lane_id() == 0)
            plan.slices[slice] = next;
        Values values = {plan.values, csr.values.size};
        walk_diagonals(csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
            if (lane_id() == 0)
                plan.steps[next.first_step] = {diagonal, lanes};
            if (lanes >> lane_id() & 1)
                values.copy(next.first_value + __popc(lanes & lanes_below()), csr.values, entry);
            next.first_step++;
            next.first_value += __popc(lanes);
            return true;
        });
    });
}

// A slice's loads wait for its header and then for its steps, so an earlier block fetches both.
__device__ void prefetch_later_steps(const DiagonalPlan &plan, MatrixReader read, int64_t slice) {
    if (slice + 2 * plan.ahead > plan.count)
        return;
    prefetch_line(plan.slices + slice + 2 * plan.ahead);
    int64_t first = plan.slices[slice + plan.ahead].first_step;
    int64_t end = plan.slices[slice + plan.ahead + WARPS].first_step;
    read.prefetch(plan.steps + first, unsigned(end - first) * sizeof(Step));
}

template <typename Value>
__global__ void __launch_bounds__(THREADS, blocks_that_fit(THREADS, sizeof(Value) < 8    ? 12
                                                                    : sizeof(Value) == 8 ? 9
                                                                                         : 5))
    multiply_slices(DiagonalPlan plan, const Value *x, Output<SumOf<Value>> output) {
    constexpr int ROUND = WARP / BATCH * BATCH; // steps that the lanes hold at a time
    MatrixReader read(plan.cache.cached_parts);
    unsigned row = blockIdx.x * THREADS + threadIdx.x, slice = row / WARP;
    if (slice >= plan.count)
        return;
    Slice own = load_cached(plan.slices + slice), after = load_cached(plan.slices + slice + 1);
    int steps = int(after.first_step - own.first_step);
    const Value *values = static_cast<const Value *>(plan.values) + own.first_value;
    // Prefetching values that are marked to leave the L2 first is slower than not prefetching.
    if (plan.prefetches && plan.cache.cached_parts == CACHE_PARTS && lane_id() == 0)
        read.prefetch(values, min(int((after.first_value - own.first_value) * sizeof(Value)),
                                  MOST_PREFETCHED_BYTES));
    if (plan.prefetches && threadIdx.x == 0)
        prefetch_later_steps(plan, read, slice);

    SumOf<Value> sum = {};
    const Step *next = plan.steps + own.first_step + lane_id();
#pragma unroll 1
    for (; steps > 0; steps -= ROUND, next += ROUND) {
        Step step = read(next, lane_id() < steps);
#pragma unroll 1
        for (int first = 0; first < min(steps, ROUND); first += BATCH) {
            Value left[BATCH], right[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                unsigned lanes = __shfl_sync(ALL_LANES, step.lanes, first + k);
                int column = int(row) + __shfl_sync(ALL_LANES, step.diagonal, first + k);
                bool has = lanes >> lane_id() & 1;
                left[k] = read(values + unsigned(__popc(lanes & lanes_below())), has);
                right[k] = load_cached(x + column, has);
                values += unsigned(__popc(lanes));
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                sum += product(left[k], right[k]);
        }
    }
    if (row < plan.rows)
        output.store(row, sum);
}

class DiagonalLayout : public Layout {
  public:
    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        plan.rows = a.rows;
        plan.count = ceil_div(a.rows, WARP);
        DeviceArray<int64_t> first_steps;
        DeviceArray<unsigned long long> most_steps;
        unsigned long long most;
        int64_t steps;
        RETURN_IF_FAILED(first_steps.alloc(plan.count + 1, error));
        RETURN_IF_FAILED(most_steps.alloc_zeroed(1, error));
        RETURN_IF_FAILED(launch(count_steps, grid_for_walks(found, plan.count), nullptr, error,
                                plan.count, a, first_steps.data(), most_steps.data()));
        RETURN_IF_FAILED(most_steps.read(0, &most, error));
        RETURN_IF_FAILED(scan_lengths(first_steps.data(), plan.count, &steps, error));
        RETURN_IF_FAILED(check_diagonals(found, steps, int64_t(most), error));
        memory.reserve(plan.slices, plan.count + 1);
        memory.reserve(plan.steps, steps);
        memory.reserve(plan.values, a.nnz, type_size(a.type));
        RETURN_IF_FAILED(memory.alloc(error));
        stored = {plan.values, a.nnz * int64_t(type_size(a.type))};
        bytes = (plan.count + 1) * sizeof(Slice) + steps * sizeof(Step) + a.nnz * type_size(a.type);
        plan.cache = choose_cache_policy(&found, bytes);
        // Where x and y cannot stay anyway, prefetching the values gains more than marking them.
        if (x_bytes(&found) + y_bytes(&found) > found.gpu.cache_bytes / 3)
            plan.cache.cached_parts = CACHE_PARTS;
        plan.ahead = SLICES_AHEAD_PER_SM * found.gpu.multiprocessors;
        plan.prefetches = bytes > 2 * int64_t(found.gpu.cache_bytes);
        return launch(store_steps, grid_for_walks(found, plan.count + 1), nullptr, error,
                      plan.count + 1, a, first_steps.data(), plan);
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        return with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            return launch(multiply_slices<Value>, {ceil_div(plan.rows, THREADS), THREADS},
                          problem.stream, error, plan, static_cast<const Value *>(problem.x),
                          Output<SumOf<Value>>(problem));
        });
    }

  private:
    Arena memory;
    DiagonalPlan plan = {};
};

} // namespace

Layout *new_diagonal_layout() {
    return new DiagonalLayout;
}
