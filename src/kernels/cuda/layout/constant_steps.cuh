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

    // The values must be near the first. The one with the least residual becomes the base.
    __device__ TallStep constant_step(unsigned parts) const {
        value_bits pivot = first_value(parts);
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
        step.base = least == 0 ? pivot : first_value(filter(parts, [&](value_bits value) {
            return residual_between(type, pivot, value) == least;
        }));
        return step;
    }

    // A boundary, or a node's several unknowns, give a diagonal a few constants, and each gets a
    // step. If any value is near none of those, the diagonal is stored.
    template <typename Visit>
    __device__ void split(unsigned parts, Visit visit) const {
        unsigned finite_parts =
            filter(parts, [&](value_bits value) { return is_finite(type, value); });
        unsigned rest = parts, groups = 0; // Each group is a set, in TALL_SLICE_PARTS bits.
        int count = 0;
        for (; count < MOST_DIAGONAL_CONSTANTS && __any_sync(ALL_LANES, rest); count++) {
            value_bits pivot = first_value(rest);
            unsigned group = filter(rest & finite_parts, [&](value_bits value) {
                return residual_fits(residual_between(type, pivot, value), RESIDUAL_BITS);
            });
            groups |= group << count * TALL_SLICE_PARTS;
            rest -= group;
        }
        if (__any_sync(ALL_LANES, rest))
            return visit(stored_step(parts), *this);
        for (; count > 0; count--, groups >>= TALL_SLICE_PARTS)
            visit(constant_step(groups % (1 << TALL_SLICE_PARTS)), *this);
    }
};

// A walk reads a few bytes of each row at a time, and would otherwise wait for memory at each step.
__device__ inline void prefetch_rows(const Matrix &csr, int64_t top, int64_t count) {
    constexpr int64_t MOST_ENTRIES = 8192;
    int64_t first = csr.offsets[min(top, csr.rows)];
    auto entries = unsigned(min(csr.offsets[min(top + count, csr.rows)] - first, MOST_ENTRIES));
    int index_size = csr.col_index.width == SPB_I32 ? 4 : 8;
    MatrixReader reader(CACHE_PARTS);
    reader.prefetch(static_cast<char *>(csr.col_index.array) + first * index_size,
                    entries * index_size);
    reader.prefetch(static_cast<char *>(csr.values.array) + first * csr.values.size,
                    entries * csr.values.size);
}

// A warp calls `visit` with each step of the slice's first diagonals, and the lane's entries on the
// step's diagonal.
template <typename Visit>
__device__ void walk_tall_steps(const Matrix &csr, spb_type type, int64_t slice, int diagonals,
                                Visit visit) {
    if (lane_id() == 0)
        prefetch_rows(csr, slice * TALL_SLICE_PARTS * WARP, TALL_SLICE_PARTS * WARP);
    RowWalker rows[TALL_SLICE_PARTS];
    int lane_diagonals[TALL_SLICE_PARTS];
#pragma unroll
    for (int part = 0; part < TALL_SLICE_PARTS; part++) {
        rows[part] = {csr, (slice * TALL_SLICE_PARTS + part) * WARP + lane_id()};
        lane_diagonals[part] = rows[part].diagonal(csr);
    }
    for (; diagonals > 0; diagonals--) {
        int leftmost = INT32_MAX;
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++)
            leftmost = min(leftmost, lane_diagonals[part]);
        DiagonalEntries entries = {type, min_over_lanes(leftmost), {}};
        if (entries.diagonal == INT32_MAX)
            return;
        unsigned parts = 0;
#pragma unroll
        for (int part = 0; part < TALL_SLICE_PARTS; part++)
            if (lane_diagonals[part] == entries.diagonal) {
                parts |= 1u << part;
                entries.values[part] = csr.values.bits(rows[part].entry++);
                lane_diagonals[part] = rows[part].diagonal(csr);
            }
        entries.split(parts, visit);
    }
}
