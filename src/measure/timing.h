/* Warm-up, sampling and the stopping rule. docs/measuring.md gives the method. */
#ifndef MEASURE_TIMING_H
#define MEASURE_TIMING_H

#include "base/statistics.h"
#include "measure/bandwidth.h"

typedef enum { TIMING_WARM, TIMING_COLD, TIMING_STREAM, TIMING_MODES } timing_mode;
enum { WARMUP_AUTO = -1, LOOPS_AUTO = 0 };

/* Ends with NULL. */
extern const char *const timing_names[];

typedef struct {
    int64_t warmup, loops;
    double max_seconds;    /* with LOOPS_AUTO */
    double first_us;       /* what the work's first call took, from which the batches are sized */
    callback after_sample; /* optional */
} sampling;

typedef struct {
    sample_summary microseconds; /* for one call */
    double calibration_us; /* The fixed work between samples took at least this. NaN on a GPU. */
    int threads;           /* The samples' threads_run used this many, or 0 if they made none. */
    int64_t loops;
    timing_mode mode; /* `stream` where `warm` was asked of work that cannot be captured */
} measurement;

/* How samples are taken. The work and the probes must outlive it. */
typedef struct {
    const workload *work;
    memory_probes *probes;
    timing_mode mode;
    int64_t batch; /* the calls in the latest sample, and in the graph */
    void *graph;
} timed_path;

/* Either may lack a call. `before` finds the place idle, and `at_stop` is as in a workload. */
typedef struct {
    callback before, at_stop;
} sample_hooks;

/* `path` comes with its work, probes and mode, and is to be freed also after a failure. */
spb_status measure(timed_path *path, sampling how, measurement *result, spb_error *error);

/* One sample of `batch` calls. The time is that of one. */
spb_status timed_path_sample(timed_path *path, int64_t batch, sample_hooks hooks,
                             double *microseconds, spb_error *error);

/* At least `calls` calls back to back, made as in the latest sample. Returns when they are done. */
spb_status timed_path_repeat(const timed_path *path, int64_t calls, int64_t *made,
                             spb_error *error);
void timed_path_free(timed_path *path);

#endif
