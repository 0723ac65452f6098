/* The one path from CSR and a kernel to something that can be called. */
#ifndef PLAN_RUNNABLE_H
#define PLAN_RUNNABLE_H

#include "ops/operation.h"
#include "plan/candidates.h"
#include "plan/selection.h"
#include "plan/staging.h"

typedef struct {
    const kernel_selection *selection;
    int64_t block;       /* of BSR or SELL */
    spb_problem problem; /* the one that the staging was made of, with its threads and stream */
    spb_type storage;    /* If it narrows A's type, A's values have been rounded to it. */
    int candidate;       /* a number, or CANDIDATE_FASTEST */
    /*
     * All but a program's kernel get their own x and y, or C. A measured one has a set-up time
     * without loading code. One that is merely tested is not searched for damage.
     */
    enum { FOR_PROGRAM, MEASURED, TESTED, TESTED_WITH_GUARD_ZONES } purpose;
    bool transposes_natively; /* The kernel applies the problem's `trans`. If not, it gets op(A). */
    const char *occasion;     /* Optional. It names the problem if a plug-in ends the process. */
    /* Optional. A measured plug-in borrows this one's matrices, x and y, and is to be freed first.
     */
    const struct runnable *lender;
} runnable_request;

/* It points into itself, so it must not move. A zeroed one is safe to free. */
typedef struct runnable {
    const spb_kernel *kernel;
    const operation *op;
    spb_problem *problem; /* as the kernel sees it */
    const spb_plan *plan;
    const staged_matrix *a;
    double b_upload_us, setup_us;
    double latest_run_us; /* the rough time of the latest runnable_run */

    runnable_request request; /* Its `selection` and `lender` are valid only during the build. */
    staging *store;
    spb_problem placed;
    candidate_pair candidates;
    spb_matrix c, private_a, private_b;
    spb_matrix narrow_a; /* It owns only its values. */
    char *guarded_y;
    bool borrows_operands;
    uint64_t matrices_checksum, x_checksum; /* from before the kernel could write to them */
} runnable;

/*
 * Stages the matrices for the first selected kernel that does not decline, and prepares it.
 * `self` starts zeroed, and is to be freed also after a failure, before the staging is used again.
 */
spb_status runnable_build(staging *store, const runnable_request *request, runnable *self,
                          spb_error *error);
void runnable_free(runnable *self);

/* Gives `placed` an x and a y of zeros, if it has none. */
spb_status runnable_add_operands(runnable *self, spb_error *error);

/* Gives the kernel's `narrow_a`, if it has one, A's present values. The GPU only enqueues that. */
spb_status runnable_narrow_values(runnable *self, void *stream, spb_error *error);

/* Returns the type in which the kernel reads A's values. */
spb_type runnable_storage(const runnable *self);

/* Calls the kernel once, and does not wait for the GPU. */
spb_status runnable_call(const runnable *self, const spb_problem *problem, spb_error *error);

/* Brings y up to date after timed calls, if the kernel leaves its result elsewhere. */
spb_status runnable_copy_result(const runnable *self, const spb_problem *problem, spb_error *error);

/* The rest is only for a runnable that is measured. */

/* Names a plug-in's kernel as the one at work, in case it ends the process. */
void runnable_announce(const runnable *self);

/* Restores the first y, or fills the result with `byte` if the kernel is not to read it. */
spb_status runnable_reset(runnable *self, int byte, spb_error *error);

/* Makes one whole call from the first y, or from NaN. It replaces `result` unless that is NULL. */
spb_status runnable_run(runnable *self, op_result *result, spb_error *error);
spb_status runnable_fetch(const runnable *self, op_result *result, spb_error *error);

/*
 * Calls with a beta build on each other, so y could decay to subnormals, which are slow, or grow
 * without bound. The first function sets y to 0, from which it approaches ordinary numbers, and
 * stands in 0.5 for a beta that is tiny or above 1. The second says whether it took that back.
 */
spb_status runnable_steady_y(runnable *self, spb_error *error);
bool runnable_restore_beta(runnable *self);

/* The kernel's x, with its padding. An operation without one gives no data. */
value_span runnable_x(const runnable *self);

/* Gives the kernel the values that the host's x has now. */
spb_status runnable_hand_over_x(runnable *self, spb_error *error);

/* Says what the kernel has written to that it must not, or gives NULL. */
spb_status runnable_find_damage(const runnable *self, const char **damage, spb_error *error);

#endif
