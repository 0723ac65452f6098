#include "plan/probing.h"

#include "base/error.h"
#include "ops/operation.h"

#include <stdio.h>

typedef struct {
    runnable *timed;
    staging *store;
    const runnable_request *request;
} prober;

/* `prepare` may have kept the matrices' values or alpha, so a change of those needs another. */
static spb_status prepare_again(const prober *context, staging *store, const spb_problem *host,
                                spb_error *error) {
    kernel_selection selection = {.kernels = {context->timed->kernel}};
    runnable_request request = *context->request;
    request.selection = &selection;
    request.candidate = context->timed->problem->candidate;
    request.problem = *host;
    runnable_free(context->timed);
    return runnable_build(store, &request, context->timed, error);
}

/* The matrices do not outlive the probe, so neither does the kernel that was prepared for them. */
static spb_status multiply_other_matrices(const prober *context, const spb_problem *host,
                                          op_result *result, spb_error *error) {
    staging store = staging_of(host, context->store->convert, NAN);
    spb_status status = prepare_again(context, &store, host, error);
    if (status == SPB_OK)
        status = runnable_multiply(context->timed, result, error);
    runnable_free(context->timed);
    staging_free(&store);
    return status;
}

static spb_status multiply(void *opaque, const spb_problem *host, op_result *result,
                           spb_error *error) {
    const prober *context = opaque;
    spb_problem *prepared = &context->timed->host;
    if (host->a != prepared->a)
        return multiply_other_matrices(context, host, result, error);
    if (host->alpha.re != prepared->alpha.re || host->alpha.im != prepared->alpha.im)
        RETURN_IF_FAILED(prepare_again(context, context->store, host, error));
    *prepared = *host;
    RETURN_IF_FAILED(runnable_hand_over_x(context->timed, error));
    return runnable_multiply(context->timed, result, error);
}

verdict runnable_probe(runnable *timed, staging *store, const runnable_request *request,
                       reference *expected) {
    prober context = {.timed = timed, .store = store, .request = request};
    verdict outcome = {.correct = true};
    spb_error error;
    spb_status status = operations[timed->kernel->op]->probe(
        &request->problem, expected, (probed_kernel){multiply, &context}, &outcome, &error);
    runnable_free(timed);
    if (status == SPB_OK)
        return outcome;
    outcome = (verdict){.is_undecided = status == SPB_UNSUPPORTED || status == SPB_NO_MEMORY};
    snprintf(outcome.reason, sizeof outcome.reason,
             "this product cannot show a lost entry, and another that could did not run: %.170s",
             error.message);
    return outcome;
}
