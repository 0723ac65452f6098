/* What the GPU's sensors say of a case: its clocks while it is timed, and its energy. */
#ifndef BENCH_GPU_WATCH_H
#define BENCH_GPU_WATCH_H

#include "device/nvml/nvml.h"
#include "measure/energy.h"
#include "record/record.h"

typedef struct {
    nvml_device gpu; /* NULL for work on the host */
    gpu_clocks clocks;
    double read_at_us;
    energy_use energy;
} gpu_watch;

gpu_watch gpu_watch_of(nvml_device gpu);

/* As `measure`, reading the clocks between samples and after the last. */
spb_status gpu_watch_timing(gpu_watch *watch, timed_path *path, sampling how, measurement *timed,
                            spb_error *error);

/* For the path that has just been timed. */
spb_status gpu_watch_energy(gpu_watch *watch, const timed_path *path, const measurement *timed,
                            double seconds, spb_error *error);

void gpu_watch_record(const gpu_watch *watch, record *result);

#endif
