/* Puts an operation's probes to the kernel that was timed. */
#ifndef PLAN_PROBING_H
#define PLAN_PROBING_H

#include "ops/verify.h"
#include "plan/runnable.h"

/*
 * `timed` was built from `store` and `request`, and is freed here: a probe may need its memory. A
 * kernel that fails in a probe is wrong, and one that declines it leaves the verdict undecided.
 */
verdict runnable_probe(runnable *timed, staging *store, const runnable_request *request,
                       reference *expected);

#endif
