#include "report/comparison.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/statistics.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const change_names[] = {"wrong",  "missing", "slower", "inconclusive",
                                    "faster", "same",    "new"};
const char *const metric_names[] = {"time", "setup", "bytes", NULL};

/* What one file has of one case, which it may hold several times. */
typedef struct {
    const stored_run *first, *failure;
    const stored_run *cheapest[METRICS]; /* These verified runs have the least set-up and bytes. */
    case_times times;
} case_runs;

/* The records with one case number. They may differ in folders, plug-ins and OPTIONAL fields. */
typedef struct {
    results old, new;
    int depth; /* This many of a path's last components tell the matrices within each file apart. */
    double *times;               /* This has room for a time from each record. */
    const stored_run **examples; /* Each of these records stands for a case. */
    size_t example_count;
} case_group;

/* Counts how many of their last components two paths share. Equal paths give INT_MAX. */
static int shared_components(const char *one, const char *other) {
    size_t one_end = strlen(one), other_end = strlen(other);
    int count = 0;
    while (one_end > 0 && other_end > 0 && one[one_end - 1] == other[other_end - 1]) {
        count += one[--one_end] == '/';
        other_end--;
    }
    if (one_end == 0 && other_end == 0)
        return INT_MAX;
    return count + ((one_end == 0 || one[one_end - 1] == '/') &&
                    (other_end == 0 || other[other_end - 1] == '/'));
}

static const char *path_without_dot(const char *path) {
    return strncmp(path, "./", 2) == 0 ? path + 2 : path;
}

static int shared_depth(const stored_run *one, const stored_run *other) {
    return (int)min64(
        shared_components(path_without_dot(one->matrix), path_without_dot(other->matrix)),
        shared_components(path_without_dot(stored_text(one->method, "b")),
                          path_without_dot(stored_text(other->method, "b"))));
}

/* Within one file, different paths are different matrices. */
static int distinguishing_depth(results file) {
    int depth = 0;
    for (size_t i = 0; i < file.count; i++)
        for (size_t j = 0; j < i; j++) {
            int shared = shared_depth(&file.runs[i], &file.runs[j]);
            if (shared != INT_MAX && shared >= depth)
                depth = shared + 1;
        }
    return depth;
}

/* Whether the record belongs to the example's case, whatever their plug-ins. */
static bool belongs_to(const case_group *group, const stored_run *run, const stored_run *example) {
    return stored_covers(run->method, example->method) &&
           shared_depth(run, example) >= group->depth;
}

/* A file's runs from the example's plug-ins stand for its case, or else its latest plug-ins' do. */
static const char *plugins_in(const case_group *group, results file, const stored_run *example,
                              bool *has_other_builds) {
    const char *plugins = NULL;
    for (const stored_run *run = file.runs; run && run < file.runs + file.count; run++)
        if (belongs_to(group, run, example)) {
            *has_other_builds |= plugins && plugins != run->plugins;
            if (plugins != example->plugins)
                plugins = run->plugins;
        }
    return plugins;
}

/* A disturbance only ever adds time, so the fastest calibrated run stands for its repeats. */
static case_runs gather_runs(const case_group *group, results file, const stored_run *example,
                             bool *has_other_builds) {
    const char *plugins = plugins_in(group, file, example, has_other_builds);
    const stored_run *fastest = NULL;
    case_runs runs = {.times = {.cpu_wait = INFINITY}};
    case_times *times = &runs.times;
    for (const stored_run *run = file.runs; run && run < file.runs + file.count; run++) {
        if (run->plugins != plugins || !belongs_to(group, run, example))
            continue;
        if (!runs.first)
            runs.first = run;
        if (run->is_bad)
            runs.failure = run;
        if (run->status != CASE_OK)
            continue;
        for (metric_kind metric = METRIC_SETUP; metric < METRICS; metric++) {
            double least = runs.cheapest[metric] ? run_cost(runs.cheapest[metric], metric) : NAN;
            if (isnan(least) || run_cost(run, metric) < least)
                runs.cheapest[metric] = run;
        }
        group->times[times->runs++] = run->time_us;
        times->noise = fmax(times->noise, run->noise);
        times->cpu_wait = fmin(times->cpu_wait, fmax(0, run->cpu_wait));
        if (!fastest || isnan(fastest->time_min_us) || run->time_min_us < fastest->time_min_us)
            fastest = run;
    }
    if (!fastest)
        return runs;
    sample_summary repeats = summarise(group->times, times->runs);
    bool is_calibrated = fastest->calibration_us > 0;
    times->time_us = is_calibrated ? fastest->time_us : repeats.median;
    times->noise = is_calibrated ? fastest->noise : fmax(times->noise, repeats.spread);
    times->cpu_wait = is_calibrated ? fastest->cpu_wait : times->cpu_wait;
    times->min_us = fastest->time_min_us;
    times->calibration_us = fastest->calibration_us;
    times->threads = fastest->threads_used;
    return runs;
}

static paired_times gather_pairs(const case_group *group, const stored_run *example,
                                 const char *old_plugins) {
    paired_times pairs = {.least_ratio = INFINITY};
    for (size_t i = 0; i < group->new.count; i++)
        for (size_t j = 0; j < group->old.count; j++) {
            const stored_run *new = &group->new.runs[i], *old = &group->old.runs[j];
            double ratio = new->pair_ratio / old->pair_ratio;
            if (!new->pair_id[0] || new->pair_id != old->pair_id || !isnormal(ratio) || ratio < 0 ||
                new->status != CASE_OK || old->status != CASE_OK || old->plugins != old_plugins ||
                new->plugins != example->plugins || !belongs_to(group, new, example))
                continue;
            pairs.runs++;
            pairs.log_ratio_sum += log(ratio);
            pairs.least_ratio = fmin(pairs.least_ratio, ratio);
            pairs.most_ratio = fmax(pairs.most_ratio, ratio);
            pairs.error_sum += hypot(new->pair_error, old->pair_error);
        }
    return pairs;
}

/* There is nothing to say of a case that neither side supports. */
static void add_case(const case_group *group, const stored_run *example,
                     results_comparison *comparison) {
    case_change change = {.method = example->method, .order = comparison->count, .ratio = 1};
    change.old_us = change.new_us = change.min_ratio = change.calibration_ratio = change.allowance =
        change.old_bytes = change.new_bytes = NAN;
    case_runs old = gather_runs(group, group->old, example, &change.has_other_builds);
    case_runs new = gather_runs(group, group->new, example, &change.has_other_builds);
    change.is_in_new = new.first != NULL;
    change.record = new.failure ? new.failure : new.first ? new.first : old.first;
    if (new.failure) {
        change.kind = CHANGE_WRONG;
    } else if (old.first && new.first && old.times.runs > 0 && new.times.runs > 0) {
        for (metric_kind metric = METRIC_SETUP; metric < METRICS; metric++)
            if (comparison->metrics & SPB_BIT(metric)) {
                case_change *cost = &comparison->changes[comparison->count++];
                *cost = change;
                cost->metric = metric;
                judge_cost(cost, old.cheapest[metric], new.cheapest[metric], comparison->tolerance);
            }
        if (!(comparison->metrics & SPB_BIT(METRIC_TIME)))
            return;
        /* Another processor is what the user compares, and no drift to be calibrated away. */
        if (strcmp(stored_text(old.first->platform, "cpu"),
                   stored_text(new.first->platform, "cpu")) != 0)
            old.times.calibration_us = NAN;
        judge_times(&change, old.times, new.times, comparison->tolerance);
        if (comparison->is_within_file)
            judge_pairs(&change, gather_pairs(group, example, old.first->plugins),
                        comparison->tolerance);
    } else if (new.times.runs > 0) {
        change.kind = CHANGE_NEW;
    } else if (old.times.runs > 0 || (old.failure && !old.failure->is_about_matrix)) {
        change.kind = CHANGE_MISSING;
    } else {
        return;
    }
    comparison->changes[comparison->count++] = change;
}

/* Each of NEW's plug-ins has a case of its own. OLD's are what those are compared with. */
static void list_examples(case_group *group, results file, bool tells_plugins_apart) {
    for (const stored_run *run = file.runs; run && run < file.runs + file.count; run++) {
        bool is_listed = false;
        for (size_t at = 0; !is_listed && at < group->example_count; at++) {
            const stored_run *example = group->examples[at];
            is_listed = belongs_to(group, run, example) && belongs_to(group, example, run) &&
                        (!tells_plugins_apart || run->plugins == example->plugins);
        }
        if (!is_listed)
            group->examples[group->example_count++] = run;
    }
}

/* The example with the most OPTIONAL fields stands for the case. */
static bool is_outdone(const case_group *group, const stored_run *example) {
    for (size_t at = 0; at < group->example_count; at++)
        if (belongs_to(group, example, group->examples[at]) &&
            !belongs_to(group, group->examples[at], example))
            return true;
    return false;
}

static void add_cases(case_group *group, results_comparison *comparison) {
    group->depth = (int)max64(distinguishing_depth(group->old), distinguishing_depth(group->new));
    group->example_count = 0;
    list_examples(group, group->new, true);
    list_examples(group, group->old, false);
    for (size_t at = 0; at < group->example_count; at++)
        if (!is_outdone(group, group->examples[at]))
            add_case(group, group->examples[at], comparison);
}

/* Takes the records from `*next` on that have this case number, and moves `*next` past them. */
static results take_case(results all, size_t *next, int32_t number) {
    size_t first = *next;
    while (*next < all.count && all.runs[*next].case_number == number)
        ++*next;
    return (results){.runs = *next > first ? &all.runs[first] : NULL, .count = *next - first};
}

static int gravest_first(const void *left, const void *right) {
    const case_change *a = left, *b = right;
    double a_size = fmax(0, fabs(log(a->ratio))), b_size = fmax(0, fabs(log(b->ratio)));
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->metric != b->metric)
        return a->metric < b->metric ? -1 : 1;
    if (a_size != b_size)
        return a_size > b_size ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

const json_t *change_part(const case_change *change, const record_field *field) {
    return field->marks & MARK_OPTIONAL ? change->method : change->record->method;
}

bool change_has_metric(const case_change *change) {
    return change->kind >= CHANGE_SLOWER && change->kind <= CHANGE_SAME;
}

bool change_has_times(const case_change *change) {
    return change_has_metric(change) && change->metric == METRIC_TIME;
}

bool change_fails(const case_change *change, tolerances tolerance) {
    return change->kind <= CHANGE_SLOWER ||
           (change->kind == CHANGE_INCONCLUSIVE && tolerance.strict);
}

/* Takes the mean over the cases of one back end, or of all if `backend` is NULL. */
static mean_change mean_of(const results_comparison *comparison, const char *backend) {
    double log_sum = 0;
    size_t count = 0;
    for (const case_change *change = comparison->changes;
         change < comparison->changes + comparison->count; change++)
        if (change_has_times(change) && !change->is_stalled &&
            (!backend || strcmp(backend, stored_text(change->method, "backend")) == 0)) {
            log_sum += log(change->ratio);
            count++;
        }
    return (mean_change){.ratio = count ? exp(log_sum / (double)count) : 1, .count = count};
}

static spb_status take_means(results_comparison *comparison, spb_error *error) {
    comparison->mean = mean_of(comparison, NULL);
    comparison->mean_fails = comparison->mean.ratio - 1 > comparison->tolerance.mean;
    comparison->backends = json_object();
    for (const case_change *change = comparison->changes;
         change < comparison->changes + comparison->count; change++) {
        const char *backend = stored_text(change->method, "backend");
        if (!change_has_times(change) || json_object_get(comparison->backends, backend))
            continue;
        mean_change mean = mean_of(comparison, backend);
        json_t *entry = json_pack("{s:f,s:I}", "ratio", fmin(mean.ratio, DBL_MAX), "cases",
                                  (json_int_t)mean.count);
        RETURN_IF_FAILED(stored_enough_memory(
            json_object_set_new(comparison->backends, backend, entry) == 0, error));
    }
    return stored_enough_memory(comparison->backends != NULL, error);
}

/* The pool has one object for each method, and one text for each digest of plug-ins. */
static int by_method(const void *left, const void *right) {
    const case_change *a = left, *b = right;
    if (a->metric != b->metric)
        return a->metric < b->metric ? -1 : 1;
    int order = memcmp(&a->method, &b->method, sizeof(json_t *));
    return order ? order : strcmp(a->record->plugins, b->record->plugins);
}

static void conclude(results_comparison *comparison) {
    case_change *changes = comparison->changes;
    const size_t *counts = comparison->counts;
    qsort(changes, comparison->count, sizeof *changes, by_method);
    for (size_t first = 0, end = 0; first < comparison->count; first = end) {
        while (end < comparison->count && by_method(&changes[first], &changes[end]) == 0)
            end++;
        if (changes[first].metric == METRIC_TIME && !judge_method(changes + first, end - first))
            comparison->no_conclusion = "most cases of a method are inconclusive and seem slower";
    }
    qsort(changes, comparison->count, sizeof *changes, gravest_first);
    unsigned undecided_metrics = comparison->metrics;
    for (size_t i = 0; i < comparison->count; i++) {
        if (changes[i].kind != CHANGE_INCONCLUSIVE && changes[i].kind != CHANGE_NEW)
            undecided_metrics &= change_has_metric(&changes[i]) ? ~SPB_BIT(changes[i].metric) : 0;
        comparison->counts[changes[i].kind]++;
        comparison->failed_cases += change_fails(&changes[i], comparison->tolerance);
    }
    if (comparison->count == counts[CHANGE_NEW])
        comparison->no_conclusion = "the baseline has no verified case to compare with";
    else if (undecided_metrics)
        comparison->no_conclusion = undecided_metrics == comparison->metrics
                                        ? "every case is inconclusive"
                                        : "every case is inconclusive in one of the metrics";
}

spb_status compare_results(results_comparison *comparison, spb_error *error) {
    results old = comparison->old, new = comparison->new;
    spb_status status;
    int64_t records = (int64_t)(old.count + new.count);
    case_group group = {0};
    size_t next_old = 0, next_new = 0;
    TRY(ALLOC(comparison->changes, records * __builtin_popcount(comparison->metrics), error));
    TRY(ALLOC(group.times, records, error));
    group.examples = memory_alloc(records, sizeof(stored_run *), error);
    TRY(group.examples ? SPB_OK : SPB_NO_MEMORY);
    for (int32_t number = 0; next_old < old.count || next_new < new.count; number++) {
        group.old = take_case(old, &next_old, number);
        group.new = take_case(new, &next_new, number);
        add_cases(&group, comparison);
    }
    conclude(comparison);
    TRY(take_means(comparison, error));
    TRY(find_platform_differences(comparison, error));
done:
    free(group.times);
    free(group.examples);
    return status;
}

void comparison_free(results_comparison *comparison) {
    free(comparison->old.runs);
    free(comparison->new.runs);
    free(comparison->changes);
    json_decref(comparison->backends);
    json_decref(comparison->differences);
}
