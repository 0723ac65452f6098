// The threads that share a wide row: one warp of a block, or the whole block.
#pragma once

#include "kernels/cuda/spgemm/products.cuh"

namespace spgemm {

// A block of rows that have a warp each holds this many. Neighbours then share B in the L1.
constexpr int TREE_WARPS = 4;

template <bool IS_BLOCK>
struct Group {
    static constexpr int MOST_THREADS = IS_BLOCK ? MOST_ROW_THREADS : TREE_WARPS * WARP;
    static constexpr int OCCUPYING_WARPS = IS_BLOCK ? BLOCK_TREE_OCCUPANCY : WARP_TREE_OCCUPANCY;
    static constexpr int STEPS = IS_BLOCK ? BLOCK_TREE_STEPS : WARP_TREE_STEPS;

    static __device__ uint32_t size() {
        return IS_BLOCK ? blockDim.x : WARP;
    }
    static __device__ uint32_t rank() {
        return IS_BLOCK ? threadIdx.x : lane_id();
    }
    static __device__ uint32_t index() {
        return IS_BLOCK ? blockIdx.x : blockIdx.x * TREE_WARPS + warp_id();
    }
    static __device__ uint32_t count() {
        return IS_BLOCK ? gridDim.x : gridDim.x * TREE_WARPS;
    }
    static __device__ void sync() {
        IS_BLOCK ? __syncthreads() : __syncwarp();
    }
    // Returns the group's own `bytes` of the block's dynamic shared memory.
    static __device__ char *memory(uint32_t bytes) {
        extern __shared__ uint4 group_memory[];
        return reinterpret_cast<char *>(group_memory) + (IS_BLOCK ? 0 : warp_id() * bytes);
    }
    // Returns the sum of the lower ranks' terms. The group must meet at a barrier between two
    // calls.
    template <typename Number>
    static __device__ Number sum_below(Number term, Number &total) {
        Number sum = sum_up_to_lane(term);
        total = from_lane(sum, WARP - 1);
        if constexpr (IS_BLOCK) {
            __shared__ Number warp_totals[WARP];
            int warp = warp_id();
            if (lane_id() == 0)
                warp_totals[warp] = total;
            __syncthreads();
            Number totals = sum_up_to_lane(lane_id() < size() / WARP ? warp_totals[lane_id()] : 0);
            sum += from_lane(totals, warp) - total;
            total = from_lane(totals, WARP - 1);
        }
        return sum - term;
    }
    // Each warp that shares a chunk repeats its set-up, but the work is the more even for it.
    static __device__ Share share(Range entries, uint32_t products) {
        if constexpr (!IS_BLOCK)
            return {};
        uint32_t warps = size() / WARP, warp = warp_id();
        uint32_t chunks = (entries.length() + WARP - 1) / WARP, parts = warps;
        while (parts > 1 && warps / parts < chunks &&
               products / chunks < parts * SHARED_CHUNK_PRODUCTS)
            parts /= 2;
        return {warp / parts, warps / parts, warp % parts, parts};
    }
};

} // namespace spgemm
