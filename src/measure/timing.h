/* Warm-up, sampling and the stopping rule. docs/measuring.md gives the method. */
#ifndef MEASURE_TIMING_H
#define MEASURE_TIMING_H

#include "base/statistics.h"
#include "measure/bandwidth.h"

typedef enum { TIMING_WARM, TIMING_COLD, TIMING_STREAM, TIMING_MODES } timing_mode;
enum { WARMUP_AUTO = -1, LOOPS_AUTO = 0, MOST_ALTERNATING = 16 };

/* The list ends with NULL. */
extern const char *const timing_names[];

typedef struct {
    int64_t warmup, loops;
    double max_seconds; /* This limits each path's sampling with LOOPS_AUTO. */
} sampling;

typedef struct {
    sample_summary microseconds; /* These are the times of one call. */
    double calibration_us; /* The fixed work between samples took at least this. NaN on a GPU. */
    int threads;           /* The samples' threads_run used this many, or 0 if they made none. */
    int64_t loops;
    timing_mode mode; /* `warm` becomes `stream` for work that a graph cannot capture. */
    /* Where paths alternate, a sample's median ratio to the first path's, and its relative error.
     */
    double ratio, ratio_error;
} measurement;

/* A timed path says how samples are taken. The work and the probes must outlive it. */
typedef struct {
    const workload *work;
    memory_probes *probes;
    timing_mode mode;
    int64_t batch; /* The latest sample and the graph have this many calls. */
    void *graph;
} timed_path;

/* Either hook may lack a call. `before` finds the place idle, and `at_stop` is as in a workload. */
typedef struct {
    callback before, at_stop;
} sample_hooks;

/* `path` comes with its work, probes and mode, and is to be freed also after a failure. */
typedef struct {
    timed_path *path;
    double first_us; /* The batches are sized from this time of the first call. */
    callback before_turn, after_sample; /* Either may lack a call. */
    measurement *result;
} timing_request;

/* The samples of several requests alternate, so that all meet the same drift. They share a place.
 */
spb_status measure(const timing_request *requests, int count, sampling rules, spb_error *error);

/* Takes one sample of `batch` calls, and gives the time of one call. */
spb_status timed_path_sample(timed_path *path, int64_t batch, sample_hooks hooks,
                             double *microseconds, spb_error *error);

/* Makes at least `calls` calls back to back, as the latest sample did, and waits for them. */
spb_status timed_path_repeat(const timed_path *path, int64_t calls, int64_t *calls_made,
                             spb_error *error);
void timed_path_free(timed_path *path);

#endif
