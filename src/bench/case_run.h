/* One case: stage, prepare, verify, time, and verify what was timed. */
#ifndef BENCH_CASE_RUN_H
#define BENCH_CASE_RUN_H

#include "bench/cases.h"

/* What a case leaves beside its records. */
typedef struct {
    op_result first;   /* It is verified if the status is CASE_OK, and always to be freed. */
    uint64_t checksum; /* of that result, where the kernel left it */
    int64_t throttle;  /* the THROTTLE_* bits seen while it was timed */
    bool lacks_energy; /* The GPU's counter failed or stood still. */
} case_result;

/* It has a record for each of the settings' timings. */
typedef struct {
    bench_case entry;
    record results[TIMING_MODES];
    case_result outcome;
} case_report;

/*
 * Fills in the records' figures and status, and the outcomes. Several cases must be plug-ins' and
 * differ only in their back ends. They then share their operands, and their samples alternate.
 */
void case_run(case_report *cases, int count, operands *data, platform *machine,
              const settings *options);

/* A case has two NVTX ranges: one for what it computes, and within that one for its method. */
void case_ranges_begin(const record *identity);
void case_ranges_end(void);

#endif
