/* Times one mode of a case, and reads the GPU's clocks and energy beside it. */
#ifndef BENCH_OBSERVATION_H
#define BENCH_OBSERVATION_H

#include "bench/platform.h"
#include "measure/energy.h"
#include "record/record.h"

typedef struct {
    measurement time;
    gpu_clocks clocks;
    energy_use energy;
    bool lacks_energy; /* The GPU's counter failed or stood still. */

    nvml_device gpu; /* It is NULL for work on the host. */
    double read_at_us;
} observation;

/* Each request has an observation. This function sets the requests' `after_sample` and `result`. */
spb_status observe(const platform *machine, const settings *options, timing_request *requests,
                   int count, observation *observations, spb_error *error);
void observation_record(const observation *self, record *result);

#endif
