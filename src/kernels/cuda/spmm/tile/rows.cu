// A row-major x. A group of lanes takes a row, with some of its columns in each lane. The tile's
// entries are staged in shared memory first, which leaves one load from memory for each step.
#include "kernels/cuda/spmm/tile/lanes.cuh"

namespace {

template <typename Value, int HEIGHT, int COUNT, int IN_FLIGHT, int BLOCKS>
__global__ void __launch_bounds__(MOST_TILE_THREADS, blocks_that_fit(MOST_TILE_THREADS, BLOCKS))
    multiply_staged_rows(Tiles tiles, int group, DenseInput<Value> x,
                         DenseOutput<SumOf<Value>> output) {
    extern __shared__ uint4 shared[];
    StagedTile<Value, HEIGHT> tile(tiles, shared);
    // A lane beyond the last column loads column 0, and stores nothing.
    int column = (threadIdx.x & ((1 << group) - 1)) * COUNT;
    multiply_tile<COUNT, IN_FLIGHT>(tile, group, column,
                                    x.from_column(column < output.columns ? column : 0), output);
}

} // namespace

spb_status TileProduct::run_on_rows(const Tiles &current, const Pass &pass,
                                    spb_error *error) const {
    return with_chunk(pass.type, pass.x.is_wide, [&](auto value, auto count) {
        using Value = decltype(value);
        constexpr int COUNT = decltype(count)::value;
        // More blocks gain more than more loads in flight, where the sums leave registers for them.
        constexpr bool IS_LEAN = std::is_floating_point_v<Value>;
        auto kernel = multiply_staged_rows<Value, 1, COUNT, (IS_LEAN ? 4 : 6), (IS_LEAN ? 5 : 4)>;
        if constexpr (std::is_floating_point_v<Value>) {
            if (how.height == 2)
                kernel = multiply_staged_rows<Value, 2, COUNT, 4, 4>;
            if (how.height == 3)
                kernel = multiply_staged_rows<Value, 3, COUNT, 4, 4>;
        }
        return for_each_panel(pass, WARP * COUNT, [&](const Pass &panel) {
            return launch(kernel, grid(), pass.stream, error, current,
                          group_bits(panel.columns, COUNT), DenseInput<Value>(panel),
                          DenseOutput<SumOf<Value>>(panel));
        });
    });
}
