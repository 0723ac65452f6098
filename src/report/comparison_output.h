/* A comparison in each form of --output. docs/compare.md describes them. */
#ifndef REPORT_COMPARISON_OUTPUT_H
#define REPORT_COMPARISON_OUTPUT_H

#include "report/comparison.h"

#include <stdio.h>

void print_comparison_table(FILE *out, const results_comparison *comparison);

/* What the other forms say beside the changes. */
typedef struct {
    const char *old_path, *new_path;
    tolerances tolerance;
    int exit_code;
} comparison_context;

spb_status print_comparison_json(FILE *out, const results_comparison *comparison,
                                 const comparison_context *context, spb_error *error);
spb_status print_comparison_junit(FILE *out, const results_comparison *comparison,
                                  const comparison_context *context, spb_error *error);

#endif
