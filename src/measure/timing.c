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
    ALTERNATING_GPU_SAMPLE_US = 500, /* The timer costs each side the same. */
    HOST_SAMPLE_US = 200,            /* Most samples this short fit between two interruptions. */
    WARMUP_US = 10000,
    LARGEST_BATCH = 1000,
    FEWEST_SAMPLES = 3,
    FEWEST_SHORT_SAMPLES = 10,
    FEWEST_RATIOS = 5, /* Fewer ratios have no quartiles to estimate their error from. */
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
    timing_request request;
    sample_set usual, single_threaded;
    double *ratios; /* Each is a sample's time over that of the first path in the same round. */
    int count;
    int64_t loops;
    double latest_us, fastest_us, calibration_us;
} sampler;

/* In each round, every sampler takes one sample. */
typedef struct {
    sampler items[MOST_ALTERNATING];
    int count;
    const timed_path *path; /* The first sampler's path gives the place and the mode of all. */
} sampler_list;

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
    const workload *work = path->work;
    spb_status status = work->batch
                            ? SPB_UNSUPPORTED
                            : gpu_capture(work->once, batch, work->stream, &path->graph, error);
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

static spb_status allocate_samples(sampler_list *samplers, int64_t count, spb_error *error) {
    for (sampler *state = samplers->items; state < samplers->items + samplers->count; state++) {
        RETURN_IF_FAILED(ALLOC(state->usual.times_us, count, error));
        RETURN_IF_FAILED(ALLOC(state->single_threaded.times_us, count, error));
        RETURN_IF_FAILED(ALLOC(state->ratios, count, error));
    }
    return SPB_OK;
}

static const sample_set *larger_set(const sampler *state) {
    return state->usual.count > state->single_threaded.count ? &state->usual
                                                             : &state->single_threaded;
}

static sample_summary summarise_samples(const sampler *state) {
    return summarise(larger_set(state)->times_us, larger_set(state)->count);
}

/* This is about a 99% confidence interval for the median of the ratios, over that median. */
static double ratio_error(const sampler *state) {
    double spread = summarise(state->ratios, state->count).spread;
    return state->count < FEWEST_RATIOS ? NAN : 2.4 * spread / sqrt(state->count);
}

static spb_status call_if_set(callback hook, spb_error *error) {
    return hook.call ? hook.call(hook.context, error) : SPB_OK;
}

static spb_status take_sample(sampler *state, int64_t batch, spb_error *error) {
    timed_path *path = state->request.path;
    threads_take_peak();
    RETURN_IF_FAILED(timed_path_sample(path, batch, (sample_hooks){0}, &state->latest_us, error));
    int threads = threads_take_peak();
    sample_set *set = threads == 1 ? &state->single_threaded : &state->usual;
    set->times_us[set->count++] = state->latest_us;
    set->threads = threads;
    state->count++;
    state->loops += batch;
    state->fastest_us = fmin(state->fastest_us, state->latest_us);
    if (path->work->place == SPB_HOST)
        state->calibration_us = fmin(state->calibration_us, time_calibration());
    return call_if_set(state->request.after_sample, error);
}

static spb_status take_round(sampler_list *samplers, int64_t batch, spb_error *error) {
    const sampler *first = samplers->items;
    for (sampler *state = samplers->items; state < first + samplers->count; state++) {
        const timed_path *path = state->request.path;
        RETURN_IF_FAILED(call_if_set(state->request.before_turn, error));
        /* An untimed call brings back what the other paths have pushed out of the caches. */
        if (samplers->count > 1 && path->mode != TIMING_COLD)
            RETURN_IF_FAILED(workload_time(path->work, 1, &(double){0}, error));
        RETURN_IF_FAILED(take_sample(state, batch, error));
        double ratio = state->latest_us / first->latest_us;
        state->ratios[state->count - 1] = ratio > 0 && isfinite(ratio) ? ratio : 1;
    }
    return SPB_OK;
}

static int64_t loops_in(double microseconds, double one_us) {
    return (int64_t)fmin(microseconds / fmax(one_us, 1e-3), LARGEST_BATCH);
}

/* Gives the time of one call anew, because a kernel's first run can be far slower than the rest. */
static spb_status warm_up(const timing_request *request, int64_t warmup, double warmup_us,
                          double *one_us, spb_error *error) {
    const workload *work = request->path->work;
    *one_us = request->first_us;
    RETURN_IF_FAILED(call_if_set(request->before_turn, error));
    /* A GPU kernel's first run also loads its code, and says nothing about the next. */
    if (work->place == SPB_DEVICE)
        RETURN_IF_FAILED(workload_time(work, 1, one_us, error));
    for (int round = 0; round < (warmup == WARMUP_AUTO ? 2 : 1); round++) {
        int64_t loops = warmup == WARMUP_AUTO ? loops_in(warmup_us, *one_us) : warmup;
        if (warmup == WARMUP_AUTO && round == 0)
            loops = *one_us < 10 * WARMUP_US ? 2 : 0;
        if (loops == 0)
            break;
        RETURN_IF_FAILED(workload_time(work, loops, one_us, error));
        *one_us /= (double)loops;
    }
    return SPB_OK;
}

static spb_status sample_exactly(sampler_list *samplers, int64_t loops, int64_t batch,
                                 spb_error *error) {
    int fewest = samplers->count > 1 ? SAMPLES_PER_CHECK : FEWEST_SAMPLES;
    int64_t samples = min64(loops, max64(fewest, ceil_div(loops, batch)));
    RETURN_IF_FAILED(allocate_samples(samplers, samples, error));
    for (int64_t i = 0; i < samples; i++)
        RETURN_IF_FAILED(take_round(
            samplers, part_start(loops, i + 1, samples) - samplers->items[0].loops, error));
    return SPB_OK;
}

/* On a busy core, one interruption can use up the time, and spoil the only sample. */
static int fewest_samples(const sampler_list *samplers) {
    const sampler *state = samplers->items;
    const timed_path *path = samplers->path;
    bool are_short = path->mode != TIMING_COLD && state->fastest_us < SHORT_CALL_US;
    if (samplers->count > 1)
        return are_short ? 2 * SAMPLES_PER_CHECK : FEWEST_SHORT_SAMPLES;
    if (path->work->place == SPB_DEVICE || state->fastest_us > LONGEST_INTERRUPTION_US)
        return 1;
    return are_short ? FEWEST_SHORT_SAMPLES : FEWEST_SAMPLES;
}

/* Where paths alternate, only their ratios need to be steady. */
static bool is_quiet(const sampler_list *samplers) {
    for (int i = 1; i < samplers->count; i++)
        if (!(ratio_error(&samplers->items[i]) < LOW_NOISE))
            return false;
    return samplers->count > 1 || summarise_samples(samplers->items).spread < LOW_NOISE;
}

static spb_status sample_until_quiet(sampler_list *samplers, int64_t batch, double max_seconds,
                                     spb_error *error) {
    RETURN_IF_FAILED(allocate_samples(samplers, MOST_SAMPLES, error));
    double start = machine_now_us(), deadline = start + samplers->count * max_seconds * 1e6;
    int rounds = 0;
    do {
        RETURN_IF_FAILED(take_round(samplers, batch, error));
        if (++rounds % SAMPLES_PER_CHECK == 0 && machine_now_us() - start >= ENOUGH_US &&
            is_quiet(samplers))
            break;
    } while (rounds < fewest_samples(samplers) ||
             (rounds < MOST_SAMPLES && machine_now_us() < deadline));
    return SPB_OK;
}

static measurement sampler_result(const sampler *state, bool alternates) {
    return (measurement){.microseconds = summarise_samples(state),
                         .threads = larger_set(state)->threads,
                         .calibration_us = state->calibration_us,
                         .loops = state->loops,
                         .mode = state->request.path->mode,
                         .ratio = alternates ? summarise(state->ratios, state->count).median : NAN,
                         .ratio_error = alternates ? ratio_error(state) : NAN};
}

spb_status measure(const timing_request *requests, int count, sampling rules, spb_error *error) {
    spb_status status;
    const timed_path *path = requests->path;
    sampler_list samplers = {.count = count, .path = path};
    double mean_us =
        1; /* All paths get one batch, which suits the geometric mean of their times. */
    for (int i = 0; i < count; i++) {
        double one_us;
        samplers.items[i] =
            (sampler){.request = requests[i], .fastest_us = NAN, .calibration_us = NAN};
        TRY(warm_up(&requests[i], rules.warmup, (double)WARMUP_US / count, &one_us, error));
        mean_us *= pow(one_us, 1.0 / count);
    }
    double sample_us = path->work->place == SPB_HOST ? HOST_SAMPLE_US
                       : count > 1                   ? ALTERNATING_GPU_SAMPLE_US
                                                     : GPU_SAMPLE_US;
    int64_t batch = path->mode == TIMING_COLD ? 1 : max64(1, loops_in(sample_us, mean_us));
    TRY(rules.loops == LOOPS_AUTO ? sample_until_quiet(&samplers, batch, rules.max_seconds, error)
                                  : sample_exactly(&samplers, rules.loops, batch, error));
    for (int i = 0; i < count; i++)
        *requests[i].result = sampler_result(&samplers.items[i], count > 1);
done:
    for (int i = 0; i < count; i++) {
        free(samplers.items[i].usual.times_us);
        free(samplers.items[i].single_threaded.times_us);
        free(samplers.items[i].ratios);
    }
    return status;
}
