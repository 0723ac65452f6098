/* Puts an operation's probes to the kernel that was timed. */
#include "base/error.h"
#include "plan/audit.h"

/* `prepare` may have kept the matrices' values or alpha, so a change of those needs another. */
static spb_status prepare_again(runnable *subject, staging *store, const spb_problem *host,
                                spb_error *error) {
    runnable_request request = subject->request;
    request.selection = &(kernel_selection){.kernels = {subject->kernel}};
    request.candidate = subject->problem->candidate;
    request.problem = *host;
    return runnable_build(store, &request, subject, error);
}

/* The matrices do not outlive the probe, so neither does the kernel that was prepared for them. */
static spb_status run_on_other_matrices(runnable *subject, const spb_problem *host,
                                        op_result *result, spb_error *error) {
    staging store = staging_of(host, subject->store->convert, NAN);
    spb_status status = prepare_again(subject, &store, host, error);
    if (status == SPB_OK)
        status = runnable_run(subject, result, error);
    runnable_free(subject);
    staging_free(&store);
    return status;
}

static spb_status run_probe(void *context, const spb_problem *host, op_result *result,
                            spb_error *error) {
    runnable *subject = context;
    spb_problem *current = &subject->request.problem;
    if (host->a != current->a)
        return run_on_other_matrices(subject, host, result, error);
    if (host->alpha.re != current->alpha.re || host->alpha.im != current->alpha.im)
        RETURN_IF_FAILED(prepare_again(subject, subject->store, host, error));
    *current = *host;
    RETURN_IF_FAILED(runnable_hand_over_x(subject, error));
    return runnable_run(subject, result, error);
}

verdict audit_probes(runnable *subject, reference *expected) {
    verdict outcome = {.kind = VERDICT_RIGHT};
    spb_problem host = subject->request.problem;
    spb_error error;
    spb_status status =
        subject->op->probe(&host, expected, (probed_kernel){run_probe, subject}, &outcome, &error);
    runnable_free(subject);
    if (status != SPB_OK)
        verdict_set(&outcome, is_declined(status) ? VERDICT_UNDECIDED : VERDICT_WRONG,
                    "this problem cannot show a lost entry, and another that could did not run: %s",
                    error.message);
    return outcome;
}
