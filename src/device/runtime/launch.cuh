// What host code in .cu files shares: launches, owned arrays, and facts about the current GPU.
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "base/arithmetic.h"
#include "base/error.h"
#include "device/runtime/check.h"
#include "device/runtime/gpu.h"
}

struct Grid {
    int64_t blocks;
    dim3 threads;
    size_t shared_bytes = 0;
};

template <typename... Parameters, typename... Arguments>
spb_status launch(void (*kernel)(Parameters...), Grid grid, void *stream, spb_error *error,
                  Arguments... arguments) {
    if (grid.blocks == 0)
        return SPB_OK;
    if (grid.blocks > INT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "the matrix needs more blocks than a launch can have");
    kernel<<<unsigned(grid.blocks), grid.threads, grid.shared_bytes, cudaStream_t(stream)>>>(
        arguments...);
    return cuda_check(cudaGetLastError(), "a launch failed", error);
}

// Launches a thread for each of `count` items. The kernel takes `count` as its first parameter.
template <typename Kernel, typename... Arguments>
spb_status launch_over(Kernel kernel, int64_t count, void *stream, spb_error *error,
                       Arguments... arguments) {
    constexpr int THREADS = 256;
    return launch(kernel, {ceil_div(count, THREADS), THREADS}, stream, error, count, arguments...);
}

__device__ inline int64_t thread_index() {
    return int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

inline spb_status gpu_attribute(cudaDeviceAttr attribute, int *value, spb_error *error) {
    int device;
    RETURN_IF_FAILED(gpu_current(&device, error));
    return CUDA_CALL(error, cudaDeviceGetAttribute, value, attribute, device);
}

// Lets a kernel have all the shared memory that a block can. The limit belongs to the kernel and
// not to a launch, so a smaller one would break other plans.
template <typename Kernel>
spb_status allow_all_shared_memory(Kernel kernel, spb_error *error) {
    int most_bytes;
    cudaFuncAttributes attributes;
    RETURN_IF_FAILED(gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, &most_bytes, error));
    RETURN_IF_FAILED(CUDA_CALL(error, cudaFuncGetAttributes, &attributes, kernel));
    return CUDA_CALL(error, cudaFuncSetAttribute, kernel,
                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                     most_bytes - int(attributes.sharedSizeBytes));
}

// Returns how many bits hold every number below `limit`.
inline int bits_below(int64_t limit) {
    return limit <= 1 ? 0 : 64 - __builtin_clzll(limit - 1);
}

template <typename Item>
class DeviceArray {
  public:
    DeviceArray() = default;
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray() {
        clear();
    }

    spb_status alloc(int64_t count, spb_error *error) {
        clear();
        return gpu_alloc(&memory, count * sizeof(Item), error);
    }
    spb_status alloc_zeroed(int64_t count, spb_error *error) {
        RETURN_IF_FAILED(alloc(count, error));
        return gpu_fill(memory, 0, count * sizeof(Item), error);
    }
    spb_status read(int64_t at, Item *item, spb_error *error) const {
        return gpu_copy(item, data() + at, sizeof(Item), error);
    }
    void clear() {
        gpu_free(memory);
        memory = nullptr;
    }
    Item *data() const {
        return static_cast<Item *>(memory);
    }

  private:
    void *memory = nullptr;
};
