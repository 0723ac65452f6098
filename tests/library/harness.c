#include "library/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SPB_HAVE_CUDA
#include <cuda_runtime_api.h>
#define ON_GPU(call) EXPECT((call) == cudaSuccess)
#else
#define ON_GPU(call) EXPECT(!"built with CUDA")
#endif

spb_place place;
spb_error error;
static void *copies[4096];
static int copy_count;

void expect(bool condition, const char *text, const char *file, int line) {
    if (condition)
        return;
    printf("FAIL %s:%d: %s\nThe latest error: %s\n", file, line, text, error.message);
    exit(EXIT_FAILURE);
}

bool error_has(const char *text) {
    return strstr(error.message, text) != NULL;
}

void *placed(const void *data, size_t bytes) {
    if (bytes == 0)
        return NULL;
    EXPECT(copy_count < (int)(sizeof copies / sizeof *copies));
    void **copy = &copies[copy_count++];
    if (place == SPB_HOST) {
        *copy = malloc(bytes);
        return *copy ? memcpy(*copy, data, bytes) : NULL;
    }
    ON_GPU(cudaMalloc(copy, bytes));
    ON_GPU(cudaMemcpy(*copy, data, bytes, cudaMemcpyDefault));
    return *copy;
}

void fetch(void *to, const void *from, size_t bytes) {
    if (place == SPB_DEVICE)
        ON_GPU(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    else if (bytes > 0)
        memcpy(to, from, bytes);
}

void multiply(spb_spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    void *stream = NULL;
    if (place == SPB_DEVICE) {
        ON_GPU(cudaDeviceSynchronize());
        ON_GPU(cudaStreamCreateWithFlags((cudaStream_t *)&stream, cudaStreamNonBlocking));
        ON_GPU(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    }
    EXPECT_OK(spb_spmv(plan, (spb_scalar){alpha, 0}, x, (spb_scalar){beta, 0}, y, stream, &error));
#ifdef SPB_HAVE_CUDA
    if (place == SPB_HOST)
        return;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    size_t nodes;
    ON_GPU(cudaStreamEndCapture(stream, &graph));
    ON_GPU(cudaGraphGetNodes(graph, NULL, &nodes));
    EXPECT(nodes > 0 || !y);
    ON_GPU(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    ON_GPU(cudaGraphLaunch(ready, stream));
    ON_GPU(cudaStreamSynchronize(stream));
    ON_GPU(cudaGraphExecDestroy(ready));
    ON_GPU(cudaGraphDestroy(graph));
    ON_GPU(cudaStreamDestroy(stream));
#endif
}

static void free_copies(void) {
    for (; copy_count > 0; copy_count--)
        if (place == SPB_HOST)
            free(copies[copy_count - 1]);
        else
            ON_GPU(cudaFree(copies[copy_count - 1]));
}

int main(int argc, char **argv) {
    if (argc != 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "gpu") != 0)) {
        fputs("usage: library cpu|gpu\n", stderr);
        return 2;
    }
    place = argv[1][0] == 'g' ? SPB_DEVICE : SPB_HOST;
    const test *const groups[] = {wrap_tests, plan_tests, run_tests};
    for (size_t i = 0; i < sizeof groups / sizeof(const test *); i++)
        for (const test *next = groups[i]; next->name; next++) {
            next->run();
            free_copies();
            printf("ok %s\n", next->name);
        }
    return 0;
}
