/* Judging a result against the reference. */
#ifndef OPS_VERIFY_H
#define OPS_VERIFY_H

#include "ops/reference.h"
#include "ops/result.h"

typedef enum { VERDICT_RIGHT, VERDICT_UNDECIDED, VERDICT_WRONG } verdict_kind;

typedef struct {
    verdict_kind kind;
    double max_rel_err, scaled_err; /* Both are NaN if no values were compared. */
    char reason[448];               /* A right result has none. */
} verdict;

void verdict_set(verdict *outcome, verdict_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each needs a reference that is not unverifiable. */
verdict verify_dense(const reference *expected, const op_result *result);
verdict verify_pattern(const reference *expected, const spb_matrix *c);
verdict verify_sparse(const reference *expected, const op_result *result);

#endif
