// The `stencil` and `fold` layouts, for slices whose diagonals are nearly full. `diagonal` must
// count lanes to find each value. Here a stored step is padded to 32 values (as in ELL: Bell and
// Garland, 2009), so its loads are aligned and need no counting. To read fewer bytes, `fold` takes
// a step from its transposed entries, which the L2 still holds, plus a byte each if they are noisy.
#pragma once

#include "kernels/cuda/spmv/diagonal/steps.cuh"

namespace spmv::stencil {

enum class Mirroring { NONE, EXACT, NOISY };

// The transposed entries lie in two slices. Lane l reads value sources[i] + l, where i is the
// slice.
struct alignas(16) MirroredStep {
    int32_t diagonal;
    uint32_t lanes;
    int32_t sources[2];
};

struct alignas(16) StencilSlice {
    int32_t first_stored, stored_count, first_mirrored, mirrored_count;
};

struct StencilPlan {
    int rows, slice_count;
    int prefetch_distance; // This counts slices, and 0 turns prefetching off.
    cache_policy cache;
    // Blocks run in the order 0, period, 2 period, ..., 1, period + 1, ..., in `folds` runs.
    int period, folds;
    Mirroring mirroring;
    symmetry_kind symmetry;
    StencilSlice *slices;
    DiagonalStep *stored_steps;
    MirroredStep *mirrored_steps;
    int8_t *residuals; // Each mirrored step has 32, if the mirroring is noisy.
    void *values;      // Each stored step has 32 values.
};

struct StencilLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override;
    void run(const spb_problem &problem) const override;

    StencilPlan plan = {};
    spb_type storage = {};
};

} // namespace spmv::stencil
