/* How each case changed between two sets of results. docs/compare.md has the rules. */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "record/results.h"

/* The gravest first. */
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

typedef struct {
    change_kind kind;
    const stored_run *about; /* a record of the case: NEW's, if it has one */
    const json_t *method;    /* the case's, with all of its OPTIONAL fields */
    bool is_in_new;
    size_t order; /* in the files */
    double old_us, new_us;
    double ratio, allowed; /* slower over faster may be 1 + allowed. 1 and 0 without two times */
    double min_ratio;      /* new over old of the fastest samples; NaN if the records lack them */
    const char *doubt;     /* why it is inconclusive */
} change;

typedef struct {
    double ratio; /* the geometric mean of new time over old time */
    size_t count;
} mean_change;

typedef struct {
    change *changes; /* by kind, the largest first */
    size_t count, of_kind[CHANGE_KINDS];
    mean_change mean;
    json_t *backends;    /* an object: each back end's "ratio" and "cases", as in `mean` */
    json_t *differences; /* as platform_differences gives them */
} comparison;

/* As fractions. */
typedef struct {
    double threshold, gpu_drift, cpu_drift;
    double mean; /* by which the geometric mean may rise */
    bool strict; /* an inconclusive case fails */
} tolerance;

/* Points into the results and their pool. Call comparison_free even after a failure. */
spb_status compare_results(results old, results new, tolerance allow, comparison *found,
                           spb_error *error);
void comparison_free(comparison *found);

/* The object from which to take a field of the case's identity. */
const json_t *change_part(const change *one, const record_field *field);

bool change_has_times(const change *one);
bool change_kind_fails(change_kind kind, tolerance allow);
bool mean_fails(const comparison *found, tolerance allow);

/* Whether OLD had no verified case, and NEW no wrong one. */
bool comparison_is_empty(const comparison *found);

#endif
