// `tiles` solves a triangle with many narrow levels.
//
// The simple way hands every unknown on through the L2, so each level costs a trip there and back.
// Here a block takes a tile of consecutive rows, and keeps their unknowns in shared memory, where a
// level costs a third as much. A row needs only earlier rows, so a chain of rows crosses each
// border between tiles at most once, and only those links go through the L2. The warps of a block
// take the tile's slices in turn. Each loads its entries and the other tiles' unknowns while
// earlier steps run, and then sleeps at a barrier that it shares only with the step before. The
// prior art is Naumov's chains of narrow levels in one block (NVIDIA, 2011).
#pragma once

#include "kernels/cuda/spsv/lane_work.cuh"

namespace spsv {

constexpr int TILE_THREADS = TILE_WARPS * WARP;

// The barrier before a step has the number of the step's first warp. Whoever uses that number next
// has finished this step or a later one, so the barrier has opened by then.
struct StepBarriers {
    int own, own_threads, next, next_threads; // A barrier without threads is skipped.

    // Bit TILE_WARPS + i of `beginnings` says whether a step begins i slices after this one.
    __device__ StepBarriers(unsigned beginnings, int slice, int slice_count) {
        int before = __clz(beginnings << (WARP - 1 - TILE_WARPS));
        int after = __ffs(beginnings >> (TILE_WARPS + 1));
        int earlier_size = __clz(beginnings << (WARP - TILE_WARPS + before)) + 1;
        int later_size =
            __ffs(beginnings >> (TILE_WARPS + 1) >> after | 1 << (MOST_STEP_SLICES - 1));
        own = unsigned(slice - before) % TILE_WARPS;
        next = unsigned(slice + after) % TILE_WARPS;
        own_threads = slice == before ? 0 : (earlier_size + before + after) * WARP;
        next_threads = slice + after == slice_count ? 0 : (before + after + later_size) * WARP;
    }
};

template <typename Value>
__device__ void prefetch_slice(const Slices &slices, SliceHeader header) {
    constexpr int LINE = 128;
    uint32_t count = header.end - header.start;
    if (uint32_t at = lane_id() * (LINE / sizeof(Value)); at < count)
        prefetch_line(static_cast<const Value *>(slices.values) + header.start + at);
    if (uint32_t at = lane_id() * (LINE / sizeof(int)); at < count)
        prefetch_line(slices.columns + header.start + at);
}

template <typename Value>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    solve_by_tiles(Slices slices, Vectors<Value> vectors) {
    // A row's place holds its right-hand side until it is solved. A 0 follows the last row.
    extern __shared__ uint4 tile_memory[];
    auto at_byte = [](unsigned byte) -> Value & {
        return *reinterpret_cast<Value *>(reinterpret_cast<char *>(tile_memory) + byte);
    };
    bool is_alone = gridDim.x == 1;
    int tile = is_alone ? 0 : block_ticket(slices.tickets);
    int first_slice = slices.tile_starts[tile], count = slices.tile_starts[tile + 1] - first_slice;
    int first_turn = tile * slices.tile_rows;
    int rows = min(slices.tile_rows, slices.row_count - first_turn);
    int first_row = slices.is_upper ? slices.row_count - first_turn - rows : first_turn;

    auto begins_step_near = [&](int slice) {
        int neighbour = slice + lane_id() - TILE_WARPS;
        return load_cached(slices.begins_step + first_slice + neighbour,
                           neighbour >= 0 && neighbour <= count);
    };
    int slice = warp_id();
    SliceHeader header(slices, first_slice + slice, slice < count);
    bool begins_step = begins_step_near(slice);
#pragma unroll 4
    for (int i = threadIdx.x; i < rows; i += TILE_THREADS) {
        at_byte(i * sizeof(Value)) = vectors.alpha * load_cached(vectors.x + first_row + i);
        if (is_alone)
            vectors.y[i] = pending_item<Value>();
    }
    if (threadIdx.x == 0)
        at_byte(rows * sizeof(Value)) = {};
    __syncthreads();

    while (slice < count) {
        LaneWork<Value, TILE_ROUND> work(slices, header, vectors.y);
        StepBarriers barriers(__ballot_sync(ALL_LANES, begins_step), slice, count);
        slice += TILE_WARPS;
        header = SliceHeader(slices, first_slice + slice, slice < count);
        begins_step = begins_step_near(slice);

        // Each value is multiplied by an unknown of another tile before the barrier, and by one of
        // this tile after it. One of the two is 0.
        unsigned sources[TILE_ROUND];
        work.decode_columns();
#pragma unroll
        for (int i = 0; i < TILE_ROUND; i++) {
            unsigned place = min(unsigned(work.columns[i] - first_row), unsigned(rows));
            sources[i] = place * sizeof(Value);
            work.unknowns[i] = {};
            poll_if(place == rows && work.columns[i] >= 0, vectors.y + work.columns[i],
                    work.unknowns[i]);
        }
        prefetch_slice<Value>(slices, header);
        await(vectors.y, work.columns, work.unknowns);
        Value &target = at_byte((work.is_first ? work.row - first_row : rows) * sizeof(Value));
        work.sum += target;
        work.sum = work.sum_with_round();

        // The compiler would put off arithmetic until after the barrier, where it delays every
        // step. So the barrier's number is made to depend on the results.
        Value *global_target = vectors.y + work.row;
        unsigned results = unsigned(size_t(global_target)) | unsigned(size_t(global_target) >> 32);
        results |= Words(work.sum).last_mark() | barriers.next | barriers.next_threads;
#pragma unroll
        for (unsigned source : sources)
            results |= source;
        if (barriers.own_threads)
            meet_at_barrier(barriers.own + (results & slices.zero), barriers.own_threads);
#pragma unroll
        for (int i = 0; i < TILE_ROUND; i++)
            work.unknowns[i] = at_byte(sources[i]);
        Value unknown = work.row_sum() * work.inverse_pivot;
        if (work.is_first) {
            target = unknown;
            publish(global_target, unknown);
        }
        // This comes after the publishing, which a long row of the next step may be polling for.
        // The warp could arrive without waiting, but that is no faster, and racecheck cannot follow
        // it.
        if (barriers.next_threads)
            meet_at_barrier(barriers.next, barriers.next_threads);
    }
}

} // namespace spsv
