/* Judging a result against the reference. */
#ifndef OPS_VERIFY_H
#define OPS_VERIFY_H

#include "ops/reference.h"
#include "ops/result.h"

typedef struct {
    bool correct;
    bool is_undecided; /* A probe could show neither that it is correct nor that it is not. */
    double max_rel_err, scaled_err; /* NaN if the pattern is wrong */
    char reason[256];               /* if not correct: how much is off, and the first */
} verdict;

/* Each needs a reference that is not unverifiable. */
verdict verify_dense(const reference *expected, const op_result *result);
verdict verify_pattern(const reference *expected, const spb_matrix *c);
verdict verify_sparse(const reference *expected, const op_result *result);

#endif
