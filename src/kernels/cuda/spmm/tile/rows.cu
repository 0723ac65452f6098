// A row-major x. A group of lanes takes a row, with some of its columns in each lane. The tile's
// entries are staged in shared memory first, which leaves one load from memory for each step.
#include "kernels/cuda/spmm/tile/lanes.cuh"

namespace {

// A tile's rows of y in shared memory. They leave it a column at a time, in whole sectors.
template <typename Value, int HEIGHT>
struct RowBuffer {
    using Sum = SumOf<Value>;
    const StagedTile<Value, HEIGHT> &tile;
    int row_bytes;

    template <int COUNT>
    __device__ Chunk<Sum, COUNT> &at(int row, int column) const {
        return *reinterpret_cast<Chunk<Sum, COUNT> *>(tile.rest + row * row_bytes +
                                                      column * int(sizeof(Sum)));
    }

    // The whole block calls this.
    __device__ void flush(const DenseOutput<Sum> &output) const {
        constexpr int COUNT = WIDE<Sum>;
        __syncthreads();
#pragma unroll 1
        for (int row = lane_id(); row < tile.pieces * HEIGHT; row += WARP) {
            Target target = tile.target(row / HEIGHT);
#pragma unroll 1
            for (int column = threadIdx.x / WARP * COUNT; column < output.columns;
                 column += blockDim.x / WARP * COUNT)
                store_rows<HEIGHT, 1>(target, row % HEIGHT, column, &at<COUNT>(row, column),
                                      output);
        }
    }
};

// More blocks gain more than more loads in flight, where the sums leave registers for them.
template <typename Value, int HEIGHT>
constexpr int BLOCKS = std::is_floating_point_v<Value> &&HEIGHT == 1 ? 5 : 4;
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
        [&](int piece, const auto *sums) {
            if (!BUFFERS_Y)
                store_rows<HEIGHT, HEIGHT>(tile.target(piece), 0, column, sums, output);
            else
#pragma unroll
                for (int row = 0; row < HEIGHT; row++)
                    buffer.template at<COUNT>(piece * HEIGHT + row, column) = sums[row];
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

} // namespace

spb_status TileProduct::run_on_rows(const Tiles &current, const Pass &pass,
                                    spb_error *error) const {
    return with_chunk(pass.type, pass.x.is_wide, [&](auto value, auto count) {
        using Value = decltype(value);
        constexpr int COUNT = decltype(count)::value;
        bool buffers_y = how.buffered_columns > 0 && COUNT == WIDE<Value>;
        auto kernel = buffers_y ? kernel_for<Value, WIDE<Value>, true>(how.height)
                                : kernel_for<Value, COUNT, false>(how.height);
        int width = buffers_y ? how.buffered_columns : WARP * COUNT;
        return for_each_panel(pass, width, [&](const Pass &panel) {
            return launch(kernel, grid(), pass.stream, error, current,
                          group_bits(panel.columns, COUNT), buffered_row_bytes,
                          DenseInput<Value>(panel), DenseOutput<SumOf<Value>>(panel));
        });
    });
}
