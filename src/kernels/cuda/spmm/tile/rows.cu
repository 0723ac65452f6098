// Multiplies tiles by a row-major x. A group of lanes takes a row, with a chunk of its columns in
// each lane.
#include "kernels/cuda/spmm/tile/lanes.cuh"

namespace spmm::tile {

// Holds a tile's rows of y in shared memory, and stores them by columns, in whole sectors.
template <typename Value, int HEIGHT>
struct RowBuffer {
    using Sum = SumOf<Value>;
    const StagedTile<Value, HEIGHT> &tile;
    int row_bytes;

    template <int COUNT>
    __device__ Chunk<Sum, COUNT> &chunk(int row, int column) const {
        return *reinterpret_cast<Chunk<Sum, COUNT> *>(tile.free_memory + row * row_bytes +
                                                      column * int(sizeof(Sum)));
    }

    // The whole block stores the rows.
    __device__ void flush(const DenseOutput<Sum> &output) const {
        constexpr int COUNT = WIDE<Sum>;
        __syncthreads();
#pragma unroll 1
        for (int row = lane_id(); row < tile.subrows * HEIGHT; row += WARP) {
            Target target = tile.target(row / HEIGHT);
#pragma unroll 1
            for (int column = threadIdx.x / WARP * COUNT; column < output.columns;
                 column += blockDim.x / WARP * COUNT)
                store_rows<HEIGHT, 1>(target, row % HEIGHT, column, &chunk<COUNT>(row, column),
                                      output);
        }
    }
};

// More blocks gain more than more loads in flight do, if the sums leave registers for them.
template <typename Value, int HEIGHT>
constexpr int BLOCKS = (std::is_floating_point_v<Value> && HEIGHT == 1) ? 5 : 4;
template <typename Value>
constexpr int IN_FLIGHT = std::is_floating_point_v<Value> ? 4 : 6;

template <typename Value, int HEIGHT, int COUNT, bool BUFFERS_Y>
__global__ void __launch_bounds__(MOST_TILE_THREADS,
                                  blocks_that_fit(MOST_TILE_THREADS, BLOCKS<Value, HEIGHT>))
    multiply_staged_rows(Tiles tiles, int group, int buffered_row_bytes, DenseInput<Value> x,
                         DenseOutput<SumOf<Value>> output) {
    extern __shared__ uint4 shared[];
    StagedTile<Value, HEIGHT> tile(tiles, shared);
    RowBuffer<Value, HEIGHT> buffer = {tile, buffered_row_bytes};
    // A lane beyond the last column loads column 0, and stores nothing.
    int column = (threadIdx.x & ((1 << group) - 1)) * COUNT;
    multiply_tile<COUNT, IN_FLIGHT<Value>>(
        tile, group, x.from_column(column < output.columns ? column : 0), column < output.columns,
        [&](int subrow, const auto *sums) {
            if (!BUFFERS_Y)
                store_rows<HEIGHT, HEIGHT>(tile.target(subrow), 0, column, sums, output);
            else
#pragma unroll
                for (int row = 0; row < HEIGHT; row++)
                    buffer.template chunk<COUNT>(subrow * HEIGHT + row, column) = sums[row];
        });
    if (BUFFERS_Y)
        buffer.flush(output);
}

template <typename Value, int COUNT, bool BUFFERS_Y>
auto kernel_for([[maybe_unused]] int height) {
    if constexpr (std::is_floating_point_v<Value>)
        if (height > 1)
            return height == 2 ? multiply_staged_rows<Value, 2, COUNT, BUFFERS_Y>
                               : multiply_staged_rows<Value, 3, COUNT, BUFFERS_Y>;
    return multiply_staged_rows<Value, 1, COUNT, BUFFERS_Y>;
}

void TileLayout::run_on_rows(const Tiles &current_tiles, const Pass &pass) const {
    with_chunk(pass.type, pass.x.is_wide, [&](auto value, auto count) {
        using Value = decltype(value);
        constexpr int COUNT = decltype(count)::value;
        bool buffers_y = settings.buffered_columns > 0 && COUNT == WIDE<Value>;
        auto kernel = buffers_y ? kernel_for<Value, WIDE<Value>, true>(settings.height)
                                : kernel_for<Value, COUNT, false>(settings.height);
        int width = buffers_y ? settings.buffered_columns : WARP * COUNT;
        for_each_panel(pass, width, [&](const Pass &panel) {
            enqueue(pass.stream, kernel, grid, current_tiles, group_bits(panel.columns, COUNT),
                    buffered_row_bytes, panel, panel);
        });
    });
}

} // namespace spmm::tile
