/* A schedule cuts a triangle into segments of consecutive rows, and gives each to a thread. */
#ifndef KERNELS_CPU_SPSV_SCHEDULE_H
#define KERNELS_CPU_SPSV_SCHEDULE_H

#include "spbench.h"

enum { MOST_SOLVE_THREADS = 32 };

/* Steps number the rows in the order of substitution. */
typedef struct {
    int64_t first_step, end_step;
    int32_t thread;
    int32_t next; /* This is the thread's next segment, or the schedule's `count`. */
} segment;

/* A zeroed schedule has no segments, and is safe to free. */
typedef struct {
    int threads;
    int32_t count, first[MOST_SOLVE_THREADS];
    segment *segments; /* They are sorted by level, so each depends only on earlier ones. */
    int32_t *needs;    /* For each segment, the last one that it uses of each thread, or -1. */
    double speed_up;   /* This is an estimate, over one thread. */
} solve_schedule;

/* Finds the most promising schedule for the problem's threads. Free it after a failure too. */
spb_status schedule_find(const spb_problem *problem, solve_schedule *best, spb_error *error);
void schedule_free(solve_schedule *schedule);

#endif
