/* Checks that OpenMP's threads can start, and runs work that other programs cannot stall. */
#ifndef BASE_THREADS_H
#define BASE_THREADS_H

#include "spbench.h"

/*
 * Fails if the process's limits leave no room for omp_get_max_threads() threads. OpenMP would end
 * the process instead, so call this after setting the count and before any parallel work.
 */
spb_status threads_require(spb_error *error);

/* Returns whether not even one more thread can start. */
bool threads_are_exhausted(void);

/* Returns how many of `count` threads OpenMP gives a parallel region here and now. */
int threads_granted(int count);

typedef void part_task(const void *context, int part, int parts);

/*
 * Runs `task` once for each part, on a thread each if OpenMP's limit allows. While other programs
 * hold up the threads, the caller runs all parts itself, so a task must not wait for another.
 */
void threads_run(int parts, part_task *task, const void *context);

/*
 * Runs tasks that wait for each other, on a thread each. It runs none, and returns false, if it
 * lacks the threads or they were held up lately. A task that gives up waiting sets
 * `stall_start_us`.
 */
bool threads_run_together(int parts, part_task *task, const void *context,
                          const _Atomic double *stall_start_us);

/* Tells threads_take_peak that the caller has chosen to work alone. */
void threads_note_alone(void);

/* While they are fixed, the caller's threads_run goes on using threads that are held up. */
void threads_set_fixed(bool is_fixed);

/* The most threads that a threads_run of several parts has used since the last call, or 0. */
int threads_take_peak(void);

/* Sleeps for 50 ms, and then for up to 2 s while another thread of the process is runnable. */
void threads_wait_until_idle(void);

#endif
