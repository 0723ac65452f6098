/* Work that can be repeated, and the clock of the place where it runs. */
#ifndef MEASURE_WORKLOAD_H
#define MEASURE_WORKLOAD_H

#include "device/runtime/stopwatch.h"

typedef struct {
    callback once;
    callback at_stop; /* If it is set, this follows the timed calls once the clock has been read. */
    spb_place place;
    int threads;  /* Only the host uses this. */
    void *stream; /* Only the GPU uses this. */
    /* If it is set, this makes all the calls of a sample, on any streams, with `batch_context`. */
    spb_status (*batch)(void *context, int64_t calls, spb_error *error);
    void *batch_context;
} workload;

/* Times `repeats` calls together, and returns when they have finished. */
spb_status workload_time(const workload *work, int64_t repeats, double *microseconds,
                         spb_error *error);

#endif
