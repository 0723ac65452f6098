/* A kernel made ready for one problem, with vectors of its own where it runs. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "bench/outcome.h"

typedef struct {
    const spb_kernel *kernel;
    spb_problem problem;
    spb_plan plan;
    const void *first_y; /* on the host */
    spb_matrix c;
    spb_matrix own_a, own_b; /* a plug-in's copies */
    double setup_us;
    double run_us; /* of the latest trial_multiply: a rough figure */
} trial;

/*
 * `problem` has A in the kernel's format and place, B in that place too, and x and y on the host
 * with no padding. Always end a trial, and do not move it.
 */
spb_status trial_begin(trial *made, const spb_kernel *kernel, const spb_problem *problem,
                       spb_error *error);
void trial_end(trial *made);

/* One multiplication from the first y, or from NaN if beta is 0, replacing `result`. */
spb_status trial_multiply(trial *made, outcome *result, spb_error *error);

/* One multiplication on whatever y holds, as a job's call. The GPU may still be at it. */
spb_status trial_run(void *made, spb_error *error);

#endif
