// The `stripes` layout, for long rows over few columns. The simple kernel fetches a row of x from
// the L2 for every entry. Here a block copies a stripe of x's rows to shared memory, and takes the
// subrows that lie in that stripe, so each row of x leaves the L2 once for the block (SpMV's
// `stripe` does the same for one column). Subrows of like length form a slice, as in SELL-C-sigma
// (Kreutzer et al., arXiv:1307.6209), and a warp takes a slice in rounds.
//
// Where the columns are an image's pixels and the rows are rays, consecutive columns make a stripe
// of a few lines, which a ray soon leaves. The stripes are then squares of the image.
#pragma once

#include "kernels/cuda/layout/coding.cuh"
#include "kernels/cuda/spmm/passes.cuh"

namespace spmm::stripes {

constexpr int WARPS = 32, PAIR = 2; // A pair of lanes takes a subrow.
constexpr int SLICE = WARP / PAIR;  // A slice has this many subrows.
constexpr int ROUND = 4;            // A round has this many entries of each subrow.
constexpr int PREFETCHED_ROUNDS = 3;
constexpr uint32_t NO_TARGET = ~0u;

struct Stripes {
    // A task is one block's part of one stripe.
    struct Task {
        int32_t stripe, first_slices[WARPS + 1]; // These are the warps' offsets into the slices.
    };

    int64_t cols;
    column_bands image;
    int width;            // A stripe has this many rows of x, and a row of zeros for the padding.
    int32_t *first_tasks; // These are the blocks' offsets into the tasks.
    Task *tasks;
    int64_t *first_rounds; // These are the slices' offsets into the rounds.
    Target *targets;       // These are indexed by slice and subrow.
    uint16_t *slots; // A slot is a column within the stripe. They go by round, subrow and entry.
    void *values;    // These are in the order of the slots.

    // A column's place is its number in the order of the bands.
    __device__ uint32_t place_of(uint32_t column) const {
        uint32_t line = column / image.stride, pixel = column % image.stride;
        return (pixel / image.band_width * image.lines + line) * image.band_width +
               pixel % image.band_width;
    }
    // Returns `cols` or more for a place beyond the image.
    __device__ int64_t column_at(uint32_t place) const {
        uint32_t band_line = place / image.band_width;
        uint32_t pixel = band_line / image.lines * image.band_width + place % image.band_width;
        return pixel < image.stride ? band_line % image.lines * image.stride + pixel : cols;
    }
};

struct StripesLayout : PassLayout {
    void build_matrix(const spb_matrix &a, const matrix_survey &survey) override;
    void run_pass(const Pass &pass) const override;
    void allow_shared_memory(spb_type type) const;

    Stripes stripes = {};
    int blocks = 0;
};

} // namespace spmm::stripes
