// The `blocks` layout, on BSR's own arrays. The simple kernel loads a row of x for every value.
// Here a group of lanes takes up to four rows of a block row, so each row of x that it loads serves
// them all from registers (register blocking, as in PETSc's BAIJ).
#include "kernels/cuda/spmm/block/block_rows.cuh"

namespace spmm::bsr {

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

struct BsrLayout : BlockRowLayout {
    void build_matrix(const spb_matrix &a, const matrix_survey &) override {
        cut_block_rows(a, TALLEST_SLICE);
    }

    void run_pass(const Pass &pass) const override {
        with_chunk(pass.type, pass.x.is_wide, [&](auto value, auto count) {
            constexpr int COUNT = decltype(count)::value;
            for_each_panel(pass, WARP * COUNT, [&](const Pass &panel) {
                int group = group_bits(panel.columns, COUNT);
                enqueue(pass.stream, multiply_block_rows<decltype(value), COUNT>,
                        {ceil_div(rows.slice_count() << group, THREADS), THREADS}, rows_for(pass),
                        group, panel, panel);
            });
        });
    }
};

Layout *create() {
    return new BsrLayout;
}

} // namespace spmm::bsr
