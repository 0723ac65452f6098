#ifndef REPORT_WINNER_OPTIONS_H
#define REPORT_WINNER_OPTIONS_H

#include "bench/settings.h"
#include "record/record.h"

#include <stdio.h>

/* The options that select this case: those that a plan takes too, and on a line apart any others.
 */
void print_winner_options(FILE *out, const record *winner, const settings *wanted);

#endif
