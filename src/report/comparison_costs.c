/* Judges a case's set-up time and bytes, which are single figures. */
#include "record/doubt.h"
#include "report/comparison.h"

#include <math.h>

/* A set-up is timed once, with its page faults, its threads' start and any interruption. */
static const double SETUP_FACTOR = 3, SETUP_SLACK_US = 50000;

/* Threads that share a core can stall each other for time slices in every parallel loop. */
static const double BUSY_SETUP_FACTOR = 10, BUSY_SETUP_SLACK_US = 250000;

double run_cost(const stored_run *run, metric_kind metric) {
    double cost = metric == METRIC_SETUP ? run->setup_us : run->bytes;
    return cost >= 0 ? cost : NAN;
}

void judge_cost(case_change *change, const stored_run *old, const stored_run *new,
                tolerances tolerance) {
    bool is_setup = change->metric == METRIC_SETUP;
    double old_cost = run_cost(old, change->metric), new_cost = run_cost(new, change->metric);
    *(is_setup ? &change->old_us : &change->old_bytes) = old_cost;
    *(is_setup ? &change->new_us : &change->new_bytes) = new_cost;
    change->ratio = new_cost == old_cost ? 1 : new_cost / old_cost;
    bool has_grown = new_cost > old_cost;
    double low = fmin(old_cost, new_cost), high = fmax(old_cost, new_cost);
    double limit =
        fmax(low * (1 + tolerance.threshold), is_setup ? low * SETUP_FACTOR + SETUP_SLACK_US : 0);
    change->allowance = limit / low - 1;
    change->kind = high <= limit ? CHANGE_SAME : has_grown ? CHANGE_SLOWER : CHANGE_FASTER;
    if (isnan(old_cost + new_cost))
        change->doubt = "a record lacks the figure";
    else if (change->kind == CHANGE_SAME)
        return;
    else if (old->variant != new->variant) /* The pool has each text once. */
        change->doubt = "the variants differ, which a timed choice can do by chance";
    else if (is_setup && is_cpu_busy((has_grown ? new : old)->cpu_wait) &&
             high <= low * BUSY_SETUP_FACTOR + BUSY_SETUP_SLACK_US)
        change->doubt = "the CPU was busy";
    if (change->doubt)
        change->kind = CHANGE_INCONCLUSIVE;
}
