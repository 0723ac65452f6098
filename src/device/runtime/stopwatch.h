/* Timing of work on a GPU stream, and its replay as a graph. */
#ifndef DEVICE_RUNTIME_STOPWATCH_H
#define DEVICE_RUNTIME_STOPWATCH_H

#include "spbench.h"

/* A callback enqueues work on a GPU stream, or does work on the host. */
typedef struct {
    spb_status (*call)(void *context, spb_error *error);
    void *context;
} callback;

/*
 * Measures the time that `repeats` calls of the work take on the GPU, between two events. What
 * `at_stop` enqueues, if it has a call, follows the second event at once.
 */
spb_status gpu_time(callback work, int64_t repeats, callback at_stop, void *stream,
                    double *microseconds, spb_error *error);

/* Records `repeats` calls as a graph. It gives SPB_UNSUPPORTED if the work cannot be captured. */
spb_status gpu_capture(callback work, int64_t repeats, void *stream, void **graph,
                       spb_error *error);

/* Enqueues a replay of the graph, and does not wait for it. */
spb_status gpu_launch_graph(void *graph, void *stream, spb_error *error);

/* Measures the time of one replay. */
spb_status gpu_time_graph(void *graph, callback at_stop, void *stream, double *microseconds,
                          spb_error *error);
void gpu_free_graph(void *graph);

#endif
