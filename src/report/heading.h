/* What stands above the table: the matrix, the machine, and what may distort the times. */
#ifndef REPORT_HEADING_H
#define REPORT_HEADING_H

#include "record/record.h"

#include <stdio.h>

void print_heading(FILE *out, const record *results, int count);

#endif
