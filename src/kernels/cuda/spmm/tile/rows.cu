// A row-major x. A group of lanes takes a row, with some of its columns in each lane. The tile's
// entries are staged in shared memory first, which leaves one load from memory for each step.
#include "kernels/cuda/spmm/tile/lanes.cuh"

namespace {

template <typename Value, int HEIGHT, int COUNT, int IN_FLIGHT, int MOST_THREADS, int BLOCKS>
__global__ void __launch_bounds__(MOST_THREADS, blocks_that_fit(MOST_THREADS, BLOCKS))
    multiply_staged_rows(Tiles tiles, int group, DenseInput<Value> x,
                         DenseOutput<SumOf<Value>> output) {
    extern __shared__ uint4 shared[];
    StagedTile<Value, HEIGHT> tile(tiles, shared);
    if (tiles.prefetch_x)
#pragma unroll 1
        for (int piece = threadIdx.x; piece < tile.pieces; piece += blockDim.x)
            if (int end = tile.start(piece + 1); end > 0)
#pragma unroll 1
                for (int at = 0; at < output.columns * int(sizeof(Value)); at += 128)
                    prefetch_line(x.address(tile.columns[end - 1]) + at);
    // A lane beyond the last column loads column 0, and stores nothing.
    int column = (threadIdx.x & ((1 << group) - 1)) * COUNT;
    multiply_tile<COUNT, IN_FLIGHT>(tiles, tile, group, column,
                                    x.from_column(column < output.columns ? column : 0), output);
}

} // namespace

spb_status TileProduct::run_on_rows(const Tiles &current, const Pass &pass,
                                    spb_error *error) const {
    return with_chunk(pass.type, pass.x.is_wide, [&](auto value, auto count) {
        using Value = decltype(value);
        constexpr int COUNT = decltype(count)::value;
        auto kernel = multiply_staged_rows<Value, 1, COUNT, 6, 256, 4>;
        if constexpr (COUNT > 1 &&
                      (std::is_floating_point_v<Value> || std::is_same_v<Value, __half>)) {
            if (how.variant == 1)
                kernel = multiply_staged_rows<Value, 1, COUNT, 4, 256, 5>;
            if (how.variant == 2)
                kernel = multiply_staged_rows < Value, 1, COUNT, sizeof(Value) == 2 ? 2 : 3, 256,
                6 > ;
        }
        if constexpr (std::is_floating_point_v<Value>) {
            if (how.height == 2)
                kernel = multiply_staged_rows<Value, 2, COUNT, 4, 256, 4>;
            if (how.height == 3)
                kernel = how.variant ? multiply_staged_rows<Value, 3, COUNT, 3, 256, 4>
                                     : multiply_staged_rows<Value, 3, COUNT, 4, 256, 4>;
        }
        return for_each_panel(pass, WARP * COUNT, [&](const Pass &panel) {
            return launch(kernel, grid(), pass.stream, error, current,
                          group_bits(panel.columns, COUNT), DenseInput<Value>(panel),
                          DenseOutput<SumOf<Value>>(panel));
        });
    });
}
