#include "measure/timing.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "device/place.h"

#include <math.h>
#include <stdlib.h>

const char *const timing_names[] = {"warm", "cold", "stream", NULL};

enum {
    SAMPLE_US = 2000, /* long enough to hide the timer's own few microseconds */
    WARMUP_US = 10000,
    LARGEST_BATCH = 1000,
    FEWEST_SAMPLES = 3,
    ENOUGH_SAMPLES = 15,
    MOST_SAMPLES = 2000 /* unless --loops asks for more */
};
static const double LOW_NOISE = 0.01;

typedef struct {
    timed_path *path;
    double *samples;
    int count;
    int64_t loops;
    callback after_sample;
} sampler;

static spb_status provide_graph(timed_path *path, int64_t batch, spb_error *error) {
    if (path->graph && path->batch == batch)
        return SPB_OK;
    gpu_free_graph(path->graph);
    path->graph = NULL;
    spb_status status =
        gpu_capture(path->work->once, batch, path->work->stream, &path->graph, error);
    if (status != SPB_UNSUPPORTED)
        return status;
    path->mode = TIMING_STREAM;
    return SPB_OK;
}

spb_status timed_path_sample(timed_path *path, int64_t batch, sample_hooks hooks,
                             double *microseconds, spb_error *error) {
    workload work = *path->work;
    work.at_stop = hooks.at_stop;
    if (path->mode == TIMING_WARM && work.place == SPB_DEVICE)
        RETURN_IF_FAILED(provide_graph(path, batch, error));
    path->batch = batch;
    /* Not after the hook, or work on another stream could hide behind the long read. */
    if (path->mode == TIMING_COLD)
        RETURN_IF_FAILED(evict_caches(path->probes, &work, error));
    if (hooks.before.call) {
        RETURN_IF_FAILED(place_wait(work.place, error));
        RETURN_IF_FAILED(hooks.before.call(hooks.before.context, error));
    }
    RETURN_IF_FAILED(
        path->graph ? gpu_time_graph(path->graph, work.at_stop, work.stream, microseconds, error)
                    : workload_time(&work, batch, microseconds, error));
    *microseconds /= (double)batch;
    return SPB_OK;
}

spb_status timed_path_repeat(const timed_path *path, int64_t calls, int64_t *made,
                             spb_error *error) {
    if (!path->graph) {
        *made = calls;
        return workload_time(path->work, calls, &(double){0}, error);
    }
    for (*made = 0; *made < calls; *made += path->batch)
        RETURN_IF_FAILED(gpu_launch_graph(path->graph, path->work->stream, error));
    return place_wait(SPB_DEVICE, error);
}

void timed_path_free(timed_path *path) {
    gpu_free_graph(path->graph);
    path->graph = NULL;
    memory_probes_free_gpu(path->probes);
}

static spb_status take_sample(sampler *from, int64_t batch, spb_error *error) {
    from->loops += batch;
    RETURN_IF_FAILED(timed_path_sample(from->path, batch, (sample_hooks){0},
                                       &from->samples[from->count++], error));
    callback after = from->after_sample;
    return after.call ? after.call(after.context, error) : SPB_OK;
}

static int64_t loops_in(double microseconds, double one_us) {
    return (int64_t)fmin(microseconds / fmax(one_us, 1e-3), LARGEST_BATCH);
}

/* Also refines `one_us`, because a kernel's first run can be far slower than the rest. */
static spb_status warm_up(const sampler *from, int64_t warmup, double *one_us, spb_error *error) {
    for (int round = 0; round < (warmup == WARMUP_AUTO ? 2 : 1); round++) {
        int64_t loops = warmup == WARMUP_AUTO ? loops_in(WARMUP_US, *one_us) : warmup;
        if (warmup == WARMUP_AUTO && round == 0)
            loops = *one_us < 10 * WARMUP_US ? 2 : 0;
        if (loops == 0)
            break;
        RETURN_IF_FAILED(workload_time(from->path->work, loops, one_us, error));
        *one_us /= (double)loops;
    }
    return SPB_OK;
}

static spb_status sample_exactly(sampler *from, int64_t loops, int64_t batch, spb_error *error) {
    int64_t samples = min64(loops, max64(FEWEST_SAMPLES, ceil_div(loops, batch)));
    RETURN_IF_FAILED(ALLOC(from->samples, samples, error));
    for (int64_t i = 0; i < samples; i++)
        RETURN_IF_FAILED(take_sample(from, part_start(loops, i + 1, samples) - from->loops, error));
    return SPB_OK;
}

static spb_status sample_until_quiet(sampler *from, int64_t batch, double max_seconds,
                                     spb_error *error) {
    RETURN_IF_FAILED(ALLOC(from->samples, MOST_SAMPLES, error));
    double deadline = machine_now_us() + max_seconds * 1e6;
    do {
        RETURN_IF_FAILED(take_sample(from, batch, error));
        if (from->count >= ENOUGH_SAMPLES &&
            summarise(from->samples, from->count).spread < LOW_NOISE)
            break;
    } while (from->count < MOST_SAMPLES && machine_now_us() < deadline);
    return SPB_OK;
}

spb_status measure(timed_path *path, sampling how, measurement *result, spb_error *error) {
    spb_status status;
    const workload *work = path->work;
    sampler from = {.path = path, .after_sample = how.after_sample};
    double one_us = how.first_us;
    /* A GPU kernel's first run also loads its code, and says nothing about the next. */
    if (work->place == SPB_DEVICE)
        TRY(workload_time(work, 1, &one_us, error));
    TRY(warm_up(&from, how.warmup, &one_us, error));
    int64_t batch = path->mode == TIMING_COLD ? 1 : max64(1, loops_in(SAMPLE_US, one_us));
    TRY(how.loops == LOOPS_AUTO ? sample_until_quiet(&from, batch, how.max_seconds, error)
                                : sample_exactly(&from, how.loops, batch, error));
    *result = (measurement){.microseconds = summarise(from.samples, from.count),
                            .loops = from.loops,
                            .mode = path->mode};
done:
    free(from.samples);
    return status;
}
