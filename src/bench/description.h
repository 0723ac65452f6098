/* What a record says before its case has run. */
#ifndef BENCH_DESCRIPTION_H
#define BENCH_DESCRIPTION_H

#include "bench/input.h"
#include "bench/platform.h"
#include "ops/ordering.h"
#include "record/record.h"

/* A record with what is known before the matrix is read. */
record describe_request(const char *matrix, const settings *options);

/* The same record, with the matrix as the user gave it, and the machine. */
record describe_input(const input *source, const op_inputs *inputs, const settings *options,
                      const platform *machine);

/* Adds the order that the cases run in, and A's structure in that order. */
void describe_ordering(const ordering *order, record *description);

#endif
