/*
 * The error bound of a sum grows with its terms, so one product cannot show that a long row lost an
 * entry. Nor can it show much if x is all ones or alpha is 0. Probes are further products, on
 * operands that are chosen so that such mistakes show.
 */
#ifndef OPS_PROBE_H
#define OPS_PROBE_H

#include "ops/verify.h"

/* Runs the kernel under test on a host problem, and replaces `result`. */
typedef struct {
    spb_status (*multiply)(void *context, const spb_problem *host, op_result *result,
                           spb_error *error);
    void *context;
} probed_kernel;

/* Each probes wherever `expected`, the reference of `host`, is blind. */
spb_status probe_dense(const spb_problem *host, reference *expected, probed_kernel kernel,
                       verdict *outcome, spb_error *error);
spb_status probe_sparse(const spb_problem *host, reference *expected, probed_kernel kernel,
                        verdict *outcome, spb_error *error);

#endif
