#include "measure/timing.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/threads.h"
#include "device/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const timing_names[] = {"warm", "cold", "stream", NULL};

enum {
    GPU_SAMPLE_US = 2000, /* This hides the few microseconds that the GPU's timer costs. */
    HOST_SAMPLE_US = 200, /* Most samples this short fit between two interruptions. */
    WARMUP_US = 10000,
    LARGEST_BATCH = 1000,
    FEWEST_SAMPLES = 3,
    FEWEST_SHORT_SAMPLES = 10,
    SHORT_CALL_US = 1000,
    LONGEST_INTERRUPTION_US = 50000,
    SAMPLES_PER_CHECK = 15, /* The noise is checked after each such number of samples. */
    ENOUGH_US = 20000,
    MOST_SAMPLES = 2000 /* --loops may ask for more. */
};
static const double LOW_NOISE = 0.01;

typedef struct {
    double *times_us;
    int count, threads;
} sample_set;

/*
 * A threaded kernel falls back to one thread while other work holds up the rest. Those samples are
 * kept apart, so that the median and the minimum are both of the threads that the record names.
 */
typedef struct {
    timed_path *path;
    sample_set usual, single_threaded;
    int count;
    int64_t loops;
    double fastest_us, calibration_us;
    callback after_sample;
} sampler;

/*
 * Times a fixed piece of work, which shows how fast the core is at this moment: its clock and its
 * sibling thread change that. The work is the C library's, so that our compiler's flags do not.
 */
static double time_calibration(void) {
    enum { BYTES = 1024, CALLS = 500 };
    static _Alignas(2 * BYTES) char zeros[2][BYTES];
    int (*volatile compare)(const void *, const void *, size_t) = memcmp;
    double start = machine_now_us();
    for (int call = 0; call < CALLS; call++)
        compare(zeros[0], zeros[1], BYTES);
    return machine_now_us() - start;
}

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

spb_status timed_path_repeat(const timed_path *path, int64_t calls, int64_t *calls_made,
                             spb_error *error) {
    if (!path->graph) {
        *calls_made = calls;
        return workload_time(path->work, calls, &(double){0}, error);
    }
    for (*calls_made = 0; *calls_made < calls; *calls_made += path->batch)
        RETURN_IF_FAILED(gpu_launch_graph(path->graph, path->work->stream, error));
    return place_wait(SPB_DEVICE, error);
}

void timed_path_free(timed_path *path) {
    gpu_free_graph(path->graph);
    path->graph = NULL;
    memory_probes_free_gpu(path->probes);
}

static spb_status allocate_samples(sampler *state, int64_t count, spb_error *error) {
    RETURN_IF_FAILED(ALLOC(state->usual.times_us, count, error));
    return ALLOC(state->single_threaded.times_us, count, error);
}

static const sample_set *larger_set(const sampler *state) {
    return state->usual.count > state->single_threaded.count ? &state->usual
                                                             : &state->single_threaded;
}

static sample_summary summarise_samples(const sampler *state) {
    return summarise(larger_set(state)->times_us, larger_set(state)->count);
}

static spb_status take_sample(sampler *state, int64_t batch, spb_error *error) {
    double time_us;
    threads_take_peak();
    RETURN_IF_FAILED(timed_path_sample(state->path, batch, (sample_hooks){0}, &time_us, error));
    int threads = threads_take_peak();
    sample_set *set = threads == 1 ? &state->single_threaded : &state->usual;
    set->times_us[set->count++] = time_us;
    set->threads = threads;
    state->count++;
    state->loops += batch;
    state->fastest_us = fmin(state->fastest_us, time_us);
    if (state->path->work->place == SPB_HOST)
        state->calibration_us = fmin(state->calibration_us, time_calibration());
    callback after = state->after_sample;
    return after.call ? after.call(after.context, error) : SPB_OK;
}

static int64_t loops_in(double microseconds, double one_us) {
    return (int64_t)fmin(microseconds / fmax(one_us, 1e-3), LARGEST_BATCH);
}

/* Also refines `one_us`, because a kernel's first run can be far slower than the rest. */
static spb_status warm_up(const sampler *state, int64_t warmup, double *one_us, spb_error *error) {
    for (int round = 0; round < (warmup == WARMUP_AUTO ? 2 : 1); round++) {
        int64_t loops = warmup == WARMUP_AUTO ? loops_in(WARMUP_US, *one_us) : warmup;
        if (warmup == WARMUP_AUTO && round == 0)
            loops = *one_us < 10 * WARMUP_US ? 2 : 0;
        if (loops == 0)
            break;
        RETURN_IF_FAILED(workload_time(state->path->work, loops, one_us, error));
        *one_us /= (double)loops;
    }
    return SPB_OK;
}

static spb_status sample_exactly(sampler *state, int64_t loops, int64_t batch, spb_error *error) {
    int64_t samples = min64(loops, max64(FEWEST_SAMPLES, ceil_div(loops, batch)));
    RETURN_IF_FAILED(allocate_samples(state, samples, error));
    for (int64_t i = 0; i < samples; i++)
        RETURN_IF_FAILED(
            take_sample(state, part_start(loops, i + 1, samples) - state->loops, error));
    return SPB_OK;
}

/* On a busy core, one interruption can use up the time, and spoil the only sample. */
static int fewest_samples(const sampler *state) {
    if (state->path->work->place == SPB_DEVICE || state->fastest_us > LONGEST_INTERRUPTION_US)
        return 1;
    bool are_short = state->path->mode != TIMING_COLD && state->fastest_us < SHORT_CALL_US;
    return are_short ? FEWEST_SHORT_SAMPLES : FEWEST_SAMPLES;
}

static spb_status sample_until_quiet(sampler *state, int64_t batch, double max_seconds,
                                     spb_error *error) {
    RETURN_IF_FAILED(allocate_samples(state, MOST_SAMPLES, error));
    double start = machine_now_us(), deadline = start + max_seconds * 1e6;
    do {
        RETURN_IF_FAILED(take_sample(state, batch, error));
        if (state->count % SAMPLES_PER_CHECK == 0 && machine_now_us() - start >= ENOUGH_US &&
            summarise_samples(state).spread < LOW_NOISE)
            break;
    } while (state->count < fewest_samples(state) ||
             (state->count < MOST_SAMPLES && machine_now_us() < deadline));
    return SPB_OK;
}

spb_status measure(timed_path *path, sampling rules, measurement *result, spb_error *error) {
    spb_status status;
    const workload *work = path->work;
    sampler state = {
        .path = path, .fastest_us = NAN, .calibration_us = NAN, .after_sample = rules.after_sample};
    double one_us = rules.first_us;
    /* A GPU kernel's first run also loads its code, and says nothing about the next. */
    if (work->place == SPB_DEVICE)
        TRY(workload_time(work, 1, &one_us, error));
    TRY(warm_up(&state, rules.warmup, &one_us, error));
    double sample_us = work->place == SPB_HOST ? HOST_SAMPLE_US : GPU_SAMPLE_US;
    int64_t batch = path->mode == TIMING_COLD ? 1 : max64(1, loops_in(sample_us, one_us));
    TRY(rules.loops == LOOPS_AUTO ? sample_until_quiet(&state, batch, rules.max_seconds, error)
                                  : sample_exactly(&state, rules.loops, batch, error));
    *result = (measurement){.microseconds = summarise_samples(&state),
                            .threads = larger_set(&state)->threads,
                            .calibration_us = state.calibration_us,
                            .loops = state.loops,
                            .mode = path->mode};
done:
    free(state.usual.times_us);
    free(state.single_threaded.times_us);
    return status;
}
