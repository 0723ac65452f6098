// How the lanes of a block share the pieces of a staged tile. Neighbouring groups take neighbouring
// rows at the same time, so the L1 serves the parts of x that those share.
#pragma once

#include "kernels/cuda/spmm/tile/staging.cuh"

constexpr int WARP_BITS = 5;

// One lane's part of a piece: a chunk of COUNT columns in each of HEIGHT rows.
template <typename Value, int HEIGHT, int COUNT, typename Input>
struct LaneWork {
    using Sum = SumOf<Value>;
    using Staged = StagedTile<Value, HEIGHT>;
    Input x;
    Chunk<Sum, COUNT> sums[HEIGHT];

    // Adds ITEMS items, or with MAY_END those before `left`. All loads come before the first use.
    template <int ITEMS, bool MAY_END>
    __device__ __forceinline__ void add_round(const uint32_t *rows_of_x, const Value *values,
                                              int step, int left) {
        auto exists = [&](int item) { return !MAY_END || item == 0 || item * step < left; };
        Chunk<Value, COUNT> chunks[ITEMS];
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            chunks[item] =
                x.template load<COUNT>(exists(item) ? rows_of_x[item * step] : 0, exists(item));
        // Short of registers, ptxas would wait for one load before it starts the next. It moves
        // none past this. The other types would spill.
        if (Input::IS_ROW_MAJOR && std::is_floating_point_v<Value>)
            __syncwarp(__activemask());
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
#pragma unroll
            for (int row = 0; row < HEIGHT; row++)
                sums[row].add_product(
                    Sum(exists(item) ? values[item * step * HEIGHT + row] : Value{}), chunks[item]);
    }

    // Sums every `step`-th item.
    template <int IN_FLIGHT>
    __device__ __forceinline__ void multiply(const Staged &tile, int first, int end, int step) {
        memset(sums, 0, sizeof sums);
        const uint32_t *rows_of_x = tile.columns + first;
        const Value *values = tile.values + first * HEIGHT;
        int left = end - first;
#pragma unroll 1
        for (; left > IN_FLIGHT * step; left -= IN_FLIGHT * step) {
            add_round<IN_FLIGHT, false>(rows_of_x, values, step, left);
            rows_of_x += IN_FLIGHT * step;
            values += IN_FLIGHT * step * HEIGHT;
        }
        if (left > 0)
            add_round<IN_FLIGHT, true>(rows_of_x, values, step, left);
    }

    __device__ void add_up_team(int group, int team) {
#pragma unroll
        for (int row = 0; row < HEIGHT; row++)
            sums[row] = sum_across_groups(sums[row], group, team);
    }
};

// Stores the sums of ROWS of a piece's rows, from `top` on.
template <int HEIGHT, int ROWS, typename Sum, int COUNT>
__device__ __forceinline__ void store_rows(Target target, int top, int column,
                                           const Chunk<Sum, COUNT> *sums,
                                           const DenseOutput<Sum> &output) {
    if (target.bits & Target::PARTIAL) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            output.template partial<COUNT>((target.bits ^ Target::PARTIAL) * HEIGHT + top + row,
                                           column) = sums[row];
        return;
    }
    uint32_t lacking = HEIGHT > 1 ? target.bits >> Target::SUPERNODE_ROW_BITS : 0;
    target.bits -= lacking << Target::SUPERNODE_ROW_BITS;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (top + row + lacking < HEIGHT)
            output.store(target.bits + top + row, column, sums[row]);
}

__device__ inline int bits_to_hold(int count) {
    return 32 - __clz(count - 1);
}

// The whole block calls this, each lane with its own chunk of x, whose sums it hands to `finish`.
// `group` and `team` count bits of the lane's number. A team is the groups that share a piece: as
// many as keep the block busy, and as the usual piece has rounds of work for.
template <int COUNT, int IN_FLIGHT, typename Value, int HEIGHT, typename Input, typename Finish>
__device__ __forceinline__ void multiply_tile(const StagedTile<Value, HEIGHT> &tile, int group,
                                              Input x, bool has_columns, Finish finish) {
    LaneWork<Value, HEIGHT, COUNT, Input> work = {x, {}};
    int lane = lane_id(), usual_length = int(__fdividef(tile.items, tile.pieces));
    int usual_team = min(bits_to_hold(blockDim.x) - bits_to_hold(tile.pieces),
                         group + bits_to_hold(usual_length / (2 * IN_FLIGHT) + 1));
    usual_team = min(max(usual_team, group), WARP_BITS);
    // A piece that would hold up its warp waits, and then gets all of that.
    int patience = usual_team == WARP_BITS
                       ? INT_MAX
                       : max(2 * usual_length, 4 * IN_FLIGHT << (usual_team - group));
    for (int first = (threadIdx.x - lane) >> usual_team; first < tile.pieces;
         first += blockDim.x >> usual_team) {
        int team = usual_team, piece = first + (lane >> team), start = 0, end = 0;
        if (piece < tile.pieces) {
            start = tile.start(piece);
            end = tile.start(piece + 1);
        }
        bool waits = end - start > patience, is_due = piece < tile.pieces && !waits;
        unsigned waiting = __ballot_sync(ALL_LANES, waits);
        end = waits ? 0 : end;
        for (;;) {
            if (team == group) {
                work.template multiply<IN_FLIGHT>(tile, start, end, 1);
            } else {
                int member = (lane & ((1 << team) - 1)) >> group;
                work.template multiply<IN_FLIGHT>(tile, start + member, end, 1 << (team - group));
                work.add_up_team(group, team);
                is_due = is_due && member == 0;
            }
            if (is_due && has_columns)
                finish(piece, work.sums);
            if (!waiting)
                break;
            piece = first + ((__ffs(waiting) - 1) >> usual_team);
            waiting &= ~(((1u << (1 << usual_team)) - 1) << (__ffs(waiting) - 1));
            team = WARP_BITS;
            start = tile.start(piece);
            end = tile.start(piece + 1);
            is_due = true;
        }
    }
}
