/* A comparison as text. */
#ifndef REPORT_COMPARISON_TABLE_H
#define REPORT_COMPARISON_TABLE_H

#include "report/comparison.h"

#include <stdio.h>

/* Points out each GPU, library or processor that the two sets of results do not share. */
void print_platform_changes(FILE *out, json_t *old, json_t *new);

void print_comparison(FILE *out, const comparison *found);

#endif
