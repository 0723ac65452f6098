// `levels` solves a triangle whose levels are wide.
//
// The simple way is one launch for each level, which costs microseconds a level. Here one launch
// gives each slice a warp, in the order of the levels. The warp loads its entries at once and polls
// y for the unknowns, so the matrix streams as in SpMV, and a level costs one trip through the L2.
// Warps that are several levels ahead would crowd out that trip with their polls, so they first
// wait for a single unknown, their gate. The prior art is Liu et al.'s synchronisation-free solve
// (Euro-Par 2016).
#pragma once

#include "kernels/cuda/spsv/lane_work.cuh"

namespace spsv {

constexpr int LEVEL_THREADS = LEVEL_WARPS * WARP;

// Returns this lane's share of the sums of a row's earlier pieces, and leaves them pending again.
template <typename Value>
__device__ Value take_piece_sums(Value *sums, int count) {
    Value total = {};
    for (int first = 0; first < count; first += WARP) {
        int pieces[] = {first + lane_id()};
        bool has_piece = pieces[0] < count;
        Value terms[] = {has_piece ? pending_item<Value>() : Value{}};
        await(sums, pieces, terms);
        total += terms[0];
        if (has_piece)
            sums[pieces[0]] = pending_item<Value>();
    }
    return total;
}

template <typename Value>
__global__ void __launch_bounds__(LEVEL_THREADS,
                                  blocks_that_fit(LEVEL_THREADS,
                                                  sizeof(Value) > 8 ? 1 : LEVEL_BLOCKS))
    solve_by_levels(Slices slices, Vectors<Value> vectors) {
    // The ticket will be near the block's number, so this fetches a header for a neighbour.
    if (int guess = blockIdx.x * LEVEL_WARPS + threadIdx.x;
        threadIdx.x < LEVEL_WARPS && guess < slices.count) {
        prefetch_line(slices.starts + guess);
        prefetch_line(slices.shares + int64_t(guess) * WARP);
    }
    int slice = block_ticket(slices.tickets) * LEVEL_WARPS + warp_id();
    if (slice >= slices.count)
        return;
    int gate_row = load_cached(&slices.starts[slice].gate);
    int earlier_pieces = load_cached(&slices.starts[slice].piece);
    bool ends_row = load_cached(&slices.starts[slice + 1].piece) == 0;
    SliceHeader header(slices, slice);
    LaneWork<Value, LEVEL_ROUND> work(slices, header, vectors.y);
    Value gate = {};
    poll_if(gate_row >= 0, vectors.y + gate_row, gate);
    Value right_side = load_cached(vectors.x + work.row, work.is_first);
    await_one(vectors.y + gate_row, gate);
    work.decode_columns();
    read_early(vectors.y, work.columns, work.unknowns);
    Value *piece_sum = static_cast<Value *>(slices.piece_sums) + slice;
    if (ends_row)
        work.sum += take_piece_sums(piece_sum - earlier_pieces, earlier_pieces) +
                    vectors.alpha * right_side;
    await(vectors.y, work.columns, work.unknowns);
    Value sum = work.row_sum();
    if (work.is_first && ends_row)
        publish(vectors.y + work.row, sum * work.inverse_pivot);
    else if (work.is_first)
        publish(piece_sum, sum);
}

} // namespace spsv
