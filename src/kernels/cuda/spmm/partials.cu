// Adds up the partial sums of split rows.
#include "kernels/cuda/spmm/pieces.cuh"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;

// A warp or the whole block takes one row of a split node, and each group some of its pieces.
template <typename Sum, bool WHOLE_BLOCK>
__global__ void __launch_bounds__(THREADS)
    add_partials(const SplitNodes::Entry *entries, int64_t count, int height,
                 DenseOutput<Sum> output) {
    using Sums = Chunk<Sum, WIDE<Sum>>;
    constexpr int SHARERS = WHOLE_BLOCK ? THREADS : WARP;
    __shared__ Sums of_warps[WHOLE_BLOCK ? THREADS : 1];
    int64_t task = thread_index() / SHARERS;
    if (task >= count * height)
        return;
    SplitNodes::Entry node = entries[height == 1 ? task : task / height];
    int row = height == 1 ? 0 : int(task % height), sharer = threadIdx.x % SHARERS;
    int bits = group_bits(output.columns, WIDE<Sum>);
    for (int left = 0; left < output.columns && row < node.height; left += WIDE<Sum> << bits) {
        int column = left + (sharer & ((1 << bits) - 1)) * WIDE<Sum>;
        int pieces = column < output.columns ? node.pieces : 0;
        Sums sums = {};
#pragma unroll 8
        for (int piece = sharer >> bits; piece < pieces; piece += SHARERS >> bits)
            sums += load_cached(&output.template partial<WIDE<Sum>>(
                int64_t(node.first_partial + piece) * height + row, column));
        sums = sum_across_groups(sums, bits, 5);
        if constexpr (WHOLE_BLOCK) {
            __syncthreads();
            of_warps[threadIdx.x] = sums;
            __syncthreads();
            for (int warp = 1; warp < WARPS && sharer < WARP; warp++)
                sums += of_warps[warp * WARP + sharer];
        }
        if (sharer >> bits == 0 && column < output.columns)
            output.store(node.first_row + row, column, sums);
    }
}

} // namespace

spb_status SplitNodes::add_up(const Pass &pass, spb_error *error) const {
    return with_value_type(type_of_result(pass.type), [&](auto value) {
        using Sum = SumOf<decltype(value)>;
        DenseOutput<Sum> output(pass);
        RETURN_IF_FAILED(launch(add_partials<Sum, true>, {with_many * height, THREADS}, pass.stream,
                                error, entries.data() + with_few, with_many, height, output));
        return launch(add_partials<Sum, false>, {ceil_div(with_few * height, WARPS), THREADS},
                      pass.stream, error, entries.data(), with_few, height, output);
    });
}
