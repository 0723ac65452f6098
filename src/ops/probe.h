/*
 * The error bound of a sum grows with its terms, so one result cannot show that a long row lost an
 * entry. Nor can it show much if x is all ones or alpha is 0. Probes are further calls, on
 * operands that are chosen so that such mistakes show.
 */
#ifndef OPS_PROBE_H
#define OPS_PROBE_H

#include "base/text.h"
#include "ops/verify.h"

/* `run` puts a host problem to the kernel under test, and replaces `result`. */
typedef struct {
    spb_status (*run)(void *context, const spb_problem *host, op_result *result, spb_error *error);
    void *context;
} probed_kernel;

/* Fills the reference's `blind_rows`, unless that has been done. */
spb_status blind_rows_find(reference *expected, spb_error *error);

/* Probes y = alpha op(A) x + beta y in the rows where its reference could hide a lost entry. */
spb_status probe_dense(const spb_problem *host, reference *expected, probed_kernel kernel,
                       verdict *outcome, spb_error *error);

/*
 * An exact probe prepares the kernel again, for the same patterns with values of 1 and -1. Each
 * index has a random sign, and each entry the product of its row's and its column's. The terms of
 * a sum then all have one sign, and the sum is exact in any order.
 */
double probe_sign(int64_t row, int64_t col);

/* `signs` borrows the pattern, and has values of its own, for free(). */
spb_status probe_signs(const spb_matrix *pattern, spb_matrix *signs, spb_error *error);

/* An alpha that rounds nothing. It is 1 if the user's is, since kernels have a path for that. */
spb_scalar probe_alpha(const spb_problem *host);

/* Gives the verdict on a sum that missed its exact value. One with too many terms may do so. */
void probe_report_inexact(spb_type type, int64_t terms, short_text position, double value,
                          double exact, verdict *outcome);

#endif
