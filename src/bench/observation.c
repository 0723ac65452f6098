#include "bench/observation.h"

#include "base/error.h"
#include "base/machine.h"
#include "device/ranges.h"

#include <math.h>

/* The GPU idles during a reading, so they are few. */
enum { BETWEEN_READINGS_US = 25000 };

static spb_status read_clocks_if_due(void *context, spb_error *error) {
    (void)error;
    observation *self = context;
    if (machine_now_us() - self->read_at_us >= BETWEEN_READINGS_US) {
        nvml_read_clocks(self->gpu, &self->clocks);
        self->read_at_us = machine_now_us();
    }
    return SPB_OK;
}

static bool read_energy(void *gpu, double *joules) {
    return nvml_read_energy(gpu, joules);
}

static spb_status observe_energy(const settings *options, timed_path *path, observation *self,
                                 spb_error *error) {
    energy_counter counter = {.read = read_energy, .context = self->gpu};
    RETURN_IF_FAILED(
        IN_RANGE("energy", measure_energy(path, self->time.microseconds.median,
                                          options->max_seconds, counter, &self->energy, error)));
    self->lacks_energy = isnan(self->energy.joules);
    return SPB_OK;
}

spb_status observe(const platform *machine, const settings *options, timing_request *requests,
                   int count, observation *observations, spb_error *error) {
    const timed_path *path = requests->path;
    nvml_device gpu = path->work->place == SPB_DEVICE ? machine->sensors : NULL;
    for (int i = 0; i < count; i++) {
        observations[i] = (observation){.clocks = gpu_clocks_unread(),
                                        .energy = {.joules = NAN, .watts = NAN},
                                        .gpu = gpu,
                                        .read_at_us = machine_now_us()};
        requests[i].after_sample = (callback){.call = read_clocks_if_due, .context = observations};
        requests[i].result = &observations[i].time;
    }
    sampling rules = {
        .warmup = options->warmup, .loops = options->loops, .max_seconds = options->max_seconds};
    RETURN_IF_FAILED(IN_RANGE(timing_names[path->mode], measure(requests, count, rules, error)));
    nvml_read_clocks(gpu, &observations->clocks);
    for (int i = 0; i < count; i++) {
        observations[i].clocks = observations->clocks;
        if (machine->measures_energy && gpu && path->mode != TIMING_COLD)
            RETURN_IF_FAILED(observe_energy(options, requests[i].path, &observations[i], error));
    }
    return SPB_OK;
}

void observation_record(const observation *self, record *result) {
    result->timing = timing_names[self->time.mode];
    result->loops = self->time.loops;
    result->time_us = self->time.microseconds.median;
    result->time_min_us = self->time.microseconds.minimum;
    result->noise = self->time.microseconds.spread;
    result->threads_used = self->time.threads > 0 ? self->time.threads : NO_COUNT;
    result->calibration_us = self->time.calibration_us;
    result->pair_ratio = self->time.ratio;
    result->pair_error = self->time.ratio_error;
    result->sm_clock_mhz = self->clocks.sm_mhz;
    result->memory_clock_mhz = self->clocks.memory_mhz;
    throttle_to_text(self->clocks.throttle, result->throttle, sizeof result->throttle);
    result->joules = self->energy.joules;
    result->watts = self->energy.watts;
}
