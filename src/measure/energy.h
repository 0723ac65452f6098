/* The energy that work takes, from a counter that rises in steps: see docs/measuring.md. */
#ifndef MEASURE_ENERGY_H
#define MEASURE_ENERGY_H

#include "measure/timing.h"

/* `read` is called from a thread of its own, and returns false if it fails. */
typedef struct {
    bool (*read)(void *context, double *joules);
    void *context;
} energy_counter;

/* Both are NaN if the counter failed or stood still. */
typedef struct {
    double joules; /* One call takes this much. */
    double watts;
} energy_use;

/* Keeps the work of a measured path running, and counts for `seconds` at least. */
spb_status measure_energy(const timed_path *path, double call_us, double seconds,
                          energy_counter counter, energy_use *energy, spb_error *error);

#endif
