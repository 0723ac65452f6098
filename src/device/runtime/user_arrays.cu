// Checks and copies of a program's own arrays on the GPU.
#include "device/runtime/launch.cuh"
#include "device/runtime/untyped.cuh"

#include <sys/uio.h>
#include <unistd.h>

extern "C" {
#include "device/runtime/streams.h"
#include "device/runtime/user_arrays.h"
}

namespace {

// Rows are sorted if every place where the columns fail to rise is the start of one.
struct CsrCounts {
    unsigned long long falls, falls_at_starts;
    int is_broken;
};

__device__ bool falls_at(const Matrix &csr, int64_t at) {
    return at > 0 && csr.col_index[at] <= csr.col_index[at - 1];
}

__device__ void count_in_block(bool condition, unsigned long long *count) {
    int total = __syncthreads_count(condition);
    if (threadIdx.x == 0 && total > 0)
        atomicAdd(count, static_cast<unsigned long long>(total));
}

__global__ void check_offsets(int64_t count, Matrix csr, CsrCounts *totals) {
    int64_t row = thread_index();
    bool falls = false;
    if (row < count) {
        int64_t start = csr.offsets[row], end = row < csr.rows ? csr.offsets[row + 1] : csr.nnz;
        if (start < 0 || start > end || end > csr.nnz || (row == 0 && start != 0) ||
            (row == csr.rows && start != csr.nnz))
            totals->is_broken = 1;
        else
            falls = start < end && falls_at(csr, start);
    }
    count_in_block(falls, &totals->falls_at_starts);
}

__global__ void check_columns(int64_t count, Matrix csr, CsrCounts *totals) {
    int64_t at = thread_index();
    if (at < count && (csr.col_index[at] < 0 || csr.col_index[at] >= csr.cols))
        totals->is_broken = 1;
    count_in_block(at < count && falls_at(csr, at), &totals->falls);
}

spb_status ask_if_reachable(const void *array, int device, bool *is_reachable, spb_error *error) {
    cudaPointerAttributes attributes;
    RETURN_IF_FAILED(CUDA_CALL(error, cudaPointerGetAttributes, &attributes, array));
    *is_reachable = attributes.devicePointer &&
                    (attributes.type != cudaMemoryTypeDevice || attributes.device == device);
    return SPB_OK;
}

bool host_can_read(const void *address) {
    char byte;
    iovec to = {&byte, 1}, from = {const_cast<void *>(address), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

} // namespace

spb_status gpu_check_array(const void *array, size_t item_size, const char *name, void *stream,
                           spb_error *error) {
    int device;
    bool is_reachable, captures = false;
    RETURN_IF_FAILED(gpu_current(&device, error));
    RETURN_IF_FAILED(ask_if_reachable(array, device, &is_reachable, error));
    // A new thread has no context until it selects a GPU, and no memory is reachable without one.
    if (!is_reachable) {
        RETURN_IF_FAILED(CUDA_CALL(error, cudaSetDevice, device));
        RETURN_IF_FAILED(ask_if_reachable(array, device, &is_reachable, error));
    }
    // What a graph allocates is only an address until the graph runs, so CUDA does not know it yet.
    if (!is_reachable)
        RETURN_IF_FAILED(gpu_is_capturing(stream, &captures, error));
    if (!is_reachable && (!captures || host_can_read(array)))
        return FAIL(error, SPB_BAD_INPUT, "%s is not in the current GPU's memory", name);
    if (reinterpret_cast<uintptr_t>(array) % item_size != 0)
        return FAIL(error, SPB_BAD_INPUT, "%s is not aligned to its %zu-byte items", name,
                    item_size);
    return SPB_OK;
}

spb_status gpu_check_host_array(const void *array, const char *name, spb_error *error) {
    cudaPointerAttributes attributes;
    RETURN_IF_FAILED(CUDA_CALL(error, cudaPointerGetAttributes, &attributes, array));
    if (attributes.type == cudaMemoryTypeDevice)
        return FAIL(error, SPB_BAD_INPUT, "%s is in a GPU's memory, not the host's", name);
    return SPB_OK;
}

spb_status gpu_copy_lines(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t bytes, size_t lines, void *stream, spb_error *error) {
    if (lines > 1 && (to_pitch != bytes || from_pitch != bytes))
        return CUDA_CALL(error, cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, bytes, lines,
                         cudaMemcpyDefault, cudaStream_t(stream));
    return CUDA_CALL(error, cudaMemcpyAsync, to, from, bytes * lines, cudaMemcpyDefault,
                     cudaStream_t(stream));
}

spb_status gpu_csr_is_canonical(const spb_matrix *csr, bool *is_canonical, spb_error *error) {
    DeviceArray<CsrCounts> gpu_totals;
    CsrCounts totals;
    RETURN_IF_FAILED(gpu_totals.alloc_zeroed(1, error));
    RETURN_IF_FAILED(
        launch_over(check_offsets, csr->rows + 1, nullptr, error, *csr, gpu_totals.data()));
    RETURN_IF_FAILED(launch_over(check_columns, csr->nnz, nullptr, error, *csr, gpu_totals.data()));
    RETURN_IF_FAILED(gpu_totals.read(0, &totals, error));
    *is_canonical = !totals.is_broken && totals.falls == totals.falls_at_starts;
    return SPB_OK;
}
