// The classic CSR kernel, a warp for each row, as the back end `warp`.
#include <cstdio>
#include <spbench.h>

constexpr int WARP = 32, ROWS_A_BLOCK = 8;

static __global__ void multiply(int64_t rows, const int *offsets, const int *columns,
                                const double *values, const double *x, double alpha, double beta,
                                double *y) {
    int64_t row = int64_t(blockIdx.x) * ROWS_A_BLOCK + threadIdx.y;
    if (row >= rows)
        return;
    double sum = 0;
    for (int64_t at = int64_t(offsets[row]) + threadIdx.x; at < offsets[row + 1]; at += WARP)
        sum += values[at] * x[columns[at]];
    for (int step = WARP / 2; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x == 0) // with beta = 0, y may hold NaN
        y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
}

// Only enqueues, and only on the problem's stream, so that spbench can replay it as a graph.
static spb_status run(const spb_problem *problem, void *, spb_error *error) {
    const spb_matrix &a = *problem->a;
    unsigned blocks = unsigned(a.rows / ROWS_A_BLOCK + 1);
    multiply<<<blocks, dim3(WARP, ROWS_A_BLOCK), 0, cudaStream_t(problem->stream)>>>(
        a.rows, static_cast<int *>(a.offsets), static_cast<int *>(a.col_index),
        static_cast<double *>(a.values), static_cast<const double *>(problem->x), problem->alpha.re,
        problem->beta.re, static_cast<double *>(problem->y));
    cudaError_t result = cudaGetLastError();
    if (result == cudaSuccess)
        return SPB_OK;
    snprintf(error->message, sizeof error->message, "%s", cudaGetErrorString(result));
    return SPB_FAILED;
}

static constexpr spb_kernel describe() {
    spb_kernel kernel = {};
    kernel.backend = "warp";
    kernel.alg = "row-a-warp";
    kernel.format = SPB_CSR;
    kernel.place = SPB_DEVICE;
    kernel.types = SPB_BIT(SPB_F64);
    kernel.indices = SPB_BIT(SPB_I32);
    kernel.flags = SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC;
    kernel.run = run;
    return kernel;
}

static const spb_kernel kernels[] = {describe()};

SPB_PLUGIN(kernels);
