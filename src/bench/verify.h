/* Judging a result against the reference. */
#ifndef BENCH_VERIFY_H
#define BENCH_VERIFY_H

#include "bench/outcome.h"
#include "bench/reference.h"

typedef struct {
    bool correct;
    double max_rel_err, scaled_err; /* NaN if the pattern is wrong */
    char reason[256];               /* if not correct: how much is off, and the first */
} verdict;

/* Needs a reference that is not unverifiable. */
verdict reference_judge(const reference *expected, const outcome *result);

#endif
