/* One case: stage, prepare, verify, time, verify again. */
#ifndef BENCH_CASE_RUN_H
#define BENCH_CASE_RUN_H

#include "bench/cases.h"
#include "bench/operands.h"
#include "bench/record.h"

/*
 * Fills in the figures and the status of one record for each of the settings' timings. If the
 * status is CASE_OK, `y` holds the result; it needs room for the matrix's rows.
 */
void case_run(const bench_case *which, operands *data, platform *machine, const settings *wanted,
              record *results, void *y);

#endif
