/* Whether two times of a case differ by more than chance. docs/compare.md has the rules. */
#ifndef REPORT_COMPARISON_TIMES_H
#define REPORT_COMPARISON_TIMES_H

#include "report/comparison.h"

/* The verified runs of one case in one file. A figure that the records lack is NaN. */
typedef struct {
    int runs;
    double time_us, min_us, noise, calibration_us, cpu_wait, threads;
} case_times;

/* Gives the case its figures and its verdict. */
void judge_times(case_change *change, case_times old, case_times new, tolerances tolerance);

/*
 * Revises the verdicts of one method's cases by what the method did on all of its matrices. Returns
 * false if most of the cases seem slower and none can be shown to be.
 */
bool judge_method(case_change *changes, size_t count);

#endif
