// Turns the rows' counts into C's offsets, and lists the wide rows by bin. The counting kernels
// have summed each tile of rows already, so one launch does it and no block waits for another.
#pragma once

#include "kernels/cuda/spgemm/group.cuh"

namespace spgemm {

constexpr int SCAN_THREADS = 1024;

// The list of a bin starts at `lists + bin * list_size`. Rows stay in order within runs of 32.
__global__ void __launch_bounds__(SCAN_THREADS)
    scan_rows(Product product, int64_t first_offset, uint32_t *lists, uint32_t list_size,
              uint32_t *list_lengths) {
    static_assert(MOST_TILES <= SCAN_THREADS);
    int64_t offset, total;
    Group<true>::sum_below(
        threadIdx.x < blockIdx.x ? int64_t(product.tally->tile_entries[threadIdx.x]) : 0, offset);
    offset += first_offset;
    int64_t first = int64_t(blockIdx.x) << product.tile_bits;
    int64_t end = min(first + (1 << product.tile_bits), int64_t(product.rows) + 1);
    for (int64_t row = first + threadIdx.x; row - threadIdx.x < end; row += SCAN_THREADS) {
        int bin = row < product.rows ? product.row_bins[row] : SHORT_ROW;
        int64_t entries = row < product.rows ? product.row_entries[row] : 0;
        __syncthreads();
        int64_t row_offset = offset + Group<true>::sum_below(entries, total);
        offset += total;
        if (row < end)
            product.c_offsets.set(row, row_offset);
        if (row == product.rows)
            product.tally->entries = row_offset;

        unsigned peers = __match_any_sync(ALL_LANES, bin);
        uint32_t leader = __ffs(peers) - 1, place = 0;
        if (bin != SHORT_ROW && lane_id() == leader)
            place = atomicAdd(&list_lengths[bin], __popc(peers));
        place = from_lane(place, leader) + __popc(peers & lanes_below());
        if (bin != SHORT_ROW)
            lists[uint64_t(bin) * list_size + place] = uint32_t(row);
    }
}

} // namespace spgemm
