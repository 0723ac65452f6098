// `blocks` and `tensor` multiply rows of dense column-major blocks: BSR's own arrays, or a copy of
// CSR as condensed windows.
#pragma once

#include "kernels/cuda/spmm/passes.cuh"

namespace spmm {

// A group or a warp takes a slice: some rows of a subrow. Its steps are the columns of its blocks.
struct BlockSlice {
    Subrow subrow;
    int top, height, steps; // The slice starts at row `top` of the blocks.
};

struct BlockRows {

    static constexpr int FRACTION_BITS = 16;

    const Subrow *subrows;
    int64_t subrow_count, rows;
    Indices columns;
    const void *values;
    int width, height; // These are the sides of a block.
    int slices, slice_height;
    int inverse_width; // Multiplying by this divides any step by `width` exactly.

    __host__ __device__ int64_t slice_count() const {
        return subrow_count * slices;
    }

    __device__ BlockSlice slice(int64_t number) const {
        int64_t subrow_number = slices == 1 ? number : number / slices;
        Subrow subrow = load_cached(subrows + subrow_number);
        int top = int(number - subrow_number * slices) * slice_height;
        int rows_below = int(min(int64_t(height), rows - int64_t(subrow.node) * height)) - top;
        return {subrow, top, min(slice_height, rows_below),
                int(subrows[subrow_number + 1].first_item - subrow.first_item) * width};
    }

    __device__ uint32_t row_of_x(const BlockSlice &slice, int step) const {
        int block = step * inverse_width >> FRACTION_BITS;
        return uint32_t(columns[slice.subrow.first_item + block] - block) * width + step;
    }

    // Returns the slice's first value. The next step's values lie `height` further.
    template <typename Value>
    __device__ const Value *values_of(const BlockSlice &slice) const {
        return static_cast<const Value *>(values) + slice.subrow.first_item * width * height +
               slice.top;
    }

    template <typename Sum, int COUNT>
    __device__ void store(const BlockSlice &slice, int row, int column, Chunk<Sum, COUNT> sums,
                          const DenseOutput<Sum> &output) const {
        if (row >= slice.height)
            return;
        if (slice.subrow.partial == Subrow::WHOLE)
            output.store(slice.subrow.node * height + slice.top + row, column, sums);
        else
            output.template partial<COUNT>(slice.subrow.partial * height + slice.top + row,
                                           column) = sums;
    }
};

struct BlockRowLayout : PassLayout {
    // Takes BSR as it is, and condenses CSR.
    void cut_block_rows(const spb_matrix &a, int tallest_slice);
    Indices condense(const spb_matrix &csr);

    BlockRows rows_for(const Pass &pass) const {
        BlockRows current_rows = rows;
        current_rows.values = value_copy.start ? value_copy.start : pass.values;
        return current_rows;
    }

    BlockRows rows = {};
};

} // namespace spmm
