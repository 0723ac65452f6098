/* A results file in a few lines: for each setting, how often each method wins, and by how much. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include "bench/settings.h"
#include "record/results.h"
#include "report/phrase.h"

#include <stdio.h>

/*
 * Its methods, settings and figures are those of the report. It sorts the file's runs anew.
 * `stand_in` names the method that served a setting which has no baseline, and is otherwise empty.
 */
spb_status print_summary(FILE *out, results *file, const baseline_choice *choice, phrase *stand_in,
                         spb_error *error);

#endif
