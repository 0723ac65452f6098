/* The GPU as the harness sees it. In a build without CUDA, absent.c answers for all of it. */
#ifndef DEVICE_RUNTIME_GPU_H
#define DEVICE_RUNTIME_GPU_H

#include "spbench.h"

#include <stddef.h>

typedef struct {
    char name[256];
    char driver[96];
    char bus_id[32];
    int capability; /* 90 stands for sm_90. */
    int multiprocessors;
    int64_t memory_bytes, cache_bytes;
} gpu_facts;

/* These give SPB_UNAVAILABLE, with the reason, if there is no such GPU. */
spb_status gpu_count(int *count, spb_error *error);
spb_status gpu_describe(int device, gpu_facts *facts, spb_error *error);

spb_status gpu_current(int *device, spb_error *error);

/* Makes `device` the current one. The stream waits for, and holds up, the default stream. */
spb_status gpu_open(int device, void **stream, spb_error *error);
void gpu_close(void *stream);

spb_status gpu_alloc(void **memory, size_t bytes, spb_error *error);
void gpu_free(void *memory);

/* Either side of a copy may be on the host. A copy or a wait reports earlier launches' faults. */
spb_status gpu_copy(void *to, const void *from, size_t bytes, spb_error *error);
spb_status gpu_fill(void *memory, int byte, size_t bytes, spb_error *error);
spb_status gpu_wait(spb_error *error);

#endif
