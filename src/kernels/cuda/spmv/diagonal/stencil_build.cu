// Builds the stencil layouts in two walks along the diagonals, to count the steps and to store
// them.
#include "kernels/cuda/layout/symmetry.cuh"
#include "kernels/cuda/spmv/diagonal/stencil.cuh"

namespace spmv::stencil {

constexpr int SLICES_AHEAD_PER_SM = 32, SHORT_SLICE_VALUES = 20 * WARP;

struct Totals {
    Counter most_steps, value_bytes, mirror_distances;
};

struct Source {
    Matrix csr;
    spb_type type;
    // These are the slices' offsets into the stored steps, then the mirrored ones.
    int64_t *first_steps;
};

// Says whether a step needs no values of its own, and if so sets this lane's residual. The whole
// warp calls this.
__device__ bool is_mirrored(const Source &source, const StencilPlan &plan, int64_t slice,
                            int diagonal, unsigned lanes, int64_t entry, int64_t *residual) {
    if (plan.mirroring == Mirroring::NONE || diagonal >= 0)
        return false;
    int64_t row = slice * WARP + lane_id();
    *residual = lanes >> lane_id() & 1
                    ? mirror_residual(source.csr, source.type, plan.symmetry,
                                      find_transposed_entry(source.csr, row, row + diagonal), entry)
                    : 0;
    int bits = plan.mirroring == Mirroring::NOISY ? MIRROR_RESIDUAL_BITS : 1;
    return __all_sync(ALL_LANES, residual_fits(*residual, bits));
}

__device__ void count_steps(int64_t slice, Source source, StencilPlan plan, Totals *totals) {
    int64_t steps = 0, mirrored_count = 0, residual;
    walk_diagonals(source.csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
        mirrored_count += is_mirrored(source, plan, slice, diagonal, lanes, entry, &residual);
        return ++steps;
    });
    note_steps(steps, &totals->most_steps);
    if (lane_id() > 0)
        return;
    source.first_steps[slice] = steps - mirrored_count;
    source.first_steps[plan.slice_count + slice] = mirrored_count;
}

__device__ void store_steps(int64_t slice, Source source, StencilPlan plan, Totals *totals) {
    const Values &values = source.csr.values;
    const int64_t *mirrored_starts = source.first_steps + plan.slice_count;
    StencilSlice header = {int(source.first_steps[slice]), 0,
                           int(mirrored_starts[slice] - mirrored_starts[0]), 0};
    unsigned value_bytes = 0;
    walk_diagonals(source.csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
        bool is_first = lane_id() == __ffs(lanes) - 1;
        if (int64_t residual; is_mirrored(source, plan, slice, diagonal, lanes, entry, &residual)) {
            int64_t step = header.first_mirrored + header.mirrored_count++;
            if (is_first)
                plan.mirrored_steps[step] = {diagonal, lanes, {}};
            if (plan.residuals)
                plan.residuals[step * WARP + lane_id()] = int8_t(residual);
            return true;
        }
        int64_t step = header.first_stored + header.stored_count++;
        if (is_first)
            plan.stored_steps[step] = {diagonal, lanes};
        Values{plan.values, values.size}.set_bits(
            step * WARP + lane_id(), lanes >> lane_id() & 1 ? values.bits(entry) : value_bits{});
        value_bytes += is_sector_read(lanes, values.size) ? values.size : 0;
        return true;
    });
    value_bytes = sum_over_lanes(value_bytes);
    if (lane_id() == 0) {
        plan.slices[slice] = header;
        count_up(&totals->value_bytes, value_bytes);
    }
}

// Finds the first value of a slice's stored step on a diagonal, if the slice has such a step.
__device__ int first_value_of(const StencilPlan &plan, int slice, int diagonal) {
    if (slice < 0)
        return 0;
    StencilSlice header = plan.slices[slice];
    return WARP * int(first_where(header.first_stored, header.first_stored + header.stored_count,
                                  [&](int64_t number) {
                                      return plan.stored_steps[number].diagonal >= diagonal;
                                  }));
}

__device__ void link_mirrored_steps(int64_t thread, StencilPlan plan, Totals *totals) {
    int slice = int(thread / WARP);
    StencilSlice header = plan.slices[slice];
    Counter distances = 0;
    for (int number = lane_id(); number < header.mirrored_count; number += WARP) {
        MirroredStep &step = plan.mirrored_steps[header.first_mirrored + number];
        int shift = step.diagonal & (WARP - 1),
            first_slice = slice + (step.diagonal - shift) / WARP;
        step.sources[0] = first_value_of(plan, first_slice, -step.diagonal) + shift;
        step.sources[1] = first_value_of(plan, first_slice + 1, -step.diagonal) + shift - WARP;
        distances += -step.diagonal;
    }
    distances = sum_over_lanes(distances);
    if (lane_id() == 0)
        atomicAdd(&totals->mirror_distances, distances);
}

void StencilLayout::build(const spb_matrix &a, const matrix_survey &survey) {
    storage = a.type;
    plan.rows = int(a.rows);
    plan.slice_count = int(ceil_div(a.rows, WARP));
    plan.symmetry = survey.values.symmetry;
    plan.mirroring = survey.layout != LAYOUT_spmv_fold ? Mirroring::NONE
                     : keeps_mirror_residuals(&survey) ? Mirroring::NOISY
                                                       : Mirroring::EXACT;
    Arena scratch;
    Totals *totals;
    scratch.reserve_zeroed(totals);
    Source source = {a, a.type, scratch.allocate<int64_t>(2 * plan.slice_count + 1)};
    for_each_slice<count_steps>(survey, plan.slice_count, source, plan, totals);
    int64_t steps = lengths_to_offsets(source.first_steps, 2 * plan.slice_count);
    int64_t stored_steps = download(source.first_steps + plan.slice_count);
    check_diagonals(survey, steps, download(totals).most_steps);
    if (steps >= INT32_MAX / WARP - 1)
        decline("the padded diagonals have 2^31 values or more");

    int64_t mirrored_steps = steps - stored_steps, value_size = type_size(a.type);
    memory.reserve(plan.slices, plan.slice_count);
    memory.reserve(plan.stored_steps, stored_steps);
    memory.reserve(plan.mirrored_steps, mirrored_steps);
    int step_residuals = plan.mirroring == Mirroring::NOISY ? WARP : 0;
    if (step_residuals > 0)
        memory.reserve(plan.residuals, mirrored_steps * step_residuals);
    memory.reserve(plan.values, stored_steps * WARP, value_size);
    memory.allocate();
    for_each_slice<store_steps>(survey, plan.slice_count, source, plan, totals);
    if (plan.mirroring != Mirroring::NONE)
        for_each<link_mirrored_steps>(int64_t(plan.slice_count) * WARP, plan, totals);
    Totals sums = download(totals);
    value_copy = {plan.values, stored_steps * WARP * value_size};
    bytes = plan.slice_count * sizeof(StencilSlice) + stored_steps * sizeof(DiagonalStep) +
            mirrored_steps * (sizeof(MirroredStep) + step_residuals) + sums.value_bytes;

    // Where the transposed entries would have left the L2, as in a saddle point's two blocks, the
    // distant rows run together.
    int64_t distance = sums.mirror_distances / max64(mirrored_steps, 1);
    int64_t blocks = ceil_div(a.rows, SLICE_THREADS);
    bool folds = double(distance) * double(bytes) / double(a.rows) > survey.gpu.cache_bytes / 4;
    plan.period = int(folds ? max64((distance + SLICE_THREADS / 2) / SLICE_THREADS, 1) : blocks);
    plan.folds = int(ceil_div(blocks, plan.period));
    plan.cache = choose_cache_policy(&survey, bytes);
    if (plan.mirroring != Mirroring::NONE) // The values are read twice, so they must stay cached.
        plan.cache.cached_parts = CACHE_PARTS;
    // A long slice hides the wait for its steps by itself.
    if (bytes / plan.slice_count < SHORT_SLICE_VALUES * value_size)
        plan.prefetch_distance = SLICES_AHEAD_PER_SM * survey.gpu.multiprocessors / plan.folds;
}

} // namespace spmv::stencil
