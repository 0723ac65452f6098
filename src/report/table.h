#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "bench/settings.h"
#include "report/heading.h"

/* The records of one matrix, for people. */
void print_table(FILE *out, const record *results, int count, const settings *wanted);

#endif
