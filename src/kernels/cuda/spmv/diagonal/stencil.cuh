// The stencil layout: `diagonal` for slices whose diagonals are nearly full. A stored step is
// padded to 32 values, so its loads are aligned and need no counting. When packing, a step may
// instead be implied: by one value for all its lanes, or by its twins, which the L2 still holds.
#pragma once

#include "kernels/cuda/spmv/layout.cuh"

enum class Implied { NOTHING, CONSTANTS, TWINS };

struct alignas(8) StoredStep {
    int32_t diagonal; // column - row
    uint32_t lanes;
};

template <typename Value>
struct alignas(16) ConstantStep {
    int32_t diagonal;
    uint32_t lanes;
    Value value;
};

// The twins lie in two slices. Lane l reads value twins[i] + l, with i = 1 from the second slice
// on.
struct alignas(16) TwinStep {
    int32_t diagonal;
    uint32_t lanes;
    int32_t twins[2];
};

struct alignas(16) StencilSlice {
    int32_t first_stored, stored, first_implied, implied;
};

struct StencilPlan {
    int rows, slice_count;
    int ahead; // slices, for prefetching their steps; 0 for none
    cache_policy cache;
    // Blocks run in the order 0, period, 2 period, ..., 1, period + 1, ..., in `folds` runs.
    int period, folds;
    Implied implies;
    symmetry_kind symmetry;
    StencilSlice *slices;
    StoredStep *stored_steps;
    void *implied_steps;
    void *values; // 32 for each stored step
};

struct StencilSizes {
    int64_t bytes, stored_steps;
    int64_t twin_distance; // the mean distance in rows to a twin that is read
};

// The plan comes with `implies`.
spb_status build_stencil(const spb_matrix &csr, const survey &found, Arena &memory,
                         StencilPlan &plan, StencilSizes *sizes, spb_error *error);
