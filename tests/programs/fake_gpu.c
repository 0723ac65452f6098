/*
 * spbench with two GPUs that are the host, and a back end "fake" that runs the ref loop on them.
 * The linker sends the calls of the functions below here. NVTX ranges go to the file $FAKE_RANGES.
 */
#include "base/error.h"
#include "base/machine.h"
#include "cli/commands.h"
#include "device/contents.h"
#include "device/runtime/gpu.h"
#include "device/runtime/stopwatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the signatures are the headers' */

#define WRAP(name, type, ...)                                                                      \
    type fake_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type fake_##name(__VA_ARGS__)

WRAP(gpu_describe, spb_status, int device, gpu_facts *facts, spb_error *error) {
    *facts = (gpu_facts){.name = "Fake", .driver = "1", .multiprocessors = 1, .cache_bytes = 4096};
    snprintf(facts->bus_id, sizeof facts->bus_id, "0000:%02X:00.0", device + 1);
    return SPB_OK;
}

WRAP(gpu_open, spb_status, int device, void **stream, spb_error *error) {
    return SPB_OK;
}

WRAP(gpu_alloc, spb_status, void **memory, size_t bytes, spb_error *error) {
    *memory = malloc(bytes + 1);
    return *memory ? SPB_OK : FAIL(error, SPB_NO_MEMORY, "the fake GPU is full");
}

WRAP(gpu_free, void, void *memory) {
    free(memory);
}

WRAP(gpu_copy, spb_status, void *to, const void *from, size_t bytes, spb_error *error) {
    memcpy(to, from, bytes);
    return SPB_OK;
}

WRAP(gpu_fill, spb_status, void *memory, int byte, size_t bytes, spb_error *error) {
    memset(memory, byte, bytes);
    return SPB_OK;
}

WRAP(gpu_wait, spb_status, spb_error *error) {
    return SPB_OK;
}

WRAP(gpu_pause, spb_status, int microseconds, void *stream, spb_error *error) {
    return SPB_OK;
}

WRAP(gpu_read_through, spb_status, void *zeros, size_t bytes, void *stream, spb_error *error) {
    return SPB_OK;
}

WRAP(gpu_negate, spb_status, void *numbers, size_t size, int64_t count, void *stream,
     spb_error *error) {
    spb_type type = size == 8 ? SPB_F64 : size == 4 ? SPB_F32 : SPB_F16;
    return span_negate((value_span){.type = type, .data = numbers, .count = count}, NULL, error);
}

WRAP(gpu_checksum, spb_status, const void *bytes, int64_t size, uint64_t *checksum,
     spb_error *error) {
    *checksum = 0;
    return span_checksum((value_span){.type = SPB_F16, .data = (void *)bytes, .count = size / 2},
                         checksum, error);
}

/* A graph is the work and its count. */
typedef struct {
    callback work;
    int64_t repeats;
} recording;

WRAP(gpu_time, spb_status, callback work, int64_t repeats, callback at_stop, void *stream,
     double *microseconds, spb_error *error) {
    double start = machine_now_us();
    for (int64_t i = 0; i < repeats; i++)
        RETURN_IF_FAILED(work.call(work.context, error));
    *microseconds = machine_now_us() - start;
    return at_stop.call ? at_stop.call(at_stop.context, error) : SPB_OK;
}

WRAP(gpu_capture, spb_status, callback work, int64_t repeats, void *stream, void **graph,
     spb_error *error) {
    RETURN_IF_FAILED(fake_gpu_alloc(graph, sizeof(recording), error));
    *(recording *)*graph = (recording){.work = work, .repeats = repeats};
    return SPB_OK;
}

WRAP(gpu_time_graph, spb_status, void *graph, callback at_stop, void *stream, double *microseconds,
     spb_error *error) {
    const recording *what = graph;
    return fake_gpu_time(what->work, what->repeats, at_stop, stream, microseconds, error);
}

WRAP(gpu_launch_graph, spb_status, void *graph, void *stream, spb_error *error) {
    return fake_gpu_time_graph(graph, (callback){0}, stream, &(double){0}, error);
}

WRAP(gpu_free_graph, void, void *graph) {
    free(graph);
}

/* NOLINTEND(misc-unused-parameters) */

static FILE *ranges;

WRAP(range_begin, void, const char *name) {
    if (ranges)
        fprintf(ranges, "%s(", name);
}

WRAP(range_end, void, void) {
    if (ranges)
        fputc(')', ranges);
}

int main(int argc, char **argv) {
    const char *path = getenv("FAKE_RANGES");
    kernel_list kernels = kernels_builtin();
    static spb_kernel fake;
    for (int i = 0; !fake.backend; i++)
        if (strcmp(kernels.items[i]->backend, "ref") == 0 && kernels.items[i]->op == SPB_SPMV)
            fake = *kernels.items[i];
    fake.backend = "fake";
    fake.place = SPB_DEVICE;
    kernels.items[kernels.count++] = &fake;
    ranges = path ? fopen(path, "w") : NULL;
    return (int)cli_main(argc, argv, &kernels);
}
