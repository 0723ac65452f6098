// Sums rows that span several blocks. Each block hands in its part, and the last block to finish
// adds the parts in a fixed order. So one launch is enough, and every run gives the same bits.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

struct SplitRows {
    void *parts; // A block has two parts: of the row that it ends, and of the row that goes on.
    // A row's arrivals are counted at its first block, and are 0 between launches.
    unsigned *arrivals;

    void reserve(Arena &memory, int64_t blocks, size_t sum_size) {
        memory.reserve(parts, 2 * blocks, sum_size);
        memory.reserve_zeroed(arrivals, blocks);
    }

    // A whole warp calls this, with the block's part in its last lane's `sum`. Returns whether the
    // row is complete, and then `sum` is the row's total.
    template <typename Sum>
    __device__ bool add(int64_t block, int64_t first_block, int64_t last_block, Sum *sum) const {
        auto *sums = static_cast<Sum *>(parts);
        int other_blocks = int(last_block - first_block), earlier_arrivals = 0;
        if (lane_id() == WARP - 1) {
            sums[2 * block + (block != last_block)] = *sum;
            earlier_arrivals = count_arrival(arrivals + first_block, other_blocks);
        }
        if (__shfl_sync(ALL_LANES, earlier_arrivals, WARP - 1) != other_blocks)
            return false;
        __threadfence();
        __syncwarp();
        Sum total = {};
#pragma unroll 4
        for (int i = lane_id(); i <= other_blocks; i += WARP)
            total += load_fresh(sums + 2 * (first_block + i) + (i < other_blocks));
        *sum = sum_over_lanes(total);
        return true;
    }
};
