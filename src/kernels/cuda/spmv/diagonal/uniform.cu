// The `uniform` layout, for stencils whose diagonals are constant but for boundaries and rounding.
// `stencil` reads a value for every entry. Here a step carries one value for up to 128 rows, and
// only where assembly has left noise does an entry add a residual of a byte or two. With so few
// bytes the L1 is the limit, so a lane takes four rows, which share the reads of a step and of its
// residuals. Constant diagonals are hypre's constant-coefficient Struct matrices, found piecewise.
#include "kernels/cuda/layout/coding.cuh"
#include "kernels/cuda/layout/constant_steps.cuh"
#include "kernels/cuda/spmv/diagonal/steps.cuh"

namespace spmv::uniform {

constexpr int PARTS = TALL_SLICE_PARTS, SLICE_ROWS = PARTS * WARP;
// A plane has one byte of each residual of a step. A lane's four bytes are one word.
constexpr int PLANE_BYTES = SLICE_ROWS;
constexpr uint32_t ONE_PLANE = 1u << 30;
constexpr int64_t MOST_PREFETCHED_BYTES = 16384;

struct alignas(8) StepPlace {
    int32_t diagonal;
    uint32_t data; // This counts words into the slice's data, plus ONE_PLANE for each plane.
};

// A stored step has no base. Its data are 32 values for each part that it has entries in.
template <typename Value>
struct Step {
    Chunk<uint32_t, PARTS> lanes;
    StepPlace place;
    Value base;
};

// A slice's constant steps come before its stored steps.
struct alignas(16) Slice {
    int64_t first_byte;
    int32_t first_step, constant_count;
};

struct UniformPlan {
    int rows, slice_count;
    cache_policy cache;
    bool has_residuals;
    Slice *slices; // One more slice marks the end.
    void *steps;
    char *data;
};

struct Totals {
    Counter most_steps, unread_bytes;
    bool has_residuals;
};

struct Source {
    Matrix csr;
    spb_type type;
    int step_size, base_offset;
    int64_t *starts; // These are the slices' offsets into the steps, then into the data.
};

__device__ int data_bytes(const TallStep &step, int value_size) {
    int bytes = step.residual_bytes * PLANE_BYTES;
#pragma unroll
    for (int part = 0; part < PARTS; part++)
        bytes += !step.is_constant && step.lanes[part] ? WARP * value_size : 0;
    return bytes;
}

__device__ void count_steps(int64_t slice, Source source, UniformPlan plan, Totals *totals) {
    int64_t steps = 0, bytes = 0;
    walk_tall_steps(source.csr, source.type, slice, INT32_MAX,
                    [&](const TallStep &step, const DiagonalEntries &) {
                        steps++;
                        bytes += data_bytes(step, source.csr.values.size);
                    });
    note_steps(steps, &totals->most_steps);
    if (lane_id() > 0)
        return;
    source.starts[slice] = steps;
    source.starts[plan.slice_count + slice] = bytes;
}

__device__ void store_residuals(const TallStep &step, const DiagonalEntries &entries, char *data) {
    for (int plane = 0; plane < step.residual_bytes; plane++) {
        uint32_t word = 0;
#pragma unroll
        for (int part = 0; part < PARTS; part++)
            if (step.lanes[part] >> lane_id() & 1) {
                int64_t residual = residual_between(entries.type, step.base, entries.values[part]);
                word |= uint32_t(uint8_t(residual >> 8 * plane)) << 8 * part;
            }
        reinterpret_cast<uint32_t *>(data + plane * PLANE_BYTES)[lane_id()] = word;
    }
}

// Returns the bytes of this lane's padding that lies in a sector without entries.
__device__ int store_values(const TallStep &step, const DiagonalEntries &entries, Values values) {
    int place = lane_id(), unread_bytes = 0;
#pragma unroll
    for (int part = 0; part < PARTS; part++)
        if (step.lanes[part]) {
            values.set_bits(place, entries.values[part]);
            place += WARP;
            unread_bytes += is_sector_read(step.lanes[part], values.size) ? 0 : values.size;
        }
    return unread_bytes;
}

__device__ void store_steps(int64_t slice, Source source, UniformPlan plan, Totals *totals) {
    const int64_t *byte_starts = source.starts + plan.slice_count;
    Slice header = {byte_starts[slice] - byte_starts[0], int(source.starts[slice]), 0};
    int end_step = int(source.starts[min(slice + 1, int64_t(plan.slice_count))]);
    int value_size = source.csr.values.size;
    unsigned offset = 0, unread_bytes = 0;
    auto store = [&](const TallStep &step, const DiagonalEntries &entries) {
        char *data = plan.data + header.first_byte + offset;
        if (step.is_constant)
            store_residuals(step, entries, data);
        else
            unread_bytes += store_values(step, entries, {data, value_size});
        int number = step.is_constant ? header.first_step + header.constant_count++ : --end_step;
        if (lane_id() == 0) {
            char *record = static_cast<char *>(plan.steps) + size_t(number) * source.step_size;
            auto *head = reinterpret_cast<Step<float> *>(record); // Only the base depends on types.
            memcpy(&head->lanes, step.lanes, sizeof step.lanes);
            head->place = {step.diagonal, offset / 4 + step.residual_bytes * ONE_PLANE};
            Values{record + source.base_offset, value_size}.set_bits(0, step.base);
            if (step.residual_bytes > 0 && !totals->has_residuals)
                totals->has_residuals = true;
        }
        offset += data_bytes(step, value_size);
    };
    walk_tall_steps(source.csr, source.type, slice, INT32_MAX, store);
    unread_bytes = sum_over_lanes(unread_bytes);
    if (lane_id() == 0) {
        plan.slices[slice] = header;
        count_up(&totals->unread_bytes, unread_bytes);
    }
}

template <typename Value, bool HAS_RESIDUALS>
struct UniformWorker {
    static constexpr int BATCH = sizeof(Value) > 8 ? 2 : 3; // This many steps are in flight.
    static constexpr int STORED_BATCH = BATCH - 1;
    static constexpr int ROUND = sizeof(Value) > 8 ? 32 : 48; // This many are in shared memory.
    MatrixReader reader;
    const uint32_t *data;
    const Value *x;
    int row; // This is the lane's first row.
    SumOf<Value> sums[PARTS] = {};

    // Joins a part's bytes of the two planes. The high byte's top bit is 0, and fills the rest.
    static __device__ uint32_t residual(uint32_t low_bytes, uint32_t high_bytes, int part) {
        uint32_t joined;
        asm("prmt.b32 %0, %1, %2, %3;"
            : "=r"(joined)
            : "r"(low_bytes), "r"(high_bytes), "r"(0xcc40 + 0x1111 * part));
        return joined;
    }

    __device__ void add_constant_batch(const Step<Value> *steps) {
        Value factors[BATCH][PARTS];
        uint32_t low_bytes[BATCH] = {}, high_bytes[BATCH] = {};
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            StepPlace place = steps[k].place;
            auto lanes = steps[k].lanes;
            if constexpr (HAS_RESIDUALS) {
                const uint32_t *words = data + (place.data % ONE_PLANE + lane_id());
                low_bytes[k] = reader(words, place.data >= ONE_PLANE);
                high_bytes[k] = reader(words + WARP, place.data >= 2 * ONE_PLANE);
            }
#pragma unroll
            for (int part = 0; part < PARTS; part++)
                factors[k][part] = load_cached(x + (row + place.diagonal) + part * WARP,
                                               lanes[part] & 1u << lane_id());
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            Value base = steps[k].base;
#pragma unroll
            for (int part = 0; part < PARTS; part++)
                sums[part] += product(
                    HAS_RESIDUALS ? plus_residual(base, residual(low_bytes[k], high_bytes[k], part))
                                  : base,
                    factors[k][part]);
        }
    }

    __device__ void add_stored_batch(const Step<Value> *steps) {
        Value entries[STORED_BATCH][PARTS], factors[STORED_BATCH][PARTS];
#pragma unroll
        for (int k = 0; k < STORED_BATCH; k++) {
            StepPlace place = steps[k].place;
            auto lanes = steps[k].lanes;
            const Value *values = reinterpret_cast<const Value *>(data + place.data) + lane_id();
#pragma unroll
            for (int part = 0; part < PARTS; part++) {
                bool has_entry = lanes[part] & 1u << lane_id();
                entries[k][part] = reader(values, has_entry);
                factors[k][part] = load_cached(x + (row + place.diagonal) + part * WARP, has_entry);
                values += lanes[part] ? WARP : 0;
            }
        }
#pragma unroll
        for (int k = 0; k < STORED_BATCH; k++)
#pragma unroll
            for (int part = 0; part < PARTS; part++)
                sums[part] += product(entries[k][part], factors[k][part]);
    }

    // The steps pass through shared memory, where reading one for all lanes is cheaper than in the
    // L1. Empty steps fill the last batch.
    template <bool ARE_STORED>
    __device__ void add_steps(const Step<Value> *steps, int count, Step<Value> *shared_steps) {
        constexpr int STEP_WORDS = sizeof(Step<Value>) / sizeof(uint4),
                      LOADS = ROUND * STEP_WORDS / WARP;
#pragma unroll 1
        for (; count > 0; count -= ROUND, steps += ROUND) {
            uint4 words[LOADS];
#pragma unroll
            for (int i = 0, word = lane_id(); i < LOADS; i++, word += WARP)
                words[i] = reader(reinterpret_cast<const uint4 *>(steps) + word,
                                  word < count * STEP_WORDS);
            __syncwarp();
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                reinterpret_cast<uint4 *>(shared_steps)[i * WARP + lane_id()] = words[i];
            __syncwarp();
#pragma unroll 1
            for (int first = 0; first < min(count, ROUND);
                 first += ARE_STORED ? STORED_BATCH : BATCH)
                ARE_STORED ? add_stored_batch(shared_steps + first)
                           : add_constant_batch(shared_steps + first);
        }
    }
};

template <typename Value, bool HAS_RESIDUALS>
__global__ void __launch_bounds__(SLICE_THREADS,
                                  blocks_that_fit(SLICE_THREADS, sizeof(Value) > 8 ? 5 : 9))
    multiply_steps(UniformPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = UniformWorker<Value, HAS_RESIDUALS>;
    __shared__ Step<Value> shared_steps[SLICE_WARPS][Worker::ROUND];
    int slice = blockIdx.x * SLICE_WARPS + warp_id(), row = slice * SLICE_ROWS + lane_id();
    if (slice >= plan.slice_count)
        return;
    Slice header = load_cached(plan.slices + slice), next = load_cached(plan.slices + slice + 1);
    Worker worker = {MatrixReader(plan.cache.cached_parts),
                     reinterpret_cast<const uint32_t *>(plan.data + header.first_byte), x, row};
    const Step<Value> *steps = static_cast<const Step<Value> *>(plan.steps) + header.first_step;
    if (lane_id() == 0)
        worker.reader.prefetch(
            worker.data, unsigned(min(next.first_byte - header.first_byte, MOST_PREFETCHED_BYTES)));
    int stored_count = next.first_step - header.first_step - header.constant_count;
    worker.template add_steps<false>(steps, header.constant_count, shared_steps[warp_id()]);
    worker.template add_steps<true>(steps + header.constant_count, stored_count,
                                    shared_steps[warp_id()]);
#pragma unroll
    for (int part = 0; part < PARTS; part++)
        if (row + part * WARP < plan.rows)
            output.store(row + part * WARP, worker.sums[part], plan.cache.streams_y);
}

struct UniformLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        plan.rows = int(a.rows);
        plan.slice_count = int(ceil_div(a.rows, SLICE_ROWS));
        Arena scratch;
        Totals *totals;
        scratch.reserve_zeroed(totals);
        Source source = {a, a.type, 0, 0, scratch.allocate<int64_t>(2 * plan.slice_count + 1)};
        with_value_type(a.type, [&](auto value) {
            source.step_size = sizeof(Step<decltype(value)>);
            source.base_offset = offsetof(Step<decltype(value)>, base);
        });
        for_each_slice<count_steps, PARTS>(survey, plan.slice_count, source, plan, totals);
        int64_t steps_and_bytes = lengths_to_offsets(source.starts, 2 * plan.slice_count);
        int64_t steps = download(source.starts + plan.slice_count);
        check_diagonals(survey, steps, download(totals).most_steps);
        if (steps >= INT32_MAX)
            decline("the diagonals have 2^31 steps or more");

        memory.reserve(plan.slices, plan.slice_count + 1);
        memory.reserve(plan.steps, steps, source.step_size);
        plan.data = memory.allocate<char>(steps_and_bytes - steps);
        for_each_slice<store_steps, PARTS>(survey, plan.slice_count + 1, source, plan, totals);
        Totals sums = download(totals);
        plan.has_residuals = sums.has_residuals;
        bytes = plan.slice_count * sizeof(Slice) + steps * source.step_size +
                (steps_and_bytes - steps) - sums.unread_bytes;
        plan.cache = choose_cache_policy(&survey, bytes);
        // Keeping only a part of the prefetched residuals in the L2 is slower than keeping none.
        if (!fits_cache(&survey, bytes))
            plan.cache.cached_parts = 0;
    }

    void run(const spb_problem &problem) const override {
        with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            enqueue(problem.stream,
                    plan.has_residuals ? multiply_steps<Value, TAKES_RESIDUALS<Value>>
                                       : multiply_steps<Value, false>,
                    {ceil_div(plan.slice_count, SLICE_WARPS), SLICE_THREADS}, plan, problem.x,
                    problem);
        });
    }

    UniformPlan plan = {};
};

Layout *create() {
    return new UniformLayout;
}

} // namespace spmv::uniform
