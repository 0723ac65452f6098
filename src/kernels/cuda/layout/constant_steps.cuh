// Splits the diagonals of a tall slice into steps whose values are nearly constant. The survey does
// this to samples, and `uniform` to the whole matrix.
#pragma once

#include "kernels/common/residual.h"
#include "kernels/cuda/layout/walks.cuh"

// A step is some or all of a tall slice's entries on one diagonal.
struct TallStep {
    int diagonal, entry_count;
    unsigned lanes[TALL_SLICE_PARTS];
    // In a constant step, each value is the base plus an unsigned residual of up to two bytes.
    bool is_constant;
    int residual_bytes;
    value_bits base;
};

// Padding multiplies a base by 0, so the base must be finite.
__device__ inline bool is_finite(spb_type type, value_bits value) {
    auto fills = [](uint64_t bits, uint64_t exponent) { return (bits & exponent) == exponent; };
    if (type == SPB_F64 || type == SPB_C128)
        return !fills(value.low >> 52, 0x7ff) && !fills(value.high >> 52, 0x7ff);
    if (type == SPB_F32 || type == SPB_C64)
        return !fills(value.low >> 23, 0xff) && !fills(value.low >> 55, 0xff);
    return !fills(value.low, type == SPB_F16 ? 0x7c00 : 0x7f80);
}

// Holds a lane's entries on one diagonal. A set of them is a mask with a bit for each part of the
// slice. The whole warp calls each function.
struct DiagonalEntries {
    static constexpr int RESIDUAL_BITS = 15;
    spb_type type;
    int diagonal;
    value_bits values[TALL_SLICE_PARTS];

    // The sets must not be empty in all lanes.
    __device__ value_bits first_value(unsigned parts) const {
        value_bits value = {};
#pragma unroll
        for (int part = TALL_SLICE_PARTS - 1; part >= 0; part--)
            if (parts >> part & 1)
                value = values[part];
        int lane = __ffs(__ballot_sync(ALL_LANES, parts)) - 1;
        return {from_lane(value.low, lane), from_lane(value.high, lane)};
    }

    template <typename Predicate>
    __device__ unsigned filter(unsigned parts, Predicate is_member) const {
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++)
            parts &= ~(unsigned(!is_member(values[part])) << part);
        return parts;
    }

    __device__ TallStep stored_step(unsigned parts) const {
        TallStep step = {};
        step.diagonal = diagonal;
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++) {
            step.lanes[part] = __ballot_sync(ALL_LANES, parts >> part & 1);
            step.entry_count += __popc(step.lanes[part]);
        }
        return step;
    }

    // The values must be near the pivot. The one with the least residual becomes the base.
    __device__ TallStep constant_step(unsigned parts, value_bits pivot) const {
        int least = 0, most = 0;
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++) {
            int residual = parts >> part & 1 ? int(residual_between(type, pivot, values[part])) : 0;
            least = min(least, residual);
            most = max(most, residual);
        }
        least = min_over_lanes(least);
        int range = -min_over_lanes(-most) - least;
        TallStep step = stored_step(parts);
        step.is_constant = true;
        step.residual_bytes = (range > 0) + (range > UINT8_MAX);
        step.base = first_value(filter(parts, [&](value_bits value) {
            return residual_between(type, pivot, value) == least;
        }));
        return step;
    }

    // A boundary, or a node's several unknowns, give a diagonal a few constants. The values that
    // are near none of those share one stored step.
    template <typename Visit>
    __device__ void split(unsigned parts, Visit visit) const {
        unsigned candidates =
            filter(parts, [&](value_bits value) { return is_finite(type, value); });
        for (int i = 0; i < MOST_DIAGONAL_CONSTANTS && __any_sync(ALL_LANES, candidates); i++) {
            value_bits pivot = first_value(candidates);
            unsigned near_parts = filter(candidates, [&](value_bits value) {
                return residual_fits(residual_between(type, pivot, value), RESIDUAL_BITS);
            });
            candidates &= ~near_parts;
            if (stored_step(near_parts).entry_count < FEWEST_CONSTANT_ENTRIES &&
                stored_step(parts).entry_count >= FEWEST_CONSTANT_ENTRIES)
                continue;
            visit(constant_step(near_parts, pivot), *this);
            parts &= ~near_parts;
        }
        if (__any_sync(ALL_LANES, parts))
            visit(stored_step(parts), *this);
    }
};

// A warp calls `visit` with each step of the slice's first diagonals, and the lane's entries on the
// step's diagonal.
template <typename Visit>
__device__ void walk_tall_steps(const Matrix &csr, spb_type type, int64_t slice, int diagonals,
                                Visit visit) {
    RowWalker rows[TALL_SLICE_PARTS];
#pragma unroll
    for (int part = 0; part < TALL_SLICE_PARTS; part++)
        rows[part] = {csr, (slice * TALL_SLICE_PARTS + part) * WARP + lane_id()};
    for (; diagonals > 0; diagonals--) {
        int lane_diagonals[TALL_SLICE_PARTS], leftmost = INT32_MAX;
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++) {
            lane_diagonals[part] = rows[part].diagonal(csr);
            leftmost = min(leftmost, lane_diagonals[part]);
        }
        DiagonalEntries entries = {type, min_over_lanes(leftmost), {}};
        if (entries.diagonal == INT32_MAX)
            return;
        unsigned parts = 0;
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++)
            if (lane_diagonals[part] == entries.diagonal) {
                parts |= 1u << part;
                entries.values[part] = csr.values.bits(rows[part].entry++);
            }
        entries.split(parts, visit);
    }
}
