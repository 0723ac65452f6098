// Multiplies by panels.
#include "kernels/cuda/spmv/panel/panel.cuh"

namespace spmv::panel {

constexpr int THREADS = 1024, BATCH = 4;

struct Entries {
    uint32_t codes[BATCH];
    int32_t bases[BATCH];

    __device__ void load(const PanelPlan &plan, MatrixReader reader, int64_t start, unsigned offset,
                         unsigned lead, unsigned count) {
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            bool exists = offset + k * THREADS - lead < count;
            codes[k] = reader(plan.codes + start + offset + k * THREADS, exists);
            bases[k] =
                reader(plan.bases + start / WARP + offset / WARP + k * (THREADS / WARP), exists);
        }
    }
};

// The next batch's codes are in flight while this one's x is.
template <typename Value>
__device__ void add_entries(const PanelPlan &plan, MatrixReader reader, int64_t first, int64_t end,
                            const Value *x, SumOf<Value> *sums) {
    unsigned lead = first % WARP, count = unsigned(end - first);
    int64_t start = first - lead;
    const Value *values = static_cast<const Value *>(plan.values) + start;
    Entries next_batch;
    next_batch.load(plan, reader, start, threadIdx.x, lead, count);
    for (unsigned offset = threadIdx.x; offset < lead + count; offset += BATCH * THREADS) {
        Entries batch = next_batch;
        Value entries[BATCH], factors[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            unsigned entry = offset + k * THREADS;
            int base = batch.bases[k] != WIDE_GROUP ? batch.bases[k]
                                                    : plan.high_bits[start + entry] << OFFSET_BITS;
            bool exists = entry - lead < count;
            factors[k] = load_cached(x + (base + (batch.codes[k] >> SLOT_BITS)), exists);
            entries[k] = reader(values + entry, exists);
        }
        next_batch.load(plan, reader, start, offset + BATCH * THREADS, lead, count);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (offset + k * THREADS - lead < count)
                add_atomically(sums + batch.codes[k] % (1 << SLOT_BITS),
                               product(entries[k], factors[k]));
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
    MatrixReader reader(plan.cache.cached_parts);
    for (int slot = threadIdx.x; slot < plan.most_slots; slot += THREADS)
        sums[slot] = Sum{};
    if (plan.is_shared) {
        int64_t entries = plan.starts[1].entry;
        __syncthreads();
        add_entries(plan, reader, entries * blockIdx.x / plan.blocks,
                    entries * (blockIdx.x + 1) / plan.blocks, x, sums);
        finish_rows(plan, 0, sums, [&](unsigned row, Sum sum) {
            add_atomically(output.y + row, output.alpha * sum);
        });
        return;
    }
    for (int panel = plan.first_panel[blockIdx.x]; panel < plan.first_panel[blockIdx.x + 1];
         panel++) {
        __syncthreads();
        add_entries(plan, reader, plan.starts[panel].entry, plan.starts[panel + 1].entry, x, sums);
        finish_rows(plan, panel, sums,
                    [&](unsigned row, Sum sum) { output.store(row, sum, plan.cache.streams_y); });
    }
}

void PanelLayout::build(const spb_matrix &a, const matrix_survey &survey) {
    store_panels(a, survey);
    value_copy = {plan.values, a.nnz * int64_t(type_size(a.type))};
    plan.cache = choose_cache_policy(&survey, bytes);
    with_value_type(a.type, [](auto value) {
        CHECKED(allow_all_shared_memory, multiply_panels<decltype(value)>);
    });
}

void PanelLayout::run(const spb_problem &problem) const {
    if (plan.is_shared)
        CHECKED(gpu_scale_y, &problem);
    with_value_type(problem.a->type, [&](auto value) {
        using Value = decltype(value);
        enqueue(problem.stream, multiply_panels<Value>,
                {plan.blocks, THREADS, plan.most_slots * sizeof(SumOf<Value>)}, plan, problem.x,
                problem);
    });
}

Layout *create() {
    return new PanelLayout;
}

} // namespace spmv::panel
