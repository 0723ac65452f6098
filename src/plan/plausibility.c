/* Catches times that are too short although every result was right. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"
#include "base/value.h"
#include "device/place.h"
#include "plan/audit.h"

#include <unistd.h>

/* 256 bytes at 6 GHz are several times what the fastest cache gives a core or a multiprocessor. */
static const double MOST_BYTES_PER_US = 256 * 6000.0;

/* A graph takes about ten times this long for an empty kernel. */
static const double SHORTEST_LAUNCH_US = 0.1;

/* A call is slow if it takes this many times the usual, and more than a timer or a launch does. */
enum { SLOW_FACTOR = 3, HOST_MARGIN_US = 1, GPU_MARGIN_US = 20 };

/* Noise makes either call of a pair the slow one, so it all but never gets this far. */
enum { PAIRS_TO_ACCUSE = 20, PAIRS_TO_CLEAR = 4 };

/* Indices, packed values and x may all take next to nothing, and beta may leave y as it is. */
static double least_bytes(const audit *self, bool x_is_dense) {
    const spb_problem *problem = self->subject->problem;
    value_span result = self->subject->op->operands->result_values(problem);
    bool reads_values = x_is_dense && self->subject->kernel->format != SPB_PACKED &&
                        !scalar_is_zero(problem->alpha);
    int64_t values = reads_values ? min64(problem->a->nnz, self->expected->products) : 0;
    int64_t results = scalar_is_zero(problem->beta) ? self->expected->count : 0;
    return (double)values * (double)type_size(narrowest_a(problem)->type) +
           (double)results * (double)type_size(result.type);
}

static double least_microseconds(const timed_path *path, double bytes) {
    if (path->work->place == SPB_HOST)
        return bytes / (MOST_BYTES_PER_US * (double)max64(1, sysconf(_SC_NPROCESSORS_CONF)));
    return fmax(bytes / (MOST_BYTES_PER_US * path->probes->gpu->multiprocessors),
                bytes > 0 ? SHORTEST_LAUNCH_US : 0);
}

typedef struct {
    const runnable *subject;
    int negations;
} x_rewrite;

static spb_status rewrite_x(void *context, spb_error *error) {
    const x_rewrite *rewrite = context;
    for (int i = 0; i < rewrite->negations; i++)
        RETURN_IF_FAILED(
            span_negate(runnable_x(rewrite->subject), rewrite->subject->problem->stream, error));
    return SPB_OK;
}

/* x is written before both calls, so that the caches are alike, but changes only for one. */
static spb_status time_pair(audit *self, timed_path *path, bool changes_first, double *same_us,
                            double *changed_us, spb_error *error) {
    for (int turn = 0; turn < 2; turn++) {
        bool changes = changes_first == (turn == 0);
        x_rewrite rewrite = {.subject = self->subject, .negations = changes ? 1 : 2};
        sample_hooks hooks = {.before = {.call = rewrite_x, .context = &rewrite}};
        RETURN_IF_FAILED(timed_path_sample(path, 1, hooks, changes ? changed_us : same_us, error));
    }
    return SPB_OK;
}

static bool is_slow(const timed_path *path, double microseconds, double usual_us) {
    return microseconds > SLOW_FACTOR * usual_us +
                              (path->work->place == SPB_HOST ? HOST_MARGIN_US : GPU_MARGIN_US);
}

spb_status audit_kept_result(audit *self, timed_path *path, double usual_us, spb_error *error) {
    if (!audit_is_open(self) || !self->subject->problem->x ||
        !is_slow(path, self->after_change_us, usual_us))
        return SPB_OK;
    double same_us, changed_us, least_same_us = INFINITY, least_changed_us = INFINITY;
    int slow_pairs = 0, pairs = 0;
    for (; slow_pairs < PAIRS_TO_ACCUSE && pairs - slow_pairs < PAIRS_TO_CLEAR; pairs++) {
        RETURN_IF_FAILED(
            time_pair(self, path, random_below(0, pairs, 2), &same_us, &changed_us, error));
        if (!is_slow(path, changed_us, fmax(usual_us, same_us)))
            continue;
        slow_pairs++;
        least_same_us = fmin(least_same_us, same_us);
        least_changed_us = fmin(least_changed_us, changed_us);
    }
    if (slow_pairs == PAIRS_TO_ACCUSE)
        verdict_set(&self->outcome, VERDICT_WRONG,
                    "it skips work while x stays the same: a call takes %.3g us then, but at least "
                    "%.3g us after x has changed",
                    least_same_us, least_changed_us);
    RETURN_IF_FAILED(
        rewrite_x(&(x_rewrite){.subject = self->subject, .negations = pairs % 2}, error));
    return place_wait(path->work->place, error);
}

void audit_time(audit *self, const timed_path *path, double microseconds, bool x_is_dense) {
    double bytes = least_bytes(self, x_is_dense);
    if (audit_is_open(self) && microseconds < least_microseconds(path, bytes))
        verdict_set(&self->outcome, VERDICT_WRONG,
                    "it skips work in the calls that are timed: no cache can move %s in %.3g us",
                    text_bytes(bytes).text, microseconds);
}
