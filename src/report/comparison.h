/* How each case changed between two sets of results. */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "record/results.h"

/* The gravest kind comes first. */
typedef enum {
    CHANGE_WRONG,
    CHANGE_MISSING,
    CHANGE_SLOWER,
    CHANGE_INCONCLUSIVE,
    CHANGE_FASTER,
    CHANGE_SAME,
    CHANGE_NEW,
    CHANGE_KINDS
} change_kind;

extern const char *const change_names[CHANGE_KINDS];

typedef enum { METRIC_TIME, METRIC_SETUP, METRIC_BYTES, METRICS } metric_kind;

/* The names end with NULL. */
extern const char *const metric_names[];

/*
 * A case that both files have verified has a change for each metric, and any other case has one,
 * under METRIC_TIME. A figure that the records lack is NaN.
 */
typedef struct {
    change_kind kind;
    metric_kind metric;
    const stored_run *record; /* This is one of NEW's records of the case, or else of OLD's. */
    const json_t *method;     /* This has all of the case's OPTIONAL fields. */
    bool is_in_new;
    bool has_other_builds; /* A file has the case from plug-ins that differ. */
    bool is_paired;        /* The ratio is that of alternating samples, not of the two times. */
    bool is_stalled;       /* The ratio may be nothing but noise or a wait for a core. */
    bool needs_witnesses;  /* The change is too small to count unless the method's others agree. */
    size_t order;          /* The cases are numbered as the files have them. */
    double old_us, new_us, old_bytes, new_bytes;
    double ratio, min_ratio, calibration_ratio; /* Each is NEW's over OLD's. */
    double allowance;  /* The slower time over the faster one may be 1 + allowance. */
    const char *doubt; /* This says why the case is inconclusive. */
} case_change;

typedef struct {
    double ratio; /* This is the geometric mean of new time over old time. */
    size_t count;
} mean_change;

/* The figures are fractions. */
typedef struct {
    double threshold, gpu_drift, cpu_drift;
    double mean; /* The geometric mean may rise by this much. */
    bool strict; /* An inconclusive case fails. */
} tolerances;

/* The caller sets the first six members, and compare_results sets the rest. */
typedef struct {
    results old, new;
    unsigned metrics; /* Each metric to judge has its SPB_BIT set. */
    tolerances tolerance;
    bool is_within_file; /* OLD and NEW are two back ends of one file. */
    const char *failure; /* Unless it is NULL, this names a failure that the records cannot show. */
    case_change *changes; /* They are sorted by kind, with the largest change first. */
    size_t count, counts[CHANGE_KINDS];
    const char *no_conclusion; /* Unless it is NULL, this says why the times decide nothing. */
    mean_change mean;
    bool mean_fails;
    size_t failed_cases;
    int exit_code;       /* The caller sets this before it prints the comparison. */
    json_t *backends;    /* This object has each back end's "ratio" and "cases", as in `mean`. */
    json_t *differences; /* This has the "old" and "new" values of platform_fields that differ. */
} results_comparison;

spb_status compare_results(results_comparison *comparison, spb_error *error);

/* Frees the results too, but not their pool. */
void comparison_free(results_comparison *comparison);

/* Gives the object from which to take a field of the case's identity. */
const json_t *change_part(const case_change *change, const record_field *field);

bool change_has_metric(const case_change *change);
bool change_has_times(const case_change *change);
bool change_fails(const case_change *change, tolerances tolerance);

/* The rest are steps of compare_results. */

/* The verified runs of one case in one file. A figure that the records lack is NaN. */
typedef struct {
    int runs;
    double time_us, min_us, noise, calibration_us, cpu_wait, threads;
} case_times;

/* Gives the case its figures and its verdict. */
void judge_times(case_change *change, case_times old, case_times new, tolerances tolerance);

/* The runs of one case in which the two sides alternated. Each ratio is NEW's over OLD's. */
typedef struct {
    int runs;
    double log_ratio_sum, least_ratio, most_ratio, error_sum;
} paired_times;

/* Revises what judge_times has found. */
void judge_pairs(case_change *change, paired_times pairs, tolerances tolerance);

/* These two serve METRIC_SETUP and METRIC_BYTES. A missing cost is NaN. */
double run_cost(const stored_run *run, metric_kind metric);
void judge_cost(case_change *change, const stored_run *old, const stored_run *new,
                tolerances tolerance);

/*
 * Revises the verdicts of one method's cases by what the method did on all of its matrices. Returns
 * false if most of the cases seem slower and none can be shown to be.
 */
bool judge_method(case_change *changes, size_t count);

spb_status find_platform_differences(results_comparison *comparison, spb_error *error);

#endif
