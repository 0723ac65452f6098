#include "report/comparison.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "record/doubt.h"
#include "report/platform_differences.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const change_names[] = {"wrong",  "missing", "slower", "inconclusive",
                                    "faster", "same",    "new"};

/* The cost of starting a kernel or threads differs between processes, however long they then run.
 */
static const double LAUNCH_DRIFT_US = 0.5;

/* Noise excuses no more than this between one side's fastest sample and the other's median. */
static const double MOST_EXCUSED_NOISE = 0.25;

/* A file may hold a case several times. */
typedef struct {
    const stored_run *any, *bad;
    int verified;
    double time_us, noise;
    double min_us; /* of all their samples; NaN if the records lack it */
    bool was_busy; /* in every one */
} runs;

/* Of the records that match `method`. `times` has room for all of theirs. */
static runs summarise_runs(results records, const json_t *method, double *times) {
    runs found = {.min_us = NAN, .was_busy = true};
    for (size_t i = 0; i < records.count; i++) {
        const stored_run *run = &records.runs[i];
        if (!stored_covers(run->method, method))
            continue;
        if (!found.any)
            found.any = run;
        if (run->is_bad)
            found.bad = run;
        if (run->status != CASE_OK)
            continue;
        times[found.verified++] = run->time_us;
        found.noise = fmax(found.noise, run->noise);
        found.min_us = fmin(found.min_us, run->time_min_us);
        found.was_busy &= run->was_busy;
    }
    if (found.verified > 0) {
        sample_summary across = summarise(times, found.verified);
        found.time_us = across.median;
        found.noise = fmax(found.noise, across.spread);
    }
    return found;
}

/* As fractions of the shorter time. */
typedef struct {
    double quiet;   /* what may change between two runs without noise */
    double noisy;   /* the same with their noise */
    double capped;  /* the same with no more than MOST_EXCUSED_NOISE */
    double unknown; /* what a CPU's drift may explain, without showing that nothing has changed */
} allowances;

static allowances allowances_for(runs old, runs new, tolerance allow) {
    bool on_gpu = new.any->on_gpu;
    double launch = LAUNCH_DRIFT_US / fmin(old.time_us, new.time_us), noise = old.noise + new.noise;
    double drift = on_gpu ? allow.gpu_drift + launch : 0;
    return (allowances){.quiet = fmax(allow.threshold, drift),
                        .noisy = fmax(allow.threshold, drift + noise),
                        .capped = fmax(allow.threshold, drift + fmin(noise, MOST_EXCUSED_NOISE)),
                        .unknown = on_gpu || allow.cpu_drift == 0 ? 0 : allow.cpu_drift + launch};
}

static bool exceeds(double one_us, double other_us, double allowed) {
    return one_us > other_us * (1 + allowed);
}

/* NULL if the times show that `slow` is the slower; otherwise, why they do not. */
static const char *doubt_of_change(runs slow, runs fast, allowances allowed) {
    bool has_minima = slow.min_us > 0 && fast.min_us > 0;
    if (slow.was_busy)
        return "the CPU was busy";
    if (!exceeds(slow.time_us, fast.time_us, allowed.noisy) &&
        !exceeds(slow.min_us, fast.time_us, allowed.capped))
        return "the noise is too high";
    if (has_minima && !exceeds(slow.min_us, fast.min_us, allowed.quiet))
        return "the minima do not bear it out";
    if (!exceeds(slow.time_us, fast.time_us, allowed.unknown) ||
        (has_minima && !exceeds(slow.min_us, fast.min_us, allowed.unknown)))
        return "the CPU may drift that far";
    return NULL;
}

/* Uncertain times are the same only if they agree without their noise, in the minima too. */
static bool are_same(runs slow, runs fast, allowances allowed) {
    if (!is_noisy(slow.noise) && !is_noisy(fast.noise) && !slow.was_busy && !fast.was_busy)
        return !exceeds(slow.time_us, fast.time_us, allowed.noisy);
    return !exceeds(slow.time_us, fast.time_us, allowed.quiet) &&
           !exceeds(slow.min_us, fast.min_us, allowed.quiet) &&
           !exceeds(fast.min_us, slow.min_us, allowed.quiet);
}

static change compare_times(runs old, runs new, tolerance allow) {
    change found = {.kind = CHANGE_SAME,
                    .about = new.any,
                    .old_us = old.time_us,
                    .new_us = new.time_us,
                    .ratio = 1,
                    .min_ratio = new.min_us / old.min_us};
    if (old.time_us == 0 || new.time_us == 0) /* too short for the clock */
        return found;
    allowances allowed = allowances_for(old, new, allow);
    found.allowed = allowed.noisy;
    found.ratio = new.time_us / old.time_us;
    runs slow = found.ratio > 1 ? new : old, fast = found.ratio > 1 ? old : new;
    if (are_same(slow, fast, allowed))
        return found;
    found.doubt = doubt_of_change(slow, fast, allowed);
    found.kind = found.doubt       ? CHANGE_INCONCLUSIVE
                 : found.ratio > 1 ? CHANGE_SLOWER
                                   : CHANGE_FASTER;
    return found;
}

/* No `about` if there is nothing to say, as of a case that neither side supports. */
static change judge(runs old, runs new, tolerance allow) {
    if (new.bad)
        return (change){.kind = CHANGE_WRONG, .about = new.bad, .ratio = 1};
    if (old.verified && new.verified)
        return compare_times(old, new, allow);
    if (new.verified)
        return (change){.kind = CHANGE_NEW, .about = new.any, .ratio = 1};
    if (old.verified || (old.bad && !old.bad->attempt.is_about_matrix))
        return (change){.kind = CHANGE_MISSING, .about = new.any ? new.any : old.any, .ratio = 1};
    return (change){0};
}

typedef struct {
    tolerance allow;
    comparison *found;
    double *times;          /* room for those of one case */
    const json_t **methods; /* those with one case number that differ in their OPTIONAL fields */
    size_t method_count;
} comparer;

static void add_case(const comparer *with, results old, results new, const json_t *method) {
    runs before = summarise_runs(old, method, with->times);
    runs after = summarise_runs(new, method, with->times);
    change judged = judge(before, after, with->allow);
    judged.is_in_new = after.any != NULL;
    judged.method = method;
    judged.order = with->found->count;
    if (judged.about) {
        with->found->changes[with->found->count++] = judged;
        with->found->of_kind[judged.kind]++;
    }
}

static void list_methods(comparer *with, results records) {
    for (size_t i = 0; i < records.count; i++) {
        const json_t *method = records.runs[i].method;
        size_t at = 0;
        while (at < with->method_count && !(stored_covers(method, with->methods[at]) &&
                                            stored_covers(with->methods[at], method)))
            at++;
        if (at == with->method_count)
            with->methods[with->method_count++] = method;
    }
}

/* A case is represented by the method that has the most OPTIONAL fields. */
static bool represents_a_case(const comparer *with, size_t at) {
    for (size_t other = 0; other < with->method_count; other++)
        if (other != at && stored_covers(with->methods[at], with->methods[other]))
            return false;
    return true;
}

/* Records with one case number can still differ in OPTIONAL fields, and so be of several cases. */
static void add_cases(comparer *with, results old, results new) {
    with->method_count = 0;
    list_methods(with, old);
    list_methods(with, new);
    for (size_t at = 0; at < with->method_count; at++)
        if (represents_a_case(with, at))
            add_case(with, old, new, with->methods[at]);
}

/* The records from `*next` on that have this case number. Moves `*next` past them. */
static results take_case(results all, size_t *next, int32_t number) {
    size_t first = *next;
    while (*next < all.count && all.runs[*next].case_number == number)
        ++*next;
    return (results){.runs = *next > first ? &all.runs[first] : NULL, .count = *next - first};
}

static int gravest_first(const void *left, const void *right) {
    const change *a = left, *b = right;
    double a_size = fabs(log(a->ratio)), b_size = fabs(log(b->ratio));
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a_size != b_size)
        return a_size > b_size ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

const json_t *change_part(const change *one, const record_field *field) {
    return field->marks & MARK_OPTIONAL ? one->method : one->about->method;
}

bool change_has_times(const change *one) {
    return one->kind >= CHANGE_SLOWER && one->kind <= CHANGE_SAME;
}

bool change_kind_fails(change_kind kind, tolerance allow) {
    return kind <= CHANGE_SLOWER || (kind == CHANGE_INCONCLUSIVE && allow.strict);
}

bool mean_fails(const comparison *found, tolerance allow) {
    return found->mean.ratio - 1 > allow.mean;
}

bool comparison_is_empty(const comparison *found) {
    return found->count == found->of_kind[CHANGE_NEW];
}

/* Over the cases of one back end, or of all if it is NULL. */
static mean_change mean_of(const comparison *found, const char *backend) {
    double log_sum = 0;
    size_t count = 0;
    for (const change *one = found->changes; one < found->changes + found->count; one++)
        if (change_has_times(one) &&
            (!backend || strcmp(backend, stored_text(one->method, "backend")) == 0)) {
            log_sum += log(one->ratio);
            count++;
        }
    return (mean_change){.ratio = count ? exp(log_sum / (double)count) : 1, .count = count};
}

static spb_status take_means(comparison *found, spb_error *error) {
    found->mean = mean_of(found, NULL);
    found->backends = json_object();
    for (const change *one = found->changes; one < found->changes + found->count; one++) {
        const char *backend = stored_text(one->method, "backend");
        if (!change_has_times(one) || json_object_get(found->backends, backend))
            continue;
        mean_change mean = mean_of(found, backend);
        json_t *entry = json_pack("{s:f,s:I}", "ratio", fmin(mean.ratio, DBL_MAX), "cases",
                                  (json_int_t)mean.count);
        RETURN_IF_FAILED(
            stored_enough_memory(json_object_set_new(found->backends, backend, entry) == 0, error));
    }
    return stored_enough_memory(found->backends != NULL, error);
}

spb_status compare_results(results old, results new, tolerance allow, comparison *found,
                           spb_error *error) {
    spb_status status;
    int64_t most = (int64_t)(old.count + new.count);
    comparer with = {.allow = allow, .found = found};
    size_t next_old = 0, next_new = 0;
    *found = (comparison){0};
    TRY(ALLOC(found->changes, most, error));
    TRY(ALLOC(with.times, most, error));
    with.methods = memory_alloc(most, sizeof(json_t *), error);
    TRY(with.methods ? SPB_OK : SPB_NO_MEMORY);
    for (int32_t number = 0; next_old < old.count || next_new < new.count; number++)
        add_cases(&with, take_case(old, &next_old, number), take_case(new, &next_new, number));
    qsort(found->changes, found->count, sizeof *found->changes, gravest_first);
    TRY(take_means(found, error));
    TRY(platform_differences(old, new, &found->differences, error));
done:
    free(with.times);
    free(with.methods);
    return status;
}

void comparison_free(comparison *found) {
    free(found->changes);
    json_decref(found->backends);
    json_decref(found->differences);
}
