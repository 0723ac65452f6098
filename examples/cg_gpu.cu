// Conjugate gradients with the matrix and the vectors on the GPU, all on the program's own stream.
#include "poisson.h"

#include <thrust/device_vector.h>
#include <thrust/inner_product.h>
#include <thrust/transform.h>
#include <vector>

using Vector = thrust::device_vector<double>;

struct PlusScaled {
    double factor;
    __device__ double operator()(double u, double v) const {
        return u + factor * v;
    }
};

static double dot(cudaStream_t stream, const Vector &u, const Vector &v) {
    return thrust::inner_product(thrust::cuda::par.on(stream), u.begin(), u.end(), v.begin(), 0.0);
}

// to = u + factor v
static void add(cudaStream_t stream, Vector &to, const Vector &u, double factor, const Vector &v) {
    thrust::transform(thrust::cuda::par.on(stream), u.begin(), u.end(), v.begin(), to.begin(),
                      PlusScaled{factor});
}

int main() try {
    spb_csr_view arrays = poisson();
    thrust::device_vector<int32_t> gpu_offsets(offsets, offsets + ROWS + 1);
    thrust::device_vector<int32_t> gpu_columns(columns, columns + arrays.nnz);
    Vector gpu_values(values, values + arrays.nnz), x(ROWS), r(ROWS, 1.0), p(ROWS, 1.0), ap(ROWS);
    arrays.place = SPB_DEVICE;
    arrays.offsets = gpu_offsets.data().get();
    arrays.columns = gpu_columns.data().get();
    arrays.values = gpu_values.data().get();

    spb_csr *a;
    spb_spmv_plan *plan;
    cudaStream_t stream;
    check(spb_csr_wrap(&arrays, nullptr, &a, &error));
    check(spb_spmv_prepare(a, nullptr, &plan, &error));
    if (cudaError_t result = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))
        throw std::runtime_error(cudaGetErrorString(result));

    double squares = ROWS;
    int steps = 0;
    for (; squares > TOLERANCE * TOLERANCE * ROWS && steps < MOST_STEPS; steps++) {
        check(spb_spmv(plan, {1, 0}, p.data().get(), {0, 0}, ap.data().get(), stream, &error));
        double length = squares / dot(stream, p, ap), before = squares;
        add(stream, x, x, length, p);
        add(stream, r, r, -length, ap);
        squares = dot(stream, r, r);
        add(stream, p, r, squares / before, p);
    }
    std::vector<double> solution(ROWS);
    thrust::copy(x.begin(), x.end(), solution.begin());
    int code = report(spb_spmv_variant(plan), steps, solution.data());
    cudaStreamDestroy(stream);
    spb_spmv_free(plan);
    spb_csr_free(a);
    return code;
} catch (const std::exception &failure) {
    fprintf(stderr, "%s\n", failure.what());
    return EXIT_FAILURE;
}
