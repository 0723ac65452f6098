// A column-major x, read where it lies. A lane takes a row, so neighbouring lanes read neighbouring
// values wherever the rows are alike. The staged tile serves a few columns after another.
#include "kernels/cuda/spmm/tile/lanes.cuh"

namespace {

template <typename Value, int COUNT, int IN_FLIGHT, int BLOCKS>
__global__ void __launch_bounds__(256, blocks_that_fit(256, BLOCKS))
    multiply_staged_columns(Tiles tiles, DenseOperand x, DenseOutput<SumOf<Value>> output) {
    extern __shared__ uint4 shared[];
    StagedTile<Value, 1> tile(tiles, shared);
#pragma unroll 1
    for (int column = 0; column < output.columns; column += COUNT)
        multiply_tile<COUNT, IN_FLIGHT>(
            tiles, tile, 0, column, ColumnInput<Value, COUNT>(x, column, output.columns), output);
}

} // namespace

spb_status TileProduct::run_on_columns(const Tiles &current, const Pass &pass,
                                       spb_error *error) const {
    return with_value_type(pass.type, [&](auto value) {
        using Value = decltype(value);
        constexpr int COUNT = sizeof(Value) < WIDE_BYTES ? COLUMNS_AT_ONCE : 2;
        auto kernel = multiply_staged_columns < Value, COUNT, sizeof(Value) < 8 ? 4 : 3, 4 > ;
        if constexpr (std::is_floating_point_v<Value>) {
            if (how.variant == 1)
                kernel = multiply_staged_columns < Value, COUNT, sizeof(Value) < 8 ? 7 : 4, 3 > ;
            if (how.variant == 2)
                kernel = multiply_staged_columns < Value, sizeof(Value) < 8 ? 4 : 2,
                sizeof(Value) < 8 ? 3 : 4, 5 > ;
        }
        return launch(kernel, grid(), pass.stream, error, current, pass.x,
                      DenseOutput<SumOf<Value>>(pass));
    });
}
