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
char occasion[512];
static struct {
    spb_place place;
    void *memory;
} copies[4096];
static int copy_count;

void expect(bool condition, const char *text, const char *file, int line) {
    if (condition)
        return;
    printf("FAIL %s:%d: %s\n%s\nThe latest error: %s\n", file, line, text, occasion, error.message);
    exit(EXIT_FAILURE);
}

bool error_has(const char *text) {
    return strstr(error.message, text) != NULL;
}

void overwrite(spb_place where, void *to, const void *from, size_t bytes) {
    if (where == SPB_DEVICE) {
        ON_GPU(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
        ON_GPU(cudaDeviceSynchronize());
    } else if (bytes > 0) {
        memcpy(to, from, bytes);
    }
}

void *placed_in(spb_place where, const void *data, size_t bytes) {
    if (bytes == 0)
        return NULL;
    EXPECT(copy_count < (int)(sizeof copies / sizeof *copies));
    copies[copy_count].place = where;
    void **copy = &copies[copy_count++].memory;
    if (where == SPB_HOST)
        *copy = malloc(bytes);
    else
        ON_GPU(cudaMalloc(copy, bytes));
    EXPECT(*copy);
    overwrite(where, *copy, data, bytes);
    return *copy;
}

void *placed(const void *data, size_t bytes) {
    return placed_in(place, data, bytes);
}

void fetch(void *to, const void *from, size_t bytes) {
    overwrite(place, to, from, bytes);
}

void free_copies(void) {
    for (; copy_count > 0; copy_count--)
        if (copies[copy_count - 1].place == SPB_HOST)
            free(copies[copy_count - 1].memory);
        else
            ON_GPU(cudaFree(copies[copy_count - 1].memory));
}

void *stream_begin(void) {
    void *stream = NULL;
    if (place == SPB_DEVICE) {
        ON_GPU(cudaDeviceSynchronize());
        ON_GPU(cudaStreamCreateWithFlags((cudaStream_t *)&stream, cudaStreamNonBlocking));
    }
    return stream;
}

void stream_end(void *stream) {
    if (stream) {
        ON_GPU(cudaStreamSynchronize(stream));
        ON_GPU(cudaStreamDestroy(stream));
    }
}

void *capture_begin(void) {
    void *stream = stream_begin();
    if (stream)
        ON_GPU(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    return stream;
}

void *blocking_capture_begin(void) {
    void *stream = NULL;
    ON_GPU(cudaStreamCreate((cudaStream_t *)&stream));
    ON_GPU(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    return stream;
}

size_t capture_end(void *stream) {
    size_t nodes = 1;
#ifdef SPB_HAVE_CUDA
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    if (stream) {
        ON_GPU(cudaStreamEndCapture(stream, &graph));
        ON_GPU(cudaGraphGetNodes(graph, NULL, &nodes));
        ON_GPU(cudaGraphInstantiateWithFlags(&ready, graph, 0));
        ON_GPU(cudaGraphLaunch(ready, stream));
        ON_GPU(cudaStreamSynchronize(stream));
        ON_GPU(cudaGraphExecDestroy(ready));
        ON_GPU(cudaGraphDestroy(graph));
    }
#endif
    stream_end(stream);
    return nodes;
}

void *graph_alloc(void *stream, size_t bytes) {
    void *memory = NULL;
    EXPECT(stream && bytes > 0);
    ON_GPU(cudaMallocAsync(&memory, bytes, stream));
    return memory;
}

void graph_free(void *stream, void *memory) {
    EXPECT(stream && memory);
    ON_GPU(cudaFreeAsync(memory, stream));
}

void copy_on(void *stream, void *to, const void *from, size_t bytes, bool is_captured) {
    if (!stream)
        memcpy(to, from, bytes);
    else
        ON_GPU(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    if (stream && !is_captured)
        ON_GPU(cudaStreamSynchronize(stream));
}

void multiply(spb_spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    void *stream = capture_begin();
    EXPECT_OK(spb_spmv(plan, (spb_scalar){alpha, 0}, x, (spb_scalar){beta, 0}, y, stream, &error));
    EXPECT(capture_end(stream) > 0 || !y);
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "gpu") != 0)) {
        fputs("usage: library cpu|gpu [WORDS of the tests' names]\n", stderr);
        return 2;
    }
    place = argv[1][0] == 'g' ? SPB_DEVICE : SPB_HOST;
    const test *const groups[] = {wrap_tests,    plan_tests,   product_tests, update_tests,
                                  storage_tests, method_tests, run_tests,     sharing_tests,
                                  spgemm_tests,  solve_tests};
    for (size_t i = 0; i < sizeof groups / sizeof(const test *); i++)
        for (const test *next = groups[i]; next->name; next++) {
            if ((argc == 3 && !strstr(next->name, argv[2])) ||
                (place == SPB_HOST && strstr(next->name, "GPU: ") == next->name))
                continue;
            occasion[0] = '\0';
            next->run();
            free_copies();
            printf("ok %s\n", next->name);
            fflush(stdout);
        }
    return 0;
}
