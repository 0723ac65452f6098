#include "plan/candidates.h"

#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "matrix/matrix.h"
#include "ops/operation.h"

#include <math.h>
#include <stdio.h>

/* The runs are few, because the choice counts as set-up. One untimed run goes before them. */
enum { TIMED_RUNS = 2 };

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, int number,
                          prepared_candidate *slot, spb_error *error) {
    slot->kernel = kernel;
    slot->problem = *problem;
    slot->problem.candidate = number;
    slot->plan = (spb_plan){.bytes = (int64_t)matrix_bytes(narrowest_a(problem)),
                            .stored = problem->a->stored,
                            .deterministic = kernel->flags & SPB_KERNEL_DETERMINISTIC,
                            .candidates = 1,
                            .storage = narrowest_a(problem)->type};
    snprintf(slot->plan.variant, sizeof slot->plan.variant, "%s", kernel->alg);
    error_set_fallback(error);
    return kernel->prepare ? kernel->prepare(kernel, &slot->problem, &slot->plan, error) : SPB_OK;
}

static void release(prepared_candidate *slot) {
    if (slot->plan.state && slot->kernel->release)
        slot->kernel->release(slot->plan.state);
    slot->plan.state = NULL;
}

static spb_status call_kernel(void *context, spb_error *error) {
    const prepared_candidate *candidate = context;
    return candidate->kernel->run(&candidate->problem, candidate->plan.state, error);
}

workload candidate_workload(prepared_candidate *candidate) {
    return (workload){.once = {.call = call_kernel, .context = candidate},
                      .place = candidate->kernel->place,
                      .threads = candidate->problem.threads,
                      .stream = candidate->problem.stream,
                      .batch = candidate->plan.run_batch,
                      .batch_context = candidate->plan.state};
}

static spb_status time_candidate(const spb_problem *scratch, prepared_candidate candidate,
                                 double *microseconds, spb_error *error) {
    candidate.problem.x = scratch->x;
    candidate.problem.y = scratch->y;
    workload work = candidate_workload(&candidate);
    error_set_fallback(error);
    RETURN_IF_FAILED(call_kernel(&candidate, error));
    return workload_time(&work, TIMED_RUNS, microseconds, error);
}

/* Candidate 0 is prepared and chosen on entry. Of equal times, the earlier candidate's wins. */
static spb_status keep_fastest(const spb_kernel *kernel, const spb_problem *problem,
                               const spb_problem *scratch, candidate_pair *pair, spb_error *error) {
    prepared_candidate *spare = &pair->slots[1];
    int count = pair->chosen->plan.candidates;
    double best_us, microseconds;
    spb_status status = time_candidate(scratch, *pair->chosen, &best_us, error);
    if (status != SPB_OK)
        best_us = INFINITY;
    for (int number = 1; number < count && (status == SPB_OK || is_declined(status)); number++) {
        status = prepare(kernel, problem, number, spare, error);
        if (status == SPB_OK)
            status = time_candidate(scratch, *spare, &microseconds, error);
        /* Clocks count nanoseconds, so a smaller lead is only rounding. */
        if (status == SPB_OK && microseconds < best_us - 0.5e-3) {
            prepared_candidate *loser = pair->chosen;
            pair->chosen = spare;
            spare = loser;
            best_us = microseconds;
        }
        release(spare);
    }
    return status;
}

/* Without memory for the scratch operands, candidate 0 stays. */
static spb_status choose_by_timing(const spb_kernel *kernel, const spb_problem *problem,
                                   candidate_pair *pair, spb_error *error) {
    spb_problem scratch = *problem;
    void *memory = NULL;
    spb_status status = operations[kernel->op]->operands->place_scratch(&scratch, &memory, error);
    if (status == SPB_OK)
        status = keep_fastest(kernel, problem, &scratch, pair, error);
    place_free(kernel->place, memory);
    return is_declined(status) ? SPB_OK : status;
}

spb_status candidates_prepare(const spb_kernel *kernel, const spb_problem *problem, int number,
                              candidate_pair *pair, spb_error *error) {
    bool may_choose = number == CANDIDATE_FASTEST && !problem->deterministic &&
                      operations[kernel->op]->operands->place_scratch;
    pair->chosen = &pair->slots[0];
    RETURN_IF_FAILED(
        prepare(kernel, problem, number == CANDIDATE_FASTEST ? 0 : number, pair->chosen, error));
    if (may_choose && pair->chosen->plan.candidates > 1)
        RETURN_IF_FAILED(choose_by_timing(kernel, problem, pair, error));
    return kernel->prepare ? place_wait(kernel->place, error) : SPB_OK;
}

void candidates_release(candidate_pair *pair) {
    if (pair->chosen)
        release(pair->chosen);
    pair->chosen = NULL;
}
