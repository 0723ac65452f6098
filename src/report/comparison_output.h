/* A comparison in each form of --output. docs/compare.md describes them. */
#ifndef REPORT_COMPARISON_OUTPUT_H
#define REPORT_COMPARISON_OUTPUT_H

#include "report/comparison.h"

#include <stdio.h>

void print_comparison_table(FILE *out, const comparison *found);

/* What the other forms say beside the changes. */
typedef struct {
    const char *old_path, *new_path;
    tolerance allow;
    int exit_code;
} comparison_context;

spb_status print_comparison_json(FILE *out, const comparison *found,
                                 const comparison_context *context, spb_error *error);
spb_status print_comparison_junit(FILE *out, const comparison *found,
                                  const comparison_context *context, spb_error *error);

#endif
