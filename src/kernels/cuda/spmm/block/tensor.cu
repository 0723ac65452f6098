// The `tensor` layout, for f16 and bf16 where eight rows share many columns. The simple kernel
// spends an instruction on each product. Here a warp takes 8 rows, 16 of their columns at a step,
// and 64 columns of x, and tensor cores multiply them with products and sums in f32. CSR's rows are
// first condensed into dense windows (as in TC-GNN: Wang et al., arXiv:2112.02052). The warp
// computes the transpose of its part of y, because the instruction's shape is 16 x 8.
#include "kernels/cuda/spmm/block/block_rows.cuh"

namespace spmm::tensor {

constexpr int THREADS = 256, HEIGHT = WINDOW_HEIGHT;
constexpr int QUAD = 4; // These lanes share a chunk of columns, and each loads QUAD rows of x.
constexpr int CHUNK = WIDE<__half>;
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
        : "+f"(sums[0][column]), "+f"(sums[1][column]), "+f"(sums[0][column + 1]),                 \
          "+f"(sums[1][column + 1])                                                                \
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
    for (int64_t entry = csr.first_entry_from(row, first);
         entry < csr.offsets[row + 1] && csr.col_index[entry] <= last; entry++)
        sums.add_product(float(static_cast<Half *>(csr.values.array)[entry]),
                         x.template load<CHUNK>(uint32_t(csr.col_index[entry])));
    return sums;
}

__device__ bool has_nan(const Chunk<float, CHUNK> &sums) {
    bool is_nan = false;
#pragma unroll
    for (float sum : sums.values)
        is_nan = is_nan || sum != sum;
    return is_nan;
}

template <typename Half>
__global__ void __launch_bounds__(THREADS)
    multiply_on_tensor_cores(BlockRows rows, bool has_gaps, Matrix csr, DenseInput<Half> x,
                             DenseOutput<float> output) {
    if (thread_index() / WARP >= rows.slice_count())
        return;
    BlockSlice slice = rows.slice(thread_index() / WARP);
    int quad = lane_id() / QUAD, quad_lane = lane_id() % QUAD, column = quad * CHUNK;
    const uint16_t *values = rows.values_of<uint16_t>(slice) + quad;
    x = x.from_column(column);
    Chunk<float, CHUNK> sums[2] = {};
#pragma unroll 2
    for (int first = 0; first < slice.steps; first += QUAD * QUAD) {
        Chunk<uint32_t, CHUNK / 2> pairs[QUAD];
        uint32_t a[QUAD];
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            int step = first + i * QUAD + quad_lane;
            bool exists = step < slice.steps;
            const char *row = x.address(rows.row_of_x(slice, exists ? step : 0));
            pairs[i] = load_cached(reinterpret_cast<const Chunk<uint32_t, CHUNK / 2> *>(row),
                                   exists && column < output.columns);
            a[i] = load_cached(values + int64_t(step) * rows.height, exists && quad < slice.height);
        }
#pragma unroll
        for (int pair = 0; pair < CHUNK / 2; pair++) {
            auto step_pair = [&](int i) { return pairs[i][pair]; };
            multiply_add<Half>(
                sums, 2 * pair,
                {low_halves(step_pair(0), step_pair(1)), high_halves(step_pair(0), step_pair(1)),
                 low_halves(step_pair(2), step_pair(3)), high_halves(step_pair(2), step_pair(3))},
                {low_halves(a[0], a[1]), low_halves(a[2], a[3])});
        }
    }
#pragma unroll
    for (int i = 0; i < 2; i++) {
        int row = 2 * quad_lane + i;
        if (column >= output.columns || row >= slice.height)
            continue;
        if (has_gaps && has_nan(sums[i]))
            sums[i] =
                sum_from_csr(csr, int64_t(slice.subrow.node) * HEIGHT + row,
                             rows.row_of_x(slice, 0), rows.row_of_x(slice, slice.steps - 1), x);
        rows.store(slice, row, column, sums[i], output);
    }
}

struct TensorLayout : BlockRowLayout {
    void build_matrix(const spb_matrix &a, const matrix_survey &) override {
        matrix = a;
        needs_wide_x = needs_matrix_values = true;
        cut_block_rows(a, HEIGHT);
    }

    void run_pass(const Pass &pass) const override {
        Matrix csr(matrix);
        csr.values.array = pass.values;
        for_each_panel(pass, PANEL, [&](const Pass &panel) {
            auto run_as = [&](auto half) {
                enqueue(pass.stream, multiply_on_tensor_cores<decltype(half)>,
                        {ceil_div(rows.slice_count() * WARP, THREADS), THREADS}, rows_for(pass),
                        matrix.format != SPB_BSR, csr, panel, panel);
            };
            pass.type == SPB_F16 ? run_as(__half{}) : run_as(__nv_bfloat16{});
        });
    }

    spb_matrix matrix = {};
};

Layout *create() {
    return new TensorLayout;
}

} // namespace spmm::tensor
