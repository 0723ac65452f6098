#include "device/runtime/gpu.h"

#include "base/error.h"
#include "base/text.h"
#include "device/generation.h"
#include "device/nvml/nvml.h"
#include "device/runtime/check.h"
#include "device/runtime/small_kernels.h"

#include <stdio.h>

spb_status cuda_check(cudaError_t result, const char *call, spb_error *error) {
    if (result == cudaSuccess)
        return SPB_OK;
    cudaGetLastError(); /* This clears the error, for which the next launch would be blamed. */
    return FAIL(error, result == cudaErrorMemoryAllocation ? SPB_NO_MEMORY : SPB_FAILED,
                "%s: %s (%s)", call, cudaGetErrorString(result), cudaGetErrorName(result));
}

static short_text version_text(int version) {
    return text_printf("CUDA %d.%d", version / 1000, version % 1000 / 10);
}

spb_status gpu_count(int *count, spb_error *error) {
    int driver = 0;
    *count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return FAIL(error, SPB_UNAVAILABLE, "no NVIDIA driver is installed");
    cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaErrorInsufficientDriver)
        return FAIL(error, SPB_UNAVAILABLE,
                    "the driver supports %s, but spbench was built with %s: build it with an "
                    "older toolkit",
                    version_text(driver).text, version_text(CUDART_VERSION).text);
    return cuda_check(result, "cudaGetDeviceCount", error) == SPB_OK ? SPB_OK : SPB_UNAVAILABLE;
}

spb_status gpu_describe(int device, gpu_facts *facts, spb_error *error) {
    int count, driver;
    RETURN_IF_FAILED(gpu_count(&count, error));
    if (device >= count)
        return FAIL(error, SPB_UNAVAILABLE, "there is no GPU %d: the last one is %d", device,
                    count - 1);
    struct cudaDeviceProp properties;
    RETURN_IF_FAILED(CUDA_CALL(error, cudaGetDeviceProperties, &properties, device));
    RETURN_IF_FAILED(CUDA_CALL(error, cudaDriverGetVersion, &driver));
    *facts = (gpu_facts){.capability = 10 * properties.major + properties.minor,
                         .multiprocessors = properties.multiProcessorCount,
                         .memory_bytes = (int64_t)properties.totalGlobalMem,
                         .cache_bytes = properties.l2CacheSize};
    snprintf(facts->name, sizeof facts->name, "%s", properties.name);
    char release[24];
    if (nvml_driver_release(release, sizeof release))
        snprintf(facts->driver, sizeof facts->driver, "%s (%s)", release,
                 version_text(driver).text);
    else
        snprintf(facts->driver, sizeof facts->driver, "%s", version_text(driver).text);
    return CUDA_CALL(error, cudaDeviceGetPCIBusId, facts->bus_id, sizeof facts->bus_id, device);
}

spb_status gpu_current(int *device, spb_error *error) {
    return CUDA_CALL(error, cudaGetDevice, device);
}

spb_status gpu_open(int device, void **stream, spb_error *error) {
    RETURN_IF_FAILED(CUDA_CALL(error, cudaSetDevice, device));
    /* A first launch shows whether this build has code for the GPU. */
    if (gpu_pause(0, NULL, error) != SPB_OK) {
        gpu_facts facts;
        spb_error ignored;
        if (gpu_describe(device, &facts, &ignored) == SPB_OK)
            error_prefix(error, "this build cannot run on GPU %d, which is sm_%d (%s)", device,
                         facts.capability, advice_for_gpu(facts.capability, CUDART_VERSION));
        return SPB_UNAVAILABLE;
    }
    return CUDA_CALL(error, cudaStreamCreate, (cudaStream_t *)stream);
}

void gpu_close(void *stream) {
    if (stream)
        cudaStreamDestroy(stream);
}

spb_status gpu_alloc(void **memory, size_t bytes, spb_error *error) {
    spb_status status = CUDA_CALL(error, cudaMalloc, memory, bytes ? bytes : 1);
    if (status != SPB_OK)
        *memory = NULL;
    size_t free_bytes, total_bytes;
    if (status == SPB_NO_MEMORY && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess)
        error_format(error, "an array needs %s of GPU memory, but %s is free",
                     text_bytes((double)bytes).text, text_bytes((double)free_bytes).text);
    return status;
}

/* A garbage collector may free a plan during a capture, which only the relaxed mode survives. */
void gpu_free(void *memory) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    if (!memory)
        return;
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaFree(memory);
    cudaThreadExchangeStreamCaptureMode(&mode);
}

spb_status gpu_copy(void *to, const void *from, size_t bytes, spb_error *error) {
    return CUDA_CALL(error, cudaMemcpy, to, from, bytes, cudaMemcpyDefault);
}

spb_status gpu_fill(void *memory, int byte, size_t bytes, spb_error *error) {
    return CUDA_CALL(error, cudaMemset, memory, byte, bytes);
}

spb_status gpu_wait(spb_error *error) {
    return cuda_check(cudaDeviceSynchronize(), "a kernel failed", error);
}
