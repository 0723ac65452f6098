// f16 and bf16 on tensor cores, with products and sums in f32. A warp takes 8 rows, 16 of their
// columns at a step, and 64 columns of x. It computes the transpose of its part of y, because the
// instruction's shape is 16 x 8.
#include "kernels/cuda/spmm/block/condensed.cuh"

namespace {

constexpr int THREADS = 256, HEIGHT = CondensedWindows::HEIGHT;
constexpr int QUAD = 4;  // lanes that share a chunk of columns; each loads as many rows of x
constexpr int CHUNK = 8; // halves
constexpr int PANEL = WARP / QUAD * CHUNK;

// Each operand register holds two halves. The sums are of two columns of y, in two rows.
template <typename Half>
__device__ void multiply_add([[maybe_unused]] Chunk<float, CHUNK> (&sums)[2],
                             [[maybe_unused]] int column, [[maybe_unused]] uint4 x,
                             [[maybe_unused]] uint2 a) {
#if __CUDA_ARCH__ >= 800
#define MMA(type)                                                                                  \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                             \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                          \
        : "+f"(sums[0].at[column]), "+f"(sums[1].at[column]), "+f"(sums[0].at[column + 1]),        \
          "+f"(sums[1].at[column + 1])                                                             \
        : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(a.x), "r"(a.y))
    if constexpr (std::is_same_v<Half, __half>)
        MMA("f16");
    else
        MMA("bf16");
#undef MMA
#endif
}

__device__ uint32_t low_halves(uint32_t first, uint32_t second) {
    return __byte_perm(first, second, 0x5410);
}

__device__ uint32_t high_halves(uint32_t first, uint32_t second) {
    return __byte_perm(first, second, 0x7632);
}

// A zero in a gap makes NaN of an infinity in x that its row does not use. Such a sum is made
// again from the row's own entries.
template <typename Half>
__device__ __noinline__ Chunk<float, CHUNK> sum_from_csr(Matrix csr, int64_t row, uint32_t first,
                                                         uint32_t last, DenseInput<Half> x) {
    Chunk<float, CHUNK> sums = {};
    for (int64_t at = csr.first_entry_from(row, first);
         at < csr.offsets[row + 1] && csr.col_index[at] <= last; at++)
        sums.add_product(float(static_cast<Half *>(csr.values.array)[at]),
                         x.template load<CHUNK>(uint32_t(csr.col_index[at])));
    return sums;
}

__device__ bool has_nan(const Chunk<float, CHUNK> &sums) {
    bool found = false;
#pragma unroll
    for (float sum : sums.at)
        found = found || sum != sum;
    return found;
}

template <typename Half>
__global__ void __launch_bounds__(THREADS)
    multiply_on_tensor_cores(BlockRows rows, bool has_gaps, Matrix csr, DenseInput<Half> x,
                             DenseOutput<float> output) {
    if (thread_index() / WARP >= rows.slice_count())
        return;
    BlockSlice slice = rows.slice(thread_index() / WARP);
    int quad = lane_id() / QUAD, in_quad = lane_id() % QUAD, column = quad * CHUNK;
    const uint16_t *values = rows.values_of<uint16_t>(slice) + quad;
    x = x.from_column(column);
    Chunk<float, CHUNK> sums[2] = {};
#pragma unroll 2
    for (int first = 0; first < slice.steps; first += QUAD * QUAD) {
        Chunk<uint32_t, CHUNK / 2> pairs[QUAD];
        uint32_t a[QUAD];
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            int step = first + i * QUAD + in_quad;
            bool exists = step < slice.steps;
            const char *row = x.address(rows.row_of_x(slice, exists ? step : 0));
            pairs[i] = load_cached(reinterpret_cast<const Chunk<uint32_t, CHUNK / 2> *>(row),
                                   exists && column < output.columns);
            a[i] = load_cached(values + int64_t(step) * rows.height, exists && quad < slice.height);
        }
#pragma unroll
        for (int pair = 0; pair < CHUNK / 2; pair++) {
            auto of_step = [&](int i) { return pairs[i].at[pair]; };
            multiply_add<Half>(
                sums, 2 * pair,
                {low_halves(of_step(0), of_step(1)), high_halves(of_step(0), of_step(1)),
                 low_halves(of_step(2), of_step(3)), high_halves(of_step(2), of_step(3))},
                {low_halves(a[0], a[1]), low_halves(a[2], a[3])});
        }
    }
#pragma unroll
    for (int i = 0; i < 2; i++) {
        int row = 2 * in_quad + i;
        if (column >= output.columns || row >= slice.height)
            continue;
        if (has_gaps && has_nan(sums[i]))
            sums[i] =
                sum_from_csr(csr, int64_t(slice.piece.node) * HEIGHT + row, rows.row_of_x(slice, 0),
                             rows.row_of_x(slice, slice.steps - 1), x);
        rows.store(slice, row, column, sums[i], output);
    }
}

class TensorProduct : public Product {
    spb_status build(const spb_matrix &a, const spmm_survey &, const spmm_choice &,
                     spb_error *error) override {
        matrix = a;
        needs_wide_x = true;
        copies_values = a.format != SPB_BSR;
        Indices offsets = {a.offsets, a.index};
        if (a.format == SPB_BSR) {
            rows = rows_of_bsr(a);
        } else {
            RETURN_IF_FAILED(windows.build(a, error));
            rows = windows.rows;
            offsets = {windows.offsets, SPB_I64};
        }
        RETURN_IF_FAILED(rows.cut(offsets, HEIGHT, &pieces, &split, error));
        stored = pieces.items * rows.width * rows.height;
        bytes = stored * type_size(a.type) + pieces.items * index_size(rows.columns.width) +
                pieces.count * sizeof(Piece);
        return SPB_OK;
    }

    template <typename Half>
    spb_status run_as(const Pass &pass, spb_error *error) const {
        return for_each_panel(pass, PANEL, [&](const Pass &panel) {
            return launch(multiply_on_tensor_cores<Half>,
                          {ceil_div(rows.slice_count() * WARP, THREADS), THREADS}, pass.stream,
                          error, copies_values ? rows : rows.with_values(pass.values),
                          matrix.format != SPB_BSR, matrix, DenseInput<Half>(panel),
                          DenseOutput<float>(panel));
        });
    }

    spb_status run(const Pass &pass, spb_error *error) const override {
        return pass.type == SPB_F16 ? run_as<__half>(pass, error)
                                    : run_as<__nv_bfloat16>(pass, error);
    }

    spb_matrix matrix = {};
    CondensedWindows windows;
    BlockRows rows = {};
    Pieces pieces;
};

} // namespace

spb_status has_tensor_kernel(bool *has, spb_error *error) {
    cudaFuncAttributes facts;
    RETURN_IF_FAILED(
        CUDA_CALL(error, cudaFuncGetAttributes, &facts, multiply_on_tensor_cores<__half>));
    *has = facts.ptxVersion >= FIRST_TENSOR_CAPABILITY;
    return SPB_OK;
}

Product *new_tensor_product() {
    return new TensorProduct;
}
