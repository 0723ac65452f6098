/* A case's two NVTX ranges: one for what it computes, and within that one for its method. */
#ifndef BENCH_CASE_RANGES_H
#define BENCH_CASE_RANGES_H

#include "record/record.h"

void case_ranges_begin(const record *about);
void case_ranges_end(void);

#endif
