/* NVTX ranges tell a profiler what the thread is doing. Without a profiler they do nothing. */
#ifndef DEVICE_RANGES_H
#define DEVICE_RANGES_H

#include "spbench.h"

/* Ranges nest. Names are plain words, because Nsight Compute's filters interpret punctuation. */
void range_begin(const char *name);
void range_end(void);

static inline spb_status range_end_with_status(spb_status status) {
    range_end();
    return status;
}

/* Makes the call inside a range, and evaluates to its status. */
#define IN_RANGE(name, call) (range_begin(name), range_end_with_status(call))

#endif
