/* The kernels, the processor, the GPU and the libraries that a run has. */
#ifndef BENCH_PLATFORM_H
#define BENCH_PLATFORM_H

#include "base/observer.h"
#include "bench/settings.h"
#include "device/cusparse/load.h"
#include "device/nvml/nvml.h"
#include "device/runtime/gpu.h"
#include "kernels/registry/list.h"

typedef struct {
    kernel_list kernels;
    char host[HOST_NAME_MAX + 1], cpu[128];
    int64_t cpu_cache_bytes;
    bool has_gpu, has_cusparse;
    spb_error why_no_gpu, why_no_cusparse; /* Each is empty if nothing asked for it. */
    bool gpu_is_lost; /* An error has occurred that lasts until the process ends. */
    gpu_facts gpu;
    nvml_device sensors; /* NULL without a GPU, or without NVML */
    gpu_configuration configuration;
    bool measures_energy;
    const char *why_no_energy; /* NULL if energy was not asked for */
    cusparse_facts cusparse;
    void *stream, *callers_context;
    memory_probes probes;
} platform;

/* Adds the settings' plug-ins. SPB_BAD_INPUT if they name an unknown back end or algorithm. */
spb_status platform_find_kernels(const settings *options, kernel_list *kernels, spb_error *error);

/*
 * Opens what the settings may use. SPB_UNAVAILABLE only if something that they name is missing.
 * Close it also after a failure, which gives the thread its CUDA context back. A process has one at
 * a time, because it has one cuSPARSE.
 */
spb_status platform_open(platform *machine, const settings *options, const kernel_list *builtin,
                         spb_error *error);
void platform_close(platform *machine);

/* Tells the observer why the GPU, cuSPARSE or the energy is left out, if one is. */
void platform_explain_absences(const platform *machine, const observer *watcher);

bool platform_can_run(const platform *machine, const spb_kernel *kernel);

#endif
