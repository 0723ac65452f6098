/* A kernel's `prepare` and `release`, and the timed choice among the candidates that it offers. */
#ifndef PLAN_CANDIDATES_H
#define PLAN_CANDIDATES_H

#include "measure/workload.h"

#include <string.h>

enum { CANDIDATE_FASTEST = -1 };

/* A kernel may keep pointers to the problem and the plan that `prepare` got, so neither moves. */
typedef struct {
    const spb_kernel *kernel;
    spb_problem problem;
    spb_plan plan;
} prepared_candidate;

/* The fastest candidate so far, and room for the next. A zeroed pair is safe to release. */
typedef struct {
    prepared_candidate slots[2];
    prepared_candidate *chosen;
} candidate_pair;

/*
 * Prepares the candidate of that number or, for CANDIDATE_FASTEST, the one that runs fastest. That
 * is candidate 0, untimed, if it is the only one or the problem is deterministic. Returns when the
 * kernel's place has finished. Release the pair also after a failure.
 */
spb_status candidates_prepare(const spb_kernel *kernel, const spb_problem *problem, int number,
                              candidate_pair *pair, spb_error *error);
void candidates_release(candidate_pair *pair);

/* Returns a workload that calls the candidate's kernel on its problem. */
workload candidate_workload(prepared_candidate *candidate);

/* Sets a message before a call of a kernel, which may fail without writing one. */
static inline void error_set_fallback(spb_error *error) {
    static const char silence[] = "the kernel gave no reason";
    memcpy(error->message, silence, sizeof silence);
}

static inline bool is_declined(spb_status status) {
    return status == SPB_UNSUPPORTED || status == SPB_NO_MEMORY;
}

#endif
