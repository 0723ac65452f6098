// What the layouts by diagonals share. A slice is 32 rows with a lane for each, and a step is one
// diagonal that the slice uses.
#pragma once

#include "kernels/cuda/layout/walks.cuh"

extern "C" {
#include "kernels/cuda/spmv/estimates.h"
}

constexpr int SLICE_THREADS = 128, SLICE_WARPS = SLICE_THREADS / WARP;
// This many steps have their loads in flight together, because stencils have 5, 7 or 27.
constexpr int STEP_BATCH = 7;

template <typename Value>
constexpr int SLICE_BLOCKS = sizeof(Value) < 8    ? 12
                             : sizeof(Value) == 8 ? 9
                                                  : 5;

struct alignas(8) DiagonalStep {
    int32_t diagonal; // This is column - row.
    uint32_t lanes;
};

template <auto BODY, typename... Parameters>
__global__ void walk_slices(int64_t slices, Parameters... parameters) {
    for (int64_t slice = thread_index() / WARP; slice < slices;
         slice += gridDim.x * blockDim.x / WARP)
        BODY(slice, parameters...);
}

// A warp calls BODY(slice, arguments...) for each slice. A walk comes back to each line of CSR
// several times, and the L1 still holds the line only if a multiprocessor has few rows.
template <auto BODY, int PARTS = 1, typename... Arguments>
void for_each_slice(const matrix_survey &survey, int64_t slices, Arguments... arguments) {
    int64_t blocks =
        survey.gpu.multiprocessors * ceil_div(survey.nnz / survey.rows > 8 ? 6 : 16, PARTS);
    enqueue(nullptr, walk_slices<BODY, Arguments...>,
            {min64(ceil_div(slices, SLICE_WARPS), blocks), SLICE_THREADS}, slices, arguments...);
}

// Says whether any of `lanes` has its value in the same sector as this lane.
__device__ inline bool is_sector_read(unsigned lanes, int value_size) {
    unsigned sector_lanes = SECTOR_BYTES / value_size;
    return (lanes >> lane_id() / sector_lanes * sector_lanes) % (1u << sector_lanes);
}

// Short slices never matter, and all of them would contend for the atomic.
__device__ inline void note_steps(int64_t steps, Counter *most_steps) {
    if (lane_id() == 0 && steps > WARP)
        atomicMax(most_steps, Counter(steps));
}

inline void check_diagonals(const matrix_survey &survey, int64_t steps, int64_t most_steps) {
    if (!survey.is_layout_named && !diagonals_are_as_sampled(&survey, steps, most_steps))
        decline("the matrix has more diagonals than its samples");
}
