// Shares the subrows of a staged tile among a block's lanes. Neighbouring groups take neighbouring
// rows at the same time.
#pragma once

#include "kernels/cuda/spmm/tile/staging.cuh"

namespace spmm::tile {

constexpr int WARP_BITS = 5;

// Sums one lane's part of a subrow: a chunk of COUNT columns in each of HEIGHT rows.
template <typename Value, int HEIGHT, int COUNT, typename Input>
struct LaneWork {
    using Sum = SumOf<Value>;
    using Staged = StagedTile<Value, HEIGHT>;
    Input x;
    Chunk<Sum, COUNT> sums[HEIGHT];

    // Adds ITEMS items, or with MAY_END only those that are left. All loads precede the first use.
    template <int ITEMS, bool MAY_END>
    __device__ __forceinline__ void add_round(const uint32_t *rows_of_x, const Value *values,
                                              int step, int items_left) {
        auto exists = [&](int item) { return !MAY_END || item == 0 || item * step < items_left; };
        Chunk<Value, COUNT> chunks[ITEMS];
#pragma unroll
        for (int item = 0; item < ITEMS; item++)
            chunks[item] =
                x.template load<COUNT>(exists(item) ? rows_of_x[item * step] : 0, exists(item));
        // Short of registers, ptxas would wait for one load before it starts the next, but it moves
        // no load past a barrier. The other types would spill with one.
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
        int items_left = end - first;
#pragma unroll 1
        for (; items_left > IN_FLIGHT * step; items_left -= IN_FLIGHT * step) {
            add_round<IN_FLIGHT, false>(rows_of_x, values, step, items_left);
            rows_of_x += IN_FLIGHT * step;
            values += IN_FLIGHT * step * HEIGHT;
        }
        if (items_left > 0)
            add_round<IN_FLIGHT, true>(rows_of_x, values, step, items_left);
    }

    __device__ void add_up_subwarp(int group, int subwarp) {
#pragma unroll
        for (int row = 0; row < HEIGHT; row++)
            sums[row] = sum_across_groups(sums[row], group, subwarp);
    }
};

// Stores the sums of ROWS of a subrow's rows, from `top` on.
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
    uint32_t missing_rows = HEIGHT > 1 ? target.bits >> Target::SUPERNODE_ROW_BITS : 0;
    target.bits -= missing_rows << Target::SUPERNODE_ROW_BITS;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (top + row + missing_rows < HEIGHT)
            output.store(target.bits + top + row, column, sums[row]);
}

__device__ inline int bits_to_hold(int count) {
    return 32 - __clz(count - 1);
}

// The whole block calls this, each lane with its own chunk of x, whose sums it hands to `finish`. A
// subwarp is the groups that share a subrow: as many as keep the block busy, and as the usual
// subrow has rounds of work for. `group` and `subwarp` are the logarithms of their numbers of
// lanes.
template <int COUNT, int IN_FLIGHT, typename Value, int HEIGHT, typename Input, typename Finish>
__device__ __forceinline__ void multiply_tile(const StagedTile<Value, HEIGHT> &tile, int group,
                                              Input x, bool has_columns, Finish finish) {
    LaneWork<Value, HEIGHT, COUNT, Input> work = {x, {}};
    int lane = lane_id(), usual_length = int(__fdividef(tile.items, tile.subrows));
    int usual_subwarp = min(bits_to_hold(blockDim.x) - bits_to_hold(tile.subrows),
                            group + bits_to_hold(usual_length / (2 * IN_FLIGHT) + 1));
    usual_subwarp = min(max(usual_subwarp, group), WARP_BITS);
    // A long subrow would hold up its warp, so it waits, and then the whole warp takes it.
    int long_length = usual_subwarp == WARP_BITS
                          ? INT_MAX
                          : max(2 * usual_length, 4 * IN_FLIGHT << (usual_subwarp - group));
    for (int first = (threadIdx.x - lane) >> usual_subwarp; first < tile.subrows;
         first += blockDim.x >> usual_subwarp) {
        int subwarp = usual_subwarp, subrow = first + (lane >> subwarp), start = 0, end = 0;
        if (subrow < tile.subrows) {
            start = tile.start(subrow);
            end = tile.start(subrow + 1);
        }
        bool is_long = end - start > long_length, has_sums = subrow < tile.subrows && !is_long;
        unsigned long_lanes = __ballot_sync(ALL_LANES, is_long);
        end = is_long ? 0 : end;
        for (;;) {
            if (subwarp == group) {
                work.template multiply<IN_FLIGHT>(tile, start, end, 1);
            } else {
                int member = (lane & ((1 << subwarp) - 1)) >> group;
                work.template multiply<IN_FLIGHT>(tile, start + member, end,
                                                  1 << (subwarp - group));
                work.add_up_subwarp(group, subwarp);
                has_sums = has_sums && member == 0;
            }
            if (has_sums && has_columns)
                finish(subrow, work.sums);
            if (!long_lanes)
                break;
            subrow = first + ((__ffs(long_lanes) - 1) >> usual_subwarp);
            long_lanes &= ~(((1u << (1 << usual_subwarp)) - 1) << (__ffs(long_lanes) - 1));
            subwarp = WARP_BITS;
            start = tile.start(subrow);
            end = tile.start(subrow + 1);
            has_sums = true;
        }
    }
}

} // namespace spmm::tile
