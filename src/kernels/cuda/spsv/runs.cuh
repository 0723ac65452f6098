// Cuts the rows into runs: consecutive rows of which none needs another.
//
// Runs can stand in for levels. In a multicolour order they are the colours, whereas the levels of
// the upper triangle mix the colours, and so scatter a warp's accesses to x and y.
#pragma once

#include "kernels/cuda/spsv/slices.cuh"

namespace spsv {

// A chunk has this many consecutive turns, and a block has a thread for each.
constexpr int CHUNK = 1024;

// Returns the last turn that this turn needs, or -1.
__device__ inline int last_needed_turn(const Triangle &triangle, int turn) {
    int row = triangle.turn(turn), length = turn < triangle.csr.rows ? triangle.length(row) : 0;
    return length > 0 ? triangle.turn_of_entry(triangle.first_entry(row), length - 1) : -1;
}

__device__ inline int min_over_block(int number) {
    __shared__ int least_of_warp[CHUNK / WARP];
    number = min_over_lanes(number);
    __syncthreads();
    if (lane_id() == 0)
        least_of_warp[threadIdx.x / WARP] = number;
    __syncthreads();
    return min_over_lanes(least_of_warp[lane_id()]);
}

__global__ void __launch_bounds__(CHUNK) find_chunk_needs(Triangle triangle, int *chunk_needs) {
    int last_turn = -min_over_block(-last_needed_turn(triangle, int(thread_index())));
    if (threadIdx.x == 0)
        chunk_needs[blockIdx.x] = last_turn;
}

// One block finds the end of one run after another. If there are too many, it counts none.
__global__ void __launch_bounds__(CHUNK)
    find_runs(Triangle triangle, const int *chunk_needs, int most_runs, int *run_ends, int *count) {
    int rows = int(triangle.csr.rows), chunks = (rows + CHUNK - 1) / CHUNK, runs = 0, start = 0;
    for (; start < rows && runs < most_runs; runs++) {
        int chunk = chunks;
        for (int first = start / CHUNK; first < chunks && chunk == chunks; first += CHUNK) {
            int candidate = first + threadIdx.x;
            chunk = min_over_block(candidate < chunks && chunk_needs[candidate] >= start ? candidate
                                                                                         : chunks);
        }
        int turn = chunk * CHUNK + threadIdx.x;
        start = min_over_block(last_needed_turn(triangle, turn) >= start ? turn : rows);
        if (threadIdx.x == 0)
            run_ends[runs] = start;
    }
    if (threadIdx.x == 0)
        *count = start == rows ? runs : 0;
}

__device__ inline void number_runs(int64_t turn, const int *run_ends, int count, uint32_t *levels) {
    levels[turn] =
        uint32_t(first_where(0, count, [&](int64_t run) { return run_ends[run] > turn; }));
}

} // namespace spsv
