/* The one path from CSR and a kernel to something that can multiply. */
#ifndef PLAN_RUNNABLE_H
#define PLAN_RUNNABLE_H

#include "device/contents.h"
#include "measure/workload.h"
#include "ops/result.h"
#include "plan/candidates.h"
#include "plan/selection.h"
#include "plan/staging.h"

typedef struct {
    const kernel_selection *selection;
    int64_t block;       /* of BSR or SELL */
    spb_problem problem; /* the one that the staging was made of, with its threads and stream */
    int candidate;       /* a number, or CANDIDATE_FASTEST */
    /* It gets its own x and y, or C, and the GPU's loading of code is kept out of `setup_us`. */
    bool is_measured;
    bool has_operands; /* if it is not measured: `prepare` still sees an x and a y, of zeros */
    bool transposes_natively; /* the kernel applies the problem's `trans`; if not, it gets op(A) */
    bool guards_y;            /* with zones before and after it, if it is measured */
    const char *occasion;     /* optional: names the problem if a plug-in ends the process */
} runnable_request;

/* It points into itself, so it must not move. A zeroed one is safe to free. */
typedef struct {
    const spb_kernel *kernel;
    const spb_problem *problem; /* as the kernel sees it */
    const spb_plan *plan;
    const staged_matrix *a;
    double b_upload_us, setup_us;
    double verified_run_us; /* of the latest runnable_multiply: a rough figure */

    spb_problem host, placed;
    candidate_pair candidates;
    spb_matrix c, private_a, private_b;
    char *guarded_y;
    uint64_t matrices_checksum, x_checksum; /* before the kernel could write to them */
} runnable;

/*
 * Stages the matrices for the first selected kernel that does not decline, and prepares it.
 * `ready` starts zeroed, and is to be freed also after a failure, before the staging is used again.
 */
spb_status runnable_build(staging *store, const runnable_request *request, runnable *ready,
                          spb_error *error);
void runnable_free(runnable *ready);

/* Gives `placed` an x and a y of zeros, if it has none. */
spb_status runnable_add_operands(runnable *ready, spb_error *error);

/* The rest is only for one that is measured. */

/* Restores the first y, or fills the result with `byte` if the kernel is not to read it. */
spb_status runnable_reset(runnable *ready, int byte, spb_error *error);

/* One multiplication from the first y, or from NaN. It replaces `result`, if that is not NULL. */
spb_status runnable_multiply(runnable *ready, op_result *result, spb_error *error);

/*
 * Calls with a beta build on each other, so y could decay to subnormals, which are slow, or grow
 * without bound. The first function sets y to 0, from which it approaches ordinary numbers, and
 * stands in 0.5 for a beta that is tiny or above 1. The second says whether it took that back.
 */
spb_status runnable_steady_y(runnable *ready, spb_error *error);
bool runnable_restore_beta(runnable *ready);

/* Multiplications on whatever y holds. */
workload runnable_workload(runnable *ready);

/* The kernel's x, with its padding. An operation without one gives no data. */
value_span runnable_x(const runnable *ready);

/* Gives the kernel the values that the host's x has now. */
spb_status runnable_hand_over_x(runnable *ready, spb_error *error);

/* Says what the kernel has written to that it must not, or gives NULL. */
spb_status runnable_find_damage(const runnable *ready, const char **damage, spb_error *error);

#endif
