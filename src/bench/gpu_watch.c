#include "bench/gpu_watch.h"

#include "base/error.h"
#include "base/machine.h"

#include <math.h>

/* The GPU idles during a reading, so they are few. */
enum { BETWEEN_READINGS_US = 25000 };

gpu_watch gpu_watch_of(nvml_device gpu) {
    return (gpu_watch){
        .gpu = gpu, .clocks = gpu_clocks_unread(), .energy = {.joules = NAN, .watts = NAN}};
}

static spb_status read_clocks_if_due(void *context, spb_error *error) {
    (void)error;
    gpu_watch *watch = context;
    if (machine_now_us() - watch->read_at_us >= BETWEEN_READINGS_US) {
        nvml_read_clocks(watch->gpu, &watch->clocks);
        watch->read_at_us = machine_now_us();
    }
    return SPB_OK;
}

spb_status gpu_watch_timing(gpu_watch *watch, timed_path *path, sampling how, measurement *timed,
                            spb_error *error) {
    watch->read_at_us = machine_now_us();
    how.after_sample = (callback){.call = read_clocks_if_due, .context = watch};
    RETURN_IF_FAILED(measure(path, how, timed, error));
    nvml_read_clocks(watch->gpu, &watch->clocks);
    return SPB_OK;
}

static bool read_energy(void *gpu, double *joules) {
    return nvml_read_energy(gpu, joules);
}

spb_status gpu_watch_energy(gpu_watch *watch, const timed_path *path, const measurement *timed,
                            double seconds, spb_error *error) {
    energy_counter counter = {.read = read_energy, .context = watch->gpu};
    return measure_energy(path, timed->microseconds.median, seconds, counter, &watch->energy,
                          error);
}

void gpu_watch_record(const gpu_watch *watch, record *result) {
    result->sm_clock_mhz = watch->clocks.sm_mhz;
    result->memory_clock_mhz = watch->clocks.memory_mhz;
    throttle_to_text(watch->clocks.throttle, result->throttle, sizeof result->throttle);
    result->joules = watch->energy.joules;
    result->watts = watch->energy.watts;
}
