// For scattered columns, where fetching x costs more than the matrix does. Visiting a panel's
// entries in column order lets neighbours share sectors of x, and makes all blocks sweep x together
// so that it stays in the L2. The sums are atomic, so the last bits vary from run to run.
#include "kernels/cuda/spmv/panel/panel.cuh"

extern "C" {
#include "device/runtime/small_kernels.h"
}

namespace {

constexpr int THREADS = 1024, BATCH = 4;

struct Entries {
    uint32_t codes[BATCH];
    int32_t bases[BATCH];

    __device__ void load(const PanelPlan &plan, MatrixReader read, int64_t origin, unsigned at,
                         unsigned skipped, unsigned count) {
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            bool has = at + k * THREADS - skipped < count;
            codes[k] = read(plan.codes + origin + at + k * THREADS, has);
            bases[k] = read(plan.bases + origin / WARP + at / WARP + k * (THREADS / WARP), has);
        }
    }
};

// The next batch's codes are in flight while this one's x is.
template <typename Value>
__device__ void add_entries(const PanelPlan &plan, MatrixReader read, int64_t first, int64_t end,
                            const Value *x, SumOf<Value> *sums) {
    unsigned skipped = first % WARP, count = unsigned(end - first);
    int64_t origin = first - skipped;
    const Value *values = static_cast<const Value *>(plan.values) + origin;
    Entries next;
    next.load(plan, read, origin, threadIdx.x, skipped, count);
    for (unsigned at = threadIdx.x; at < skipped + count; at += BATCH * THREADS) {
        Entries now = next;
        Value left[BATCH], right[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            unsigned own = at + k * THREADS;
            int base = now.bases[k] != WIDE_GROUP ? now.bases[k]
                                                  : plan.high_bits[origin + own] << OFFSET_BITS;
            bool has = own - skipped < count;
            right[k] = load_cached(x + (base + (now.codes[k] >> SLOT_BITS)), has);
            left[k] = read(values + own, has);
        }
        next.load(plan, read, origin, at + BATCH * THREADS, skipped, count);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (at + k * THREADS - skipped < count)
                add_atomically(sums + now.codes[k] % (1 << SLOT_BITS), product(left[k], right[k]));
    }
}

// Hands each row's sum to `finish`, and leaves the slots at 0.
template <typename Sum, typename Finish>
__device__ void finish_rows(const PanelPlan &plan, int panel, Sum *sums, Finish finish) {
    int first_row = int(plan.starts[panel].row), rows = int(plan.starts[panel + 1].row) - first_row;
    const uint16_t *slot_ends = plan.slot_ends + first_row;
    for (unsigned row = threadIdx.x * 16; row < unsigned(rows); row += THREADS * 16)
        prefetch_line(slot_ends + row);
    __syncthreads();
    for (unsigned row = threadIdx.x; row < unsigned(rows); row += THREADS) {
        Sum sum = {};
        for (int slot = row ? slot_ends[row - 1] : 0, end = slot_ends[row]; slot < end; slot++) {
            sum += sums[slot];
            sums[slot] = Sum{};
        }
        finish(first_row + row, sum);
    }
}

template <typename Value>
__global__ void __launch_bounds__(THREADS)
    multiply_panels(PanelPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Sum = SumOf<Value>;
    extern __shared__ uint4 shared_memory[];
    auto *sums = reinterpret_cast<Sum *>(shared_memory);
    MatrixReader read(plan.cache.cached_parts);
    for (int slot = threadIdx.x; slot < plan.most_slots; slot += THREADS)
        sums[slot] = Sum{};
    if (plan.is_shared) {
        int64_t entries = plan.starts[1].entry;
        __syncthreads();
        add_entries(plan, read, entries * blockIdx.x / plan.blocks,
                    entries * (blockIdx.x + 1) / plan.blocks, x, sums);
        finish_rows(plan, 0, sums, [&](unsigned row, Sum sum) {
            add_atomically(output.y + row, output.alpha * sum);
        });
        return;
    }
    for (int panel = plan.first_panel[blockIdx.x]; panel < plan.first_panel[blockIdx.x + 1];
         panel++) {
        __syncthreads();
        add_entries(plan, read, plan.starts[panel].entry, plan.starts[panel + 1].entry, x, sums);
        finish_rows(plan, panel, sums,
                    [&](unsigned row, Sum sum) { output.store(row, sum, plan.cache.streams_y); });
    }
}

class PanelLayout : public Layout {
  public:
    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        RETURN_IF_FAILED(build_panels(a, found, memory, plan, &bytes, error));
        stored = {plan.values, a.nnz * int64_t(type_size(a.type))};
        return with_value_type(a.type, [&](auto value) {
            return allow_all_shared_memory(multiply_panels<decltype(value)>, error);
        });
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        if (plan.is_shared)
            RETURN_IF_FAILED(gpu_scale_y(&problem, error));
        return with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            return launch(multiply_panels<Value>,
                          {plan.blocks, THREADS, plan.most_slots * sizeof(SumOf<Value>)},
                          problem.stream, error, plan, static_cast<const Value *>(problem.x),
                          Output<SumOf<Value>>(problem));
        });
    }

  private:
    Arena memory;
    PanelPlan plan = {};
};

} // namespace

Layout *new_panel_layout() {
    return new PanelLayout;
}
