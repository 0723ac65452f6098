/* One case: stage, prepare, verify, time, and verify what was timed. */
#ifndef BENCH_CASE_RUN_H
#define BENCH_CASE_RUN_H

#include "bench/cases.h"

/* What a case leaves beside its records. */
typedef struct {
    op_result first;   /* the verified result if the status is CASE_OK; to be freed in any case */
    int64_t throttle;  /* the THROTTLE_* bits seen while it was timed */
    bool lacks_energy; /* although the GPU has a counter */
} case_result;

/* Fills in the figures and the status of one record for each of the settings' timings. */
void case_run(const bench_case *which, operands *data, platform *machine, const settings *wanted,
              record *results, case_result *got);

#endif
