// Deals the products of A's entries and B's rows to the lanes of a warp.
//
// The simple way gives the warp one row of B at a time, and leaves most lanes idle where those rows
// are short. Here the rows of B for a chunk of 32 entries of A are laid end to end, and each step
// takes the next 32 products. A lane finds its row by counting the rows that end before it, which
// is one vote and one population count in place of a search.
#pragma once

#include "kernels/cuda/common/load.cuh"
#include "kernels/cuda/spgemm/operands.cuh"

namespace spgemm {

// The warps that share a row take every `chunks`-th chunk, and every `parts`-th part of those.
struct Share {
    uint32_t chunk = 0, chunks = 1, part = 0, parts = 1;
};

// One lane's place in a step. Each row of B that the step reaches has a turn, counted from 0.
struct Step {
    bool is_live;
    int turn, last_turn;
    uint32_t product; // The products that a warp visits in one walk count from 0.
};

// `row_of(entry)` is the range of B that an entry of A meets, and `load(at, product)` reads an item
// of B. All lanes call `factor_of(entry)`, and `visit(factor, item, step)` in the order of the
// products. Returns the number of products in the warp's chunks.
template <int STEPS, typename RowOf, typename FactorOf, typename Load, typename Visit>
__device__ uint32_t for_each_product(Range entries, Share share, RowOf row_of, FactorOf factor_of,
                                     Load load, Visit visit) {
    uint32_t earlier = 0;
    for (uint32_t chunk = entries.first + WARP * share.chunk; chunk < entries.end;
         chunk += WARP * share.chunks) {
        uint32_t entry = chunk + lane_id();
        Range row = entry < entries.end ? row_of(entry) : Range{};
        // Counting the ends of rows needs the empty rows to come last.
        if (unsigned filled = __ballot_sync(ALL_LANES, row.length()); filled & (filled + 1)) {
            bool is_filled = lane_id() < __popc(filled);
            int lane = is_filled ? __fns(filled, 0, lane_id() + 1) : __ffs(~filled) - 1;
            row = {from_lane(row.first, lane), from_lane(row.end, lane)};
            entry = chunk + lane;
        }
        auto factor = factor_of(min(entry, entries.end - 1));
        uint32_t end = sum_up_to_lane(row.length()), total = from_lane(end, WARP - 1);
        // `shift` takes a product's number to its place in B. The last row counts as endless.
        uint32_t shift = row.end - end, last = end == total ? UINT32_MAX : end - 1;
        for (uint32_t first = WARP * STEPS * share.part; first < total;
             first += WARP * STEPS * share.parts) {
            int rows_before = __popc(__ballot_sync(ALL_LANES, last < first)), owners[STEPS];
            unsigned ends[STEPS]; // A bit marks each product that is the last of its row.
            decltype(load(0, 0)) items[STEPS];
#pragma unroll
            for (int i = 0; i < STEPS; i++)
                if (uint32_t start = first + WARP * i; start < total) {
                    ends[i] = or_over_lanes(__funnelshift_lc(0, 1, last - start));
                    owners[i] = rows_before + __popc(ends[i] & lanes_below());
                    // An idle lane repeats the last product, which spares the loads a predicate.
                    uint32_t product = min(start + lane_id(), total - 1);
                    items[i] = load(from_lane(shift, owners[i]) + product, earlier + product);
                    rows_before += __popc(ends[i]);
                }
#pragma unroll
            for (int i = 0; i < STEPS; i++)
                if (uint32_t start = first + WARP * i; start < total)
                    visit(from_lane(factor, owners[i]), items[i],
                          Step{start + lane_id() < total, __popc(ends[i] & lanes_below()),
                               __popc(ends[i] << 1), earlier + start + lane_id()});
        }
        earlier += total;
    }
    return earlier;
}

// For a pass that needs nothing of an entry of A but its row of B.
struct NoFactor {
    __device__ NoFactor operator()(uint32_t) const {
        return {};
    }
    template <typename Function>
    __device__ NoFactor map(Function) const {
        return {};
    }
};

template <typename Sum>
struct Term {
    uint32_t column;
    Sum value;

    template <typename Function>
    __device__ Term map(Function function) const {
        return {function(column), function(value)};
    }
};

template <typename Sum>
__device__ Sum value_of(const Factor &factor, uint32_t at) {
    return load_cached(static_cast<const Sum *>(factor.values) + at);
}

// A row of B has each column once, so the rows of a step can take turns to add. That is faster than
// atomics, which shared memory lacks for floating-point numbers, and it repeats bit for bit.
template <typename Sum>
__device__ void add_in_turns(Sum *sum, Sum term, Step step) {
    int own_turn = step.is_live ? step.turn : -1, turns = step.last_turn;
#pragma unroll 1
    do {
#pragma unroll
        for (int turn = 0; turn < TURNS_IN_A_ROUND; turn++) {
            if (turn == own_turn)
                *sum += term;
            __syncwarp();
        }
        own_turn -= TURNS_IN_A_ROUND;
        turns -= TURNS_IN_A_ROUND;
    } while (turns >= 0);
}

} // namespace spgemm
