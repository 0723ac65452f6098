/* The processor, the GPU and the libraries that a run has. */
#ifndef BENCH_PLATFORM_H
#define BENCH_PLATFORM_H

#include "bench/settings.h"
#include "device/cusparse_load.h"
#include "device/gpu.h"
#include "matrix/converter.h"

/* A buffer several times the last-level cache, and the speed at which it was last read. */
typedef struct {
    void *buffer;
    size_t bytes;
    int threads;
    double gbps;
} memory_probe;

typedef struct {
    char cpu[128];
    bool has_gpu, has_cusparse;
    spb_error why_no_gpu, why_no_cusparse; /* empty if they were not wanted */
    bool gpu_is_lost;                      /* to an error that lasts until the process ends */
    gpu_facts gpu;
    cusparse_facts cusparse;
    void *stream;
    memory_probe probes[2]; /* by place */
} platform;

/* Opens what the settings may use. SPB_UNAVAILABLE only if something that they name is missing. */
spb_status platform_open(platform *machine, const settings *wanted, spb_error *error);
void platform_close(platform *machine);

bool platform_can_run(const platform *machine, const spb_kernel *kernel);

/* With `auto`, a conversion runs where its result is needed. */
const converter *converter_for(convert_choice choice, spb_place needed_in);

#endif
