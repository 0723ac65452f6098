// Finds each row's level, which is 0 or else 1 more than the highest among the rows that it needs.
//
// The simple way is one launch for each level. Here one launch gives each row a thread, which polls
// the levels of the rows that it needs, as in Liu et al.'s synchronisation-free solve (2016). Rows
// of one warp pass their levels on by shuffles, which spares them the trip through the L2.
#pragma once

#include "kernels/cuda/spsv/exchange.cuh"
#include "kernels/cuda/spsv/slices.cuh"

namespace spsv {

constexpr int SEARCH_THREADS = 256, SEARCH_BATCH = 8;

// A thread reads the entries `next` to `end` - 1 of its row, which belong to earlier warps' rows.
struct LevelSearch {
    int64_t first_entry;
    int next, end, level;
    int awaited_turn; // The entry `next` was pending and has this turn, or this is -1.

    // Goes on as far as the levels are known, by at most a batch. It never waits.
    __device__ void advance(const Triangle &triangle, const int *levels) {
        if (awaited_turn >= 0) {
            int awaited_level = 0;
            poll_if(true, levels + awaited_turn, awaited_level);
            if (is_pending(awaited_level))
                return;
            level = max(level, awaited_level + 1);
            awaited_turn = -1;
            next++;
        }
        if (next == end)
            return;
        int turns[SEARCH_BATCH], batch[SEARCH_BATCH] = {}, count = min(end - next, SEARCH_BATCH);
#pragma unroll
        for (int i = 0; i < SEARCH_BATCH; i++)
            turns[i] = i < count ? triangle.turn_of_entry(first_entry, next + i) : 0;
#pragma unroll
        for (int i = 0; i < SEARCH_BATCH; i++)
            poll_if(i < count, levels + turns[i], batch[i]);
#pragma unroll
        for (int i = 0; i < SEARCH_BATCH; i++) {
            if (i >= count || awaited_turn >= 0)
                continue;
            if (is_pending(batch[i])) {
                awaited_turn = turns[i];
            } else {
                level = max(level, batch[i] + 1);
                next++;
            }
        }
    }

    // The whole warp finishes the search of one lane.
    __device__ void finish_together(const Triangle &triangle, const int *levels, int owner) {
        LevelSearch search = {from_lane(first_entry, owner), from_lane(next, owner),
                              from_lane(end, owner), 0, -1};
        for (int left = search.end - search.next; left > 0; left -= SEARCH_BATCH * WARP) {
            int turns[SEARCH_BATCH], batch[SEARCH_BATCH];
#pragma unroll
            for (int i = 0; i < SEARCH_BATCH; i++) {
                int number = i * WARP + lane_id();
                turns[i] = number < left ? triangle.turn_of_entry(search.first_entry,
                                                                  search.end - left + number)
                                         : -1;
            }
            read_early(levels, turns, batch);
            await_patiently(levels, turns, batch);
#pragma unroll
            for (int i = 0; i < SEARCH_BATCH; i++)
                search.level = max(search.level, batch[i] + 1);
        }
        int highest = -min_over_lanes(-search.level);
        if (lane_id() == owner)
            *this = {first_entry, end, end, max(level, highest), -1};
    }
};

// `levels` is in the order of the turns, and starts as pending.
__global__ void __launch_bounds__(SEARCH_THREADS)
    find_levels(Triangle triangle, int *levels, unsigned *tickets, int *highest_level) {
    int turn = block_ticket(tickets) * SEARCH_THREADS + threadIdx.x;
    int warp_turn = turn - lane_id();
    bool has_row = turn < triangle.csr.rows;
    LevelSearch search = {0, 0, 0, 0, -1};
    if (has_row) {
        search.first_entry = triangle.first_entry(triangle.turn(turn));
        search.end = triangle.length(triangle.turn(turn));
    }
    unsigned needed_lanes = 0;
    for (int lane;
         search.end > 0 &&
         (lane = triangle.turn_of_entry(search.first_entry, search.end - 1) - warp_turn) >= 0;
         search.end--)
        needed_lanes |= 1u << lane;

    unsigned sources = or_over_lanes(needed_lanes), open_lanes = __ballot_sync(ALL_LANES, has_row);
    while (open_lanes) {
        int first_lane = __ffs(open_lanes) - 1;
        if (from_lane(search.end - search.next, first_lane) > LONG_LEVEL_SEARCH)
            search.finish_together(triangle, levels, first_lane);
        search.advance(triangle, levels);
        for (;;) {
            bool is_final = (open_lanes >> lane_id() & 1) && search.next == search.end &&
                            !(needed_lanes & open_lanes);
            unsigned final_lanes = __ballot_sync(ALL_LANES, is_final);
            if (!final_lanes)
                break;
            if (is_final)
                publish(levels + turn, search.level);
            open_lanes &= ~final_lanes;
            for (unsigned lanes = final_lanes & sources; lanes; lanes &= lanes - 1) {
                int lane = __ffs(lanes) - 1, level = from_lane(search.level, lane);
                if (needed_lanes >> lane & 1)
                    search.level = max(search.level, level + 1);
            }
        }
    }
    int highest = -min_over_lanes(-search.level);
    if (lane_id() == 0 && highest > load_fresh(highest_level))
        atomicMax(highest_level, highest);
}

} // namespace spsv
