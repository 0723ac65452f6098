/* A kernel made ready for one problem, with vectors of its own where it runs. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "spbench.h"

#include <stddef.h>

typedef struct {
    const spb_kernel *kernel;
    spb_problem problem;
    spb_plan plan;
    const void *first_y; /* on the host */
    size_t y_bytes;      /* without padding */
    double setup_us;
    double run_us; /* of the latest trial_multiply: a rough figure */
} trial;

/* `problem` has A in the kernel's format and place, and x and y on the host. Always end a trial. */
spb_status trial_begin(trial *made, const spb_kernel *kernel, const spb_problem *problem,
                       spb_error *error);
void trial_end(trial *made);

/* One multiplication from the first y, or from NaN if beta is 0, into `result` on the host. */
spb_status trial_multiply(trial *made, void *result, spb_error *error);

/* One multiplication on whatever y holds, as a job's call. The GPU may still be at it. */
spb_status trial_run(void *made, spb_error *error);

#endif
