// Builds the stencil layouts in two walks along the diagonals, to count the steps and to store
// them.
#include "kernels/cuda/layout/symmetry.cuh"
#include "kernels/cuda/spmv/diagonal/stencil.cuh"

namespace spmv::stencil {

constexpr int SLICES_AHEAD_PER_SM = 32, SHORT_SLICE_VALUES = 20 * WARP;

struct Totals {
    Counter most_steps, value_sectors, mirror_distances;
};

struct Source {
    Matrix csr;
    spb_type type;
    int implied_size;
    // These are the slices' offsets into the stored steps, then the implied ones.
    int64_t *first_steps;
};

// Padding multiplies a constant by 0, so it must be finite.
__device__ bool is_finite(spb_type type, value_bits value) {
    auto fills = [](uint64_t bits, uint64_t exponent) { return (bits & exponent) == exponent; };
    if (type == SPB_F64 || type == SPB_C128)
        return !fills(value.low >> 52, 0x7ff) && !fills(value.high >> 52, 0x7ff);
    if (type == SPB_F32 || type == SPB_C64)
        return !fills(value.low >> 23, 0xff) && !fills(value.low >> 55, 0xff);
    return !fills(value.low, type == SPB_F16 ? 0x7c00 : 0x7f80);
}

// Says whether a step needs no values of its own. The whole warp calls this.
__device__ bool is_implied(const Source &source, const StencilPlan &plan, int64_t slice,
                           int diagonal, unsigned lanes, int64_t entry) {
    bool has_entry = lanes >> lane_id() & 1;
    if (plan.implies == Implied::CONSTANTS) {
        value_bits value = has_entry ? source.csr.values.bits(entry) : value_bits{};
        return is_same_in_lanes(value, lanes) &&
               __all_sync(ALL_LANES, is_finite(source.type, value));
    }
    if (plan.implies == Implied::NOTHING || diagonal >= 0)
        return false;
    int64_t row = slice * WARP + lane_id(),
            transposed_entry =
                has_entry ? find_transposed_entry(source.csr, row, row + diagonal) : 0;
    return __all_sync(ALL_LANES,
                      !has_entry || (transposed_entry >= 0 &&
                                     obeys_symmetry(source.type, plan.symmetry,
                                                    source.csr.values.bits(transposed_entry),
                                                    source.csr.values.bits(entry))));
}

__device__ void count_steps(int64_t slice, Source source, StencilPlan plan, Totals *totals) {
    int64_t steps = 0, implied_count = 0;
    walk_diagonals(source.csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
        implied_count += is_implied(source, plan, slice, diagonal, lanes, entry);
        return ++steps;
    });
    note_steps(steps, &totals->most_steps);
    if (lane_id() > 0)
        return;
    source.first_steps[slice] = steps - implied_count;
    source.first_steps[plan.slice_count + slice] = implied_count;
}

__device__ void store_steps(int64_t slice, Source source, StencilPlan plan, Totals *totals) {
    const Values &values = source.csr.values;
    const int64_t *implied_starts = source.first_steps + plan.slice_count;
    StencilSlice header = {int(source.first_steps[slice]), 0,
                           int(implied_starts[slice] - implied_starts[0]), 0};
    unsigned sectors = 0, sector_lanes = SECTOR_BYTES / values.size;
    walk_diagonals(source.csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
        bool is_first = lane_id() == __ffs(lanes) - 1;
        if (is_implied(source, plan, slice, diagonal, lanes, entry)) {
            char *step =
                static_cast<char *>(plan.implied_steps) +
                size_t(header.first_implied + header.implied_count++) * source.implied_size;
            if (is_first)
                *reinterpret_cast<DiagonalStep *>(step) = {diagonal, lanes};
            if (is_first && plan.implies == Implied::CONSTANTS)
                Values{step + source.implied_size / 2, values.size}.copy(0, values, entry);
            return true;
        }
        int64_t step = header.first_stored + header.stored_count++;
        if (is_first)
            plan.stored_steps[step] = {diagonal, lanes};
        Values{plan.values, values.size}.set_bits(
            step * WARP + lane_id(), lanes >> lane_id() & 1 ? values.bits(entry) : value_bits{});
        sectors += lane_id() % sector_lanes == 0 && (lanes >> lane_id()) % (1 << sector_lanes);
        return true;
    });
    sectors = sum_over_lanes(sectors);
    if (lane_id() == 0) {
        plan.slices[slice] = header;
        count_up(&totals->value_sectors, sectors);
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
    for (int number = lane_id(); number < header.implied_count; number += WARP) {
        MirroredStep &step =
            static_cast<MirroredStep *>(plan.implied_steps)[header.first_implied + number];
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
    plan.implies = survey.layout == LAYOUT_spmv_uniform ? Implied::CONSTANTS
                   : survey.layout == LAYOUT_spmv_fold  ? Implied::SYMMETRY
                                                        : Implied::NOTHING;
    bool is_wide = plan.implies == Implied::CONSTANTS && a.type == SPB_C128;
    int implied_size = is_wide ? sizeof(ConstantStep<Complex<double>>) : sizeof(MirroredStep);
    Arena scratch;
    Totals *totals;
    scratch.reserve_zeroed(totals);
    Source source = {a, a.type, implied_size, scratch.allocate<int64_t>(2 * plan.slice_count + 1)};
    for_each_slice<count_steps>(survey, plan.slice_count, source, plan, totals);
    int64_t steps = lengths_to_offsets(source.first_steps, 2 * plan.slice_count);
    int64_t stored_steps = download(source.first_steps + plan.slice_count);
    check_diagonals(survey, steps, download(totals).most_steps);
    if (steps >= INT32_MAX / WARP - 1)
        decline("the padded diagonals have 2^31 values or more");

    int64_t implied_steps = steps - stored_steps, value_size = type_size(a.type);
    memory.reserve(plan.slices, plan.slice_count);
    memory.reserve(plan.stored_steps, stored_steps);
    memory.reserve(plan.implied_steps, implied_steps, implied_size);
    memory.reserve(plan.values, stored_steps * WARP, value_size);
    memory.allocate();
    for_each_slice<store_steps>(survey, plan.slice_count, source, plan, totals);
    if (plan.implies == Implied::SYMMETRY)
        for_each<link_mirrored_steps>(int64_t(plan.slice_count) * WARP, plan, totals);
    Totals sums = download(totals);
    value_copy = {plan.values, stored_steps * WARP * value_size};
    bytes = plan.slice_count * sizeof(StencilSlice) + stored_steps * sizeof(DiagonalStep) +
            implied_steps * implied_size + sums.value_sectors * SECTOR_BYTES;

    // Where the transposed entries would have left the L2, as in a saddle point's two blocks, the
    // distant rows run together.
    int64_t distance = sums.mirror_distances / max64(implied_steps, 1);
    int64_t blocks = ceil_div(a.rows, SLICE_THREADS);
    bool folds = double(distance) * double(bytes) / double(a.rows) > survey.gpu.cache_bytes / 4;
    plan.period = int(folds ? max64((distance + SLICE_THREADS / 2) / SLICE_THREADS, 1) : blocks);
    plan.folds = int(ceil_div(blocks, plan.period));
    plan.cache = choose_cache_policy(&survey, bytes);
    if (plan.implies == Implied::SYMMETRY) // The values are read twice, so they must stay cached.
        plan.cache.cached_parts = CACHE_PARTS;
    // A long slice hides the wait for its steps by itself.
    if (bytes / plan.slice_count < SHORT_SLICE_VALUES * value_size)
        plan.prefetch_distance = SLICES_AHEAD_PER_SM * survey.gpu.multiprocessors / plan.folds;
}

} // namespace spmv::stencil
