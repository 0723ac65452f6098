// A group of lanes takes up to four rows of a block row, so each row of x that it loads serves
// all of those from registers.
#include "kernels/cuda/spmm/block/block_rows.cuh"

namespace {

constexpr int THREADS = 256, TALLEST_SLICE = 4;

template <typename Value, int COUNT>
__global__ void __launch_bounds__(THREADS)
    multiply_block_rows(BlockRows rows, int group, DenseInput<Value> x,
                        DenseOutput<SumOf<Value>> output) {
    using Sum = SumOf<Value>;
    constexpr int IN_FLIGHT = sizeof(Value) < 16 ? 3 : 2;
    int column = (threadIdx.x & ((1 << group) - 1)) * COUNT;
    if (thread_index() >> group >= rows.slice_count() || column >= output.columns)
        return;
    BlockSlice slice = rows.slice(thread_index() >> group);
    const Value *values = rows.values_of<Value>(slice);
    x = x.from_column(column);
    Chunk<Sum, COUNT> sums[TALLEST_SLICE] = {};
#pragma unroll 1
    for (int first = 0; first < slice.steps; first += IN_FLIGHT) {
        Chunk<Value, COUNT> chunks[IN_FLIGHT];
        Value factors[IN_FLIGHT][TALLEST_SLICE];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++, values += rows.height) {
            bool exists = first + i < slice.steps;
            chunks[i] =
                x.template load<COUNT>(rows.row_of_x(slice, exists ? first + i : 0), exists);
#pragma unroll
            for (int row = 0; row < TALLEST_SLICE; row++)
                factors[i][row] = load_cached(values + row, exists && row < slice.height);
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
#pragma unroll
            for (int row = 0; row < TALLEST_SLICE; row++)
                sums[row].add_product(Sum(factors[i][row]), chunks[i]);
    }
#pragma unroll
    for (int row = 0; row < TALLEST_SLICE; row++)
        rows.store(slice, row, column, sums[row], output);
}

class BsrProduct : public Product {
    spb_status build(const spb_matrix &a, const spmm_survey &, const spmm_choice &,
                     spb_error *error) override {
        copies_values = false;
        rows = rows_of_bsr(a);
        RETURN_IF_FAILED(rows.cut({a.offsets, a.index}, TALLEST_SLICE, &pieces, &split, error));
        stored = a.stored;
        bytes = stored * type_size(a.type) + pieces.items * index_size(a.index) +
                pieces.count * sizeof(Piece);
        return SPB_OK;
    }

    spb_status run(const Pass &pass, spb_error *error) const override {
        return with_chunk(pass.type, pass.x.is_wide, [&](auto value, auto count) {
            using Value = decltype(value);
            constexpr int COUNT = decltype(count)::value;
            return for_each_panel(pass, WARP * COUNT, [&](const Pass &panel) {
                int group = group_bits(panel.columns, COUNT);
                return launch(multiply_block_rows<Value, COUNT>,
                              {ceil_div(rows.slice_count() << group, THREADS), THREADS},
                              pass.stream, error, rows.with_values(pass.values), group,
                              DenseInput<Value>(panel), DenseOutput<SumOf<Value>>(panel));
            });
        });
    }

    BlockRows rows = {};
    Pieces pieces;
};

} // namespace

Product *new_bsr_product() {
    return new BsrProduct;
}
