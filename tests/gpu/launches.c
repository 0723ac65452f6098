/*
 * Records which of a program's kernels were launched, so that sanitize.sh can name those that no
 * sanitizer has seen. The linker sends nvcc's calls of the CUDA runtime here.
 */
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_KERNELS = 1 << 14 };

static struct {
    const void *stub;
    const char *name;
    _Atomic bool was_launched;
} kernels[MOST_KERNELS];
static int kernel_count;

static void note_launch(const void *stub) {
    for (int i = 0; i < kernel_count; i++)
        if (kernels[i].stub == stub)
            kernels[i].was_launched = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
#define WRAP(result, function, ...)                                                                \
    result __real_##function(__VA_ARGS__);                                                         \
    result __wrap_##function(__VA_ARGS__)

WRAP(void, __cudaRegisterFunction, void **module, const char *stub, char *symbol, const char *name,
     int thread_limit, void *thread, void *block, void *block_size, void *grid_size,
     int *warp_size) {
    if (kernel_count == MOST_KERNELS)
        abort();
    kernels[kernel_count].stub = stub;
    kernels[kernel_count++].name = name;
    __real___cudaRegisterFunction(module, stub, symbol, name, thread_limit, thread, block,
                                  block_size, grid_size, warp_size);
}

#if CUDART_VERSION >= 13000
/* A kernel's first launch asks for its handle. */
WRAP(cudaError_t, __cudaGetKernel, void *handle, const void *stub) {
    note_launch(stub);
    return __real___cudaGetKernel(handle, stub);
}
#else
WRAP(cudaError_t, cudaLaunchKernel, const void *stub, dim3 grid, dim3 block, void **arguments,
     size_t shared_bytes, cudaStream_t stream) {
    note_launch(stub);
    return __real_cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, stream);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier) */

/* Each line has 1 or 0 for whether the kernel was launched, and then its mangled name. */
__attribute__((destructor)) static void write_launches(void) {
    const char *path = getenv("SPBENCH_LAUNCHES");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (!file)
        return;
    for (int i = 0; i < kernel_count; i++)
        fprintf(file, "%d %s\n", kernels[i].was_launched, kernels[i].name);
    fclose(file);
}
