// Orders each thread's items so that a warp's reads of x seldom meet in a bank of shared memory.
// Half a warp reads its 8-byte slots together, and takes as many passes as the busiest of 16 banks
// has different slots: three in CSR's order. The terms of a row's sum can come in any order, so a
// greedy edge colouring picks an item for each thread and step, which leaves about 1.4 passes.
#pragma once

#include "kernels/cuda/spmv/patch/patch.cuh"

namespace spmv::patch {

// This is the number of banks, of the lanes that read together, and of each lane's items.
constexpr int BANKS = 16;

// Sorts the lanes of each half of the warp by a key below BANKS, and returns this lane's rank.
__device__ inline int rank_in_half(int key) {
    unsigned equal_lanes = 0xffffu << (lane_id() & BANKS), lesser_lanes = 0;
#pragma unroll
    for (int bit = BANKS / 2; bit > 0; bit /= 2) {
        unsigned lanes_with_bit = __ballot_sync(ALL_LANES, key & bit);
        lesser_lanes |= key & bit ? equal_lanes & ~lanes_with_bit : 0;
        equal_lanes &= key & bit ? lanes_with_bit : ~lanes_with_bit;
    }
    return __popc(lesser_lanes | (equal_lanes & lanes_below()));
}

// A whole warp calls this, with each thread's `ends` of rows and a word of `queue` for each thread.
// `items` has each item's number in its thread above its slot, and `picks` gets them in their
// order.
__device__ inline void spread_over_banks(const uint16_t *items, unsigned ends, unsigned *queue,
                                         uint16_t *picks) {
    constexpr unsigned SLOT_MASK = (1 << SLOT_BITS) - 1, ONE_PASS = 1 << 16;
    unsigned lane = threadIdx.x % BANKS, first_thread = threadIdx.x - lane;
    unsigned lower_bit = lane_id() < BANKS ? ONE_PASS << lane : 0,
             upper_bit = ONE_PASS << lane ^ lower_bit;
    const char *own_items = reinterpret_cast<const char *>(items + lane);
    unsigned waiting_items = (1 << BANKS) - 1;
#pragma unroll 1
    for (int step = 0; step < BANKS; step++) {
        unsigned later_ends = ends >> step << step;
        unsigned choices = waiting_items & (later_ends ^ (later_ends - 1));
        // The threads with the fewest choices go first.
        int own_turn = rank_in_half(__popc(choices) - 1);
        queue[first_thread + own_turn] =
            choices << 16 | threadIdx.x * BANKS * unsigned(sizeof *items);
        __syncwarp();

        // In each turn, lane k weighs a thread's item k. It also keeps the state of bank k: the
        // passes that another slot would take, above the last slot. That slot costs nothing again.
        unsigned bank_state = ONE_PASS, own_pick = 0;
#pragma unroll
        for (int turn = 0; turn < BANKS; turn++) {
            unsigned request = queue[first_thread + turn];
            unsigned offer = *reinterpret_cast<const uint16_t *>(own_items + request % ONE_PASS);
            unsigned state = __shfl_sync(ALL_LANES, bank_state, offer, BANKS);
            if ((state ^ offer) & SLOT_MASK)
                offer |= state & -ONE_PASS;
            unsigned lower_pick = min_over_lanes(request & lower_bit ? offer : ~0u);
            unsigned upper_pick = min_over_lanes(request & upper_bit ? offer : ~0u);
            unsigned pick = lower_bit ? lower_pick : upper_pick;
            if (pick % BANKS == lane && pick >= ONE_PASS)
                bank_state = pick + ONE_PASS;
            if (turn == own_turn)
                own_pick = pick;
        }
        picks[threadIdx.x * BANKS + step] = uint16_t(own_pick);
        waiting_items ^= 1 << (own_pick >> SLOT_BITS) % BANKS;
        __syncwarp();
    }
}

} // namespace spmv::patch
