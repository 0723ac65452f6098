// Chooses between the two solves, from the pattern alone, so that results repeat from run to run.
#pragma once

#include "kernels/cuda/spsv/slices.cuh"

namespace spsv {

constexpr int LOAD_THREADS = 1024, LEVEL_SLOTS = 4096;

// A level's load is the most slices that one tile has in it.
struct LoadTally {
    Counter level_loads, slices;
};

// A block counts the lanes of each level in its tile. Levels that share a slot count as one.
__global__ void __launch_bounds__(LOAD_THREADS)
    measure_loads(Triangle triangle, int tile_rows, const uint32_t *levels, unsigned *loads,
                  LoadTally *tally) {
    __shared__ unsigned lanes[LEVEL_SLOTS];
    int64_t first = int64_t(blockIdx.x) * tile_rows + threadIdx.x;
    int64_t end = min(int64_t(blockIdx.x + 1) * tile_rows, triangle.csr.rows);
    for (int slot = threadIdx.x; slot < LEVEL_SLOTS; slot += LOAD_THREADS)
        lanes[slot] = 0;
    __syncthreads();
    for (int64_t turn = first; turn < end; turn += LOAD_THREADS)
        atomicAdd(&lanes[levels[turn] % LEVEL_SLOTS],
                  1 << lane_bits_for(triangle.length(triangle.turn(int(turn))), TILE_ROUND));
    __syncthreads();
    unsigned growth = 0, slices = 0;
    for (int64_t turn = first; turn < end; turn += LOAD_THREADS)
        if (unsigned load = (atomicExch(&lanes[levels[turn] % LEVEL_SLOTS], 0) + WARP - 1) / WARP) {
            growth += load - min(atomicMax(loads + levels[turn], load), load);
            slices += load;
        }
    growth = sum_over_lanes(growth);
    slices = sum_over_lanes(slices);
    if (lane_id() == 0 && slices > 0) {
        count_up(&tally->level_loads, growth);
        count_up(&tally->slices, slices);
    }
}

struct Profile {
    int64_t rows, levels;
    int64_t work; // This counts entries, and each row as ROW_WEIGHT of them.
    int multiprocessors;

    Profile(const spb_matrix &a, int levels)
        : rows(a.rows), levels(levels), work(a.nnz + (ROW_WEIGHT - 1) * a.rows) {
        CHECKED(gpu_attribute, cudaDevAttrMultiProcessorCount, &multiprocessors);
    }

    // More tiles share the work better, but put more trips through the L2 on a chain.
    int tile_rows(int64_t value_size) const {
        int64_t tiles = max64(max64(levels / LEVELS_OF_TILE, work / ENTRIES_OF_TILE), 1);
        return int(
            min64(ceil_div(rows, min64(tiles, multiprocessors)), MOST_TILE_BYTES / value_size));
    }

    bool has_wide_levels() const {
        return work / levels >= WIDE_LEVEL_ENTRIES;
    }

    bool has_streamed_levels() const {
        return work / levels >= STREAMED_LEVEL_ENTRIES;
    }

    int most_runs() const {
        return int(has_wide_levels() ? levels * RUNS_OF_WIDE_LEVEL : levels);
    }

    // Both solves move the same bytes, so that time is left out.
    bool favours_tiles(int64_t tiles, LoadTally tally) const {
        double slices = fmax(double(tally.level_loads), double(tally.slices) / multiprocessors);
        double by_tiles = TILE_SLICE_TIME * slices + TILE_LEVEL_TIME * levels +
                          (tiles > 1 ? MARK_TIME + L2_LEVEL_TIME * min64(tiles, levels) : 0);
        double crowding = fmin(1, double(work) / levels / WIDE_LEVEL_ENTRIES);
        double by_levels = MARK_TIME + (L2_LEVEL_TIME + CROWDED_LEVEL_TIME * crowding) * levels;
        return by_tiles < by_levels;
    }
};

} // namespace spsv
