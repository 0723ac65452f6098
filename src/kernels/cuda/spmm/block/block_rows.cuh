// Rows of dense column-major blocks: BSR's own arrays, or the condensed columns of `tensor`.
#pragma once

#include "kernels/cuda/spmm/product.cuh"

// What a group or a warp takes: some rows of a piece. Its steps are the columns of its blocks.
struct BlockSlice {
    Piece piece;
    int top, height, steps; // `top` is the first row's place in the blocks
};

struct BlockRows {
    static constexpr int LONGEST_PIECE = 256; // in steps, unless one block has more
    static constexpr int FRACTION_BITS = 16;

    const Piece *pieces;
    int64_t piece_count, rows;
    Indices columns;
    const void *values;
    int width, height; // of a block
    int slices, slice_height;
    int inverse_width; // divides a piece's step by `width` exactly

    // Fills in the rest from the members up to `height`.
    spb_status cut(Indices offsets, int tallest_slice, Pieces *list, SplitNodes *split,
                   spb_error *error) {
        int blocks = int(max64(LONGEST_PIECE / width, 1));
        Nodes nodes = {ceil_div(rows, height), height, rows, offsets, columns, nullptr};
        RETURN_IF_FAILED(list->cut(nodes, {blocks}, split, error));
        pieces = list->list;
        piece_count = list->count;
        slices = int(ceil_div(height, tallest_slice));
        slice_height = int(ceil_div(height, slices));
        inverse_width = blocks > 1 ? int(ceil_div(1 << FRACTION_BITS, width)) : 0;
        return SPB_OK;
    }

    BlockRows with_values(const void *moved) const {
        BlockRows rows = *this;
        rows.values = moved;
        return rows;
    }

    __host__ __device__ int64_t slice_count() const {
        return piece_count * slices;
    }

    __device__ BlockSlice slice(int64_t number) const {
        int64_t at = slices == 1 ? number : number / slices;
        Piece piece = load_cached(pieces + at);
        int top = int(number - at * slices) * slice_height;
        int below = int(min(int64_t(height), rows - int64_t(piece.node) * height)) - top;
        return {piece, top, min(slice_height, below),
                int(pieces[at + 1].first_item - piece.first_item) * width};
    }

    __device__ uint32_t row_of_x(const BlockSlice &slice, int step) const {
        int block = step * inverse_width >> FRACTION_BITS;
        return uint32_t(columns[slice.piece.first_item + block] - block) * width + step;
    }

    // The slice's first value. Those of the next step lie `height` further.
    template <typename Value>
    __device__ const Value *values_of(const BlockSlice &slice) const {
        return static_cast<const Value *>(values) + slice.piece.first_item * width * height +
               slice.top;
    }

    template <typename Sum, int COUNT>
    __device__ void store(const BlockSlice &slice, int row, int column, Chunk<Sum, COUNT> sums,
                          const DenseOutput<Sum> &output) const {
        if (row >= slice.height)
            return;
        if (slice.piece.partial == Piece::WHOLE)
            output.store(slice.piece.node * height + slice.top + row, column, sums);
        else
            output.template partial<COUNT>(slice.piece.partial * height + slice.top + row, column) =
                sums;
    }
};

inline BlockRows rows_of_bsr(const spb_matrix &bsr) {
    BlockRows rows = {};
    rows.rows = round_up(bsr.rows, bsr.block);
    rows.columns = {bsr.col_index, bsr.index};
    rows.values = bsr.values;
    rows.width = rows.height = int(bsr.block);
    return rows;
}
