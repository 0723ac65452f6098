// The harness's own small kernels, none of which is timed as a product.
#include "device/runtime/launch.cuh"
#include "device/runtime/types.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "base/checksum.h"
#include "device/runtime/small_kernels.h"
#include "matrix/formats/dense.h"
}

namespace {

constexpr int READ_THREADS = 256, READS_PER_THREAD = 8;

__global__ void read_through(uint4 *words, int64_t count) {
    int64_t first = int64_t(blockIdx.x) * READ_THREADS * READS_PER_THREAD + threadIdx.x;
    unsigned bits = 0;
#pragma unroll
    for (int k = 0; k < READS_PER_THREAD; k++) {
        int64_t at = first + k * READ_THREADS;
        uint4 word = at < count ? words[at] : uint4{};
        bits |= word.x | word.y | word.z | word.w;
    }
    if (bits) // The words are zeros, but the compiler must not drop the loads.
        words->x = 0;
}

__global__ void pause_for(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

template <typename Sum>
__global__ void scale(int64_t count, Output<Sum> output) {
    if (int64_t row = thread_index(); row < count)
        output.store(row, Sum{});
}

__global__ void shift_indices(int64_t count, Indices to, Indices from, int64_t shift) {
    if (int64_t at = thread_index(); at < count)
        to.set(at, (from.array ? from[at] : at) + shift);
}

__global__ void negate(int64_t count, Values numbers) {
    uint64_t sign = uint64_t(1) << (8 * numbers.size - 1);
    if (int64_t at = thread_index(); at < count && (numbers.bits(at).low & (sign - 1)))
        numbers.set_bits(at, {numbers.bits(at).low ^ sign, 0});
}

__device__ double real_at(spb_type type, const void *array, int64_t at) {
    return type == SPB_F64   ? static_cast<const double *>(array)[at]
           : type == SPB_F32 ? static_cast<const float *>(array)[at]
           : type == SPB_F16 ? float(static_cast<const __half *>(array)[at])
                             : float(static_cast<const __nv_bfloat16 *>(array)[at]);
}

__device__ void set_real(spb_type type, void *array, int64_t at, double value) {
    if (type == SPB_F64)
        static_cast<double *>(array)[at] = value;
    else if (type == SPB_F32)
        static_cast<float *>(array)[at] = float(value);
    else if (type == SPB_F16)
        static_cast<__half *>(array)[at] = __double2half(value);
    else
        static_cast<__nv_bfloat16 *>(array)[at] = __double2bfloat16(value);
}

__device__ double rounded(spb_type storage, double value) {
    return storage == SPB_F32   ? float(value)
           : storage == SPB_F16 ? float(__double2half(value))
                                : float(__double2bfloat16(value));
}

// The bits of magnitudes have the order of the magnitudes, so an integer's maximum serves.
__global__ void round_values(value_span from, spb_type storage, value_span to, double *largest) {
    int64_t first = int64_t(blockIdx.x) * READ_THREADS * READS_PER_THREAD + threadIdx.x;
    double values[READS_PER_THREAD] = {}, magnitude = 0;
#pragma unroll
    for (int k = 0; k < READS_PER_THREAD; k++)
        if (int64_t at = first + k * READ_THREADS; at < from.count)
            values[k] = real_at(from.type, from.data, at);
#pragma unroll
    for (int k = 0; k < READS_PER_THREAD; k++) {
        if (isfinite(values[k]))
            magnitude = fmax(magnitude, fabs(values[k]));
        if (int64_t at = first + k * READ_THREADS; at < from.count)
            set_real(to.type, to.data, at, rounded(storage, values[k]));
    }
    for (int step = 16; step > 0; step /= 2)
        magnitude = fmax(magnitude, __shfl_down_sync(~0u, magnitude, step));
    if (largest && threadIdx.x % 32 == 0 && magnitude > __ldcg(largest))
        atomicMax(reinterpret_cast<long long *>(largest), __double_as_longlong(magnitude));
}

__device__ unsigned long long checksum_total;

// The `head` bytes before the first aligned word, and those after the last, count one by one.
__global__ void add_checksum(const unsigned char *bytes, int64_t size, int64_t head) {
    const auto *words = reinterpret_cast<const uint64_t *>(bytes + head);
    int64_t count = (size - head) / 8, first = thread_index();
    unsigned long long sum = 0;
    for (int64_t at = first; at < count; at += int64_t(gridDim.x) * blockDim.x)
        sum += checksum_term(words[at], at);
    if (first < size - 8 * count)
        sum += checksum_term(bytes[first < head ? first : 8 * count + first], count + first);
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&checksum_total, sum);
}

} // namespace

spb_status gpu_read_through(void *zeros, size_t bytes, void *stream, spb_error *error) {
    int64_t count = bytes / sizeof(uint4);
    return launch(read_through, {ceil_div(count, READ_THREADS * READS_PER_THREAD), READ_THREADS},
                  stream, error, static_cast<uint4 *>(zeros), count);
}

spb_status gpu_pause(int microseconds, void *stream, spb_error *error) {
    constexpr long long CYCLES_PER_MICROSECOND = 2000;
    return launch(pause_for, {1, 1}, stream, error, microseconds * CYCLES_PER_MICROSECOND);
}

spb_status gpu_scale_y(const spb_problem *problem, spb_error *error) {
    dense_shape y = dense_y(problem);
    return with_value_type(problem->a->type, [&](auto value) {
        using Sum = SumOf<decltype(value)>;
        return launch_over(scale<Sum>, y.stored_rows * y.cols, problem->stream, error,
                           Output<Sum>(*problem));
    });
}

spb_status gpu_shift_indices(spb_index to_index, void *to, spb_index from_index, const void *from,
                             int64_t count, int64_t shift, spb_error *error) {
    return launch_over(shift_indices, count, nullptr, error, Indices{to, to_index},
                       Indices{const_cast<void *>(from), from_index}, shift);
}

spb_status gpu_negate(void *numbers, size_t size, int64_t count, void *stream, spb_error *error) {
    return launch_over(negate, count, stream, error, Values{numbers, int(size)});
}

spb_status gpu_round(value_span from, spb_type storage, value_span to, double *largest,
                     void *stream, spb_error *error) {
    if (largest)
        RETURN_IF_FAILED(
            CUDA_CALL(error, cudaMemsetAsync, largest, 0, sizeof *largest, cudaStream_t(stream)));
    return launch(round_values,
                  {ceil_div(from.count, READ_THREADS * READS_PER_THREAD), READ_THREADS}, stream,
                  error, from, storage, to, largest);
}

spb_status gpu_checksum(const void *bytes, int64_t size, uint64_t *checksum, spb_error *error) {
    constexpr int MOST_BLOCKS = 2048;
    void *total;
    RETURN_IF_FAILED(CUDA_CALL(error, cudaGetSymbolAddress, &total, checksum_total));
    RETURN_IF_FAILED(gpu_fill(total, 0, sizeof *checksum, error));
    int64_t head = min64(size, int64_t(-reinterpret_cast<uintptr_t>(bytes) % 8));
    int64_t blocks = min64(MOST_BLOCKS, ceil_div(size, 8 * READ_THREADS));
    RETURN_IF_FAILED(launch(add_checksum, {blocks, READ_THREADS}, nullptr, error,
                            static_cast<const unsigned char *>(bytes), size, head));
    return gpu_copy(checksum, total, sizeof *checksum, error);
}
