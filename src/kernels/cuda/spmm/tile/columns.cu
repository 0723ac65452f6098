// Multiplies tiles by a column-major x where it lies, which saves transposing it. A lane takes a
// row, so neighbouring lanes read neighbouring values wherever the rows are alike. The staged tile
// serves a few columns after another.
#include "kernels/cuda/spmm/tile/lanes.cuh"

namespace spmm::tile {

template <typename Value, int COUNT, int IN_FLIGHT, int BLOCKS>
__global__ void __launch_bounds__(MOST_TILE_THREADS, blocks_that_fit(MOST_TILE_THREADS, BLOCKS))
    multiply_staged_columns(Tiles tiles, DenseOperand x, DenseOutput<SumOf<Value>> output) {
    extern __shared__ uint4 shared[];
    StagedTile<Value, 1> tile(tiles, shared);
#pragma unroll 1
    for (int column = 0; column < output.columns; column += COUNT)
        multiply_tile<COUNT, IN_FLIGHT>(
            tile, 0, ColumnInput<Value, COUNT>(x, column, output.columns), true,
            [&](int subrow, const auto *sums) {
                store_rows<1, 1>(tile.target(subrow), 0, column, sums, output);
            });
}

void TileLayout::run_on_columns(const Tiles &current_tiles, const Pass &pass) const {
    with_value_type(pass.type, [&](auto value) {
        using Value = decltype(value);
        constexpr int COUNT = sizeof(Value) < WIDE_BYTES ? COLUMNS_AT_ONCE : 2;
        constexpr int IN_FLIGHT = sizeof(Value) < WIDE_BYTES ? 4 : 3;
        constexpr int BLOCKS = sizeof(Value) == sizeof(double) ? 3 : 4;
        DenseOutput<SumOf<Value>> output(pass);
        // A lane's columns can be more than one chunk, and so overrun a row of whole chunks.
        output.y.is_wide = false;
        enqueue(pass.stream, multiply_staged_columns<Value, COUNT, IN_FLIGHT, BLOCKS>, grid,
                current_tiles, pass.x, output);
    });
}

} // namespace spmm::tile
