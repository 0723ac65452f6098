/*
 * Verifies the work that was timed. Negating x, and the first y, negates the result exactly, so one
 * reference judges both. docs/measuring.md says what this does and does not guarantee.
 */
#ifndef PLAN_AUDIT_H
#define PLAN_AUDIT_H

#include "measure/timing.h"
#include "plan/runnable.h"

/* A wrong kernel is no failure of the functions below: they then set `outcome`. */
typedef struct {
    runnable *subject;
    const reference *expected;
    const op_result *first;
    uint64_t first_checksum;
    bool x_is_negated;
    double after_change_us; /* the time of the latest single call on a changed x */

    verdict outcome; /* Its errors are the largest so far. */
    int repeats;     /* of the first call */
    bool varies;     /* A repeat gave other bits. */
} audit;

/* Judges `first`, which runnable_run has just given, and which must outlive the audit. */
spb_status audit_begin(runnable *subject, const reference *expected, const op_result *first,
                       audit *self, spb_error *error);

/* Takes further samples as the timed ones were taken, on changed vectors, and judges them. */
spb_status audit_timed_path(audit *self, timed_path *path, spb_error *error);

/*
 * These follow audit_timed_path. The first catches a time that no hardware allows; if x may have
 * zeros, a kernel may leave values of A unread. The second catches a stored result, and takes a
 * `usual_us` of 0 for a kernel that has not been timed.
 */
void audit_time(audit *self, const timed_path *path, double microseconds, bool x_is_dense);
spb_status audit_kept_result(audit *self, timed_path *path, double usual_us, spb_error *error);

/* Checks that the inputs are untouched, and tests any claim to repeat bit for bit. */
spb_status audit_end(audit *self, spb_error *error);

/*
 * Runs the operation's probes, and frees `subject`, since a probe may need its memory. A kernel
 * that fails in a probe is wrong, and one that declines it leaves the verdict undecided.
 */
verdict audit_probes(runnable *subject, reference *expected);

static inline bool audit_is_open(const audit *self) {
    return self->outcome.kind == VERDICT_RIGHT;
}

#endif
