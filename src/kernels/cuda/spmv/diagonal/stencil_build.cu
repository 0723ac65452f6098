// Builds the stencil layout in two walks along the diagonals: one counts the steps, one stores
// them.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmv/diagonal/stencil.cuh"
#include "kernels/cuda/spmv/diagonal/walk.cuh"
#include "kernels/cuda/spmv/values/twins.cuh"

namespace {

struct Totals {
    unsigned long long most_steps, value_sectors, twin_distances;
};

struct Source {
    Matrix csr;
    spb_type type;
    int implied_size;
    int64_t *first_steps; // of each slice's stored steps, then of each one's implied steps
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

// The whole warp calls this.
__device__ bool is_implied(const Source &from, const StencilPlan &plan, int64_t slice, int diagonal,
                           unsigned lanes, int64_t entry) {
    bool has = lanes >> lane_id() & 1;
    if (plan.implies == Implied::CONSTANTS) {
        value_bits own = has ? from.csr.values.bits(entry) : value_bits{};
        return is_same_in_lanes(own, lanes) && __all_sync(ALL_LANES, is_finite(from.type, own));
    }
    if (plan.implies == Implied::NOTHING || diagonal >= 0)
        return false;
    int64_t row = slice * WARP + lane_id(),
            twin = has ? find_twin(from.csr, row, row + diagonal) : 0;
    return __all_sync(ALL_LANES, !has || (twin >= 0 && is_twin(from.type, plan.symmetry,
                                                               from.csr.values.bits(twin),
                                                               from.csr.values.bits(entry))));
}

__global__ void count_steps(int64_t slices, Source from, StencilPlan plan, Totals *totals) {
    for_each_slice(slices, [&](int64_t slice) {
        int64_t steps = 0, implied = 0;
        walk_diagonals(from.csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
            implied += is_implied(from, plan, slice, diagonal, lanes, entry);
            return ++steps;
        });
        if (lane_id() > 0)
            return;
        from.first_steps[slice] = steps - implied;
        from.first_steps[plan.slice_count + slice] = implied;
        if (steps > WARP) // fewer never matter, and all slices would contend for the atomic
            atomicMax(&totals->most_steps, (unsigned long long)steps);
    });
}

__global__ void store_steps(int64_t slices, Source from, StencilPlan plan, Totals *totals) {
    for_each_slice(slices, [&](int64_t slice) {
        const Values &values = from.csr.values;
        const int64_t *implied_starts = from.first_steps + plan.slice_count;
        StencilSlice own = {int(from.first_steps[slice]), 0,
                            int(implied_starts[slice] - implied_starts[0]), 0};
        unsigned sectors = 0, sector_lanes = SECTOR_BYTES / values.size;
        walk_diagonals(from.csr, slice, [&](int diagonal, unsigned lanes, int64_t entry) {
            bool is_first = lane_id() == __ffs(lanes) - 1;
            if (is_implied(from, plan, slice, diagonal, lanes, entry)) {
                char *step = static_cast<char *>(plan.implied_steps) +
                             size_t(own.first_implied + own.implied++) * from.implied_size;
                if (is_first)
                    *reinterpret_cast<StoredStep *>(step) = {diagonal, lanes};
                if (is_first && plan.implies == Implied::CONSTANTS)
                    Values{step + from.implied_size / 2, values.size}.copy(0, values, entry);
                return true;
            }
            int64_t step = own.first_stored + own.stored++;
            if (is_first)
                plan.stored_steps[step] = {diagonal, lanes};
            Values{plan.values, values.size}.set_bits(step * WARP + lane_id(),
                                                      lanes >> lane_id() & 1 ? values.bits(entry)
                                                                             : value_bits{});
            sectors += lane_id() % sector_lanes == 0 && (lanes >> lane_id()) % (1 << sector_lanes);
            return true;
        });
        sectors = sum_over_lanes(sectors);
        if (lane_id() == 0) {
            plan.slices[slice] = own;
            atomicAdd(&totals->value_sectors, (unsigned long long)sectors);
        }
    });
}

// The first value of a slice's stored step on that diagonal. It only has to exist if a lane reads
// it.
__device__ int first_value_of(const StencilPlan &plan, int slice, int diagonal) {
    if (slice < 0)
        return 0;
    StencilSlice own = plan.slices[slice];
    return WARP * int(first_where(own.first_stored, own.first_stored + own.stored, [&](int64_t at) {
               return plan.stored_steps[at].diagonal >= diagonal;
           }));
}

__global__ void link_twins(int64_t threads, StencilPlan plan, Totals *totals) {
    if (thread_index() >= threads)
        return;
    int slice = int(thread_index() / WARP);
    StencilSlice own = plan.slices[slice];
    unsigned long long distances = 0;
    for (int at = lane_id(); at < own.implied; at += WARP) {
        TwinStep &step = static_cast<TwinStep *>(plan.implied_steps)[own.first_implied + at];
        int shift = step.diagonal & (WARP - 1),
            first_slice = slice + (step.diagonal - shift) / WARP;
        step.twins[0] = first_value_of(plan, first_slice, -step.diagonal) + shift;
        step.twins[1] = first_value_of(plan, first_slice + 1, -step.diagonal) + shift - WARP;
        distances += -step.diagonal;
    }
    distances = sum_over_lanes(distances);
    if (lane_id() == 0)
        atomicAdd(&totals->twin_distances, distances);
}

} // namespace

spb_status build_stencil(const spb_matrix &csr, const survey &found, Arena &memory,
                         StencilPlan &plan, StencilSizes *sizes, spb_error *error) {
    plan.rows = int(csr.rows);
    plan.slice_count = int(ceil_div(csr.rows, WARP));
    plan.symmetry = found.values.symmetry;
    bool is_wide = plan.implies == Implied::CONSTANTS && csr.type == SPB_C128;
    Source from = {csr, csr.type,
                   int(is_wide ? sizeof(ConstantStep<Complex<double>>) : sizeof(TwinStep)),
                   nullptr};
    int64_t threads = int64_t(plan.slice_count) * WARP, steps, stored;
    Totals *totals, result;
    Arena scratch;
    scratch.reserve(totals, 1);
    scratch.reserve(from.first_steps, 2 * plan.slice_count + 1);
    RETURN_IF_FAILED(scratch.alloc(error));
    RETURN_IF_FAILED(gpu_fill(totals, 0, sizeof result, error));
    RETURN_IF_FAILED(launch(count_steps, grid_for_walks(found, plan.slice_count), nullptr, error,
                            plan.slice_count, from, plan, totals));
    RETURN_IF_FAILED(gpu_copy(&result, totals, sizeof result, error));
    RETURN_IF_FAILED(scan_lengths(from.first_steps, 2 * plan.slice_count, &steps, error));
    RETURN_IF_FAILED(gpu_copy(&stored, from.first_steps + plan.slice_count, sizeof stored, error));
    RETURN_IF_FAILED(check_diagonals(found, steps, int64_t(result.most_steps), error));
    if (steps >= INT32_MAX / WARP - 1)
        return FAIL(error, SPB_UNSUPPORTED, "the padded diagonals have 2^31 values or more");

    memory.reserve(plan.slices, plan.slice_count);
    memory.reserve(plan.stored_steps, stored);
    memory.reserve(plan.implied_steps, steps - stored, from.implied_size);
    memory.reserve(plan.values, stored * WARP, type_size(csr.type));
    RETURN_IF_FAILED(memory.alloc(error));
    RETURN_IF_FAILED(launch(store_steps, grid_for_walks(found, plan.slice_count), nullptr, error,
                            plan.slice_count, from, plan, totals));
    if (plan.implies == Implied::TWINS)
        RETURN_IF_FAILED(launch_over(link_twins, threads, nullptr, error, plan, totals));
    RETURN_IF_FAILED(gpu_copy(&result, totals, sizeof result, error));
    sizes->stored_steps = stored;
    sizes->twin_distance = int64_t(result.twin_distances) / max64(steps - stored, 1);
    sizes->bytes = plan.slice_count * sizeof(StencilSlice) + stored * sizeof(StoredStep) +
                   (steps - stored) * from.implied_size + result.value_sectors * SECTOR_BYTES;
    return SPB_OK;
}
