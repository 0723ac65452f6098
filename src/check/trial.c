#include "check/trial.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>

static int threads_of(const trial *with) {
    return 1 + with->variation % 3;
}

static spb_status build(trial *with, const finding *about, int64_t block, int candidate,
                        runnable *ready, spb_error *error) {
    const spb_kernel *kernel = about->kernel;
    bool is_native = with->of.trans != SPB_N && (kernel->flags & SPB_KERNEL_TRANSPOSES);
    /* Guard zones would hide from a sanitizer what only reads beyond y, so they take turns. */
    runnable_request request = {.selection = &(kernel_selection){.kernels = {kernel}},
                                .block = block,
                                .problem = with->data.problem,
                                .candidate = candidate,
                                .is_measured = true,
                                .transposes_natively = is_native,
                                .guards_y = !backend_is_builtin(kernel->backend) ||
                                            with->variation % 3 == 0,
                                .occasion = about->problem};
    request.problem.deterministic = (kernel->flags & SPB_KERNEL_DETERMINISTIC) &&
                                    with->variation % 2 && !is_native &&
                                    with->tally->audience != IF_UNTRIED;
    request.problem.threads = threads_of(with);
    request.problem.stream = with->tally->machine.stream;
    return runnable_build(&with->data.matrices, &request, ready, error);
}

/* Every candidate that the timed choice could keep. Any but the first may decline. */
static spb_status try_kernel(trial *with, const finding *about, int64_t block, spb_error *error) {
    for (int candidate = 0, offered = 1; candidate < offered; candidate++) {
        runnable ready = {0};
        spb_status status = build(with, about, block, candidate, &ready, error);
        if (status == SPB_OK && candidate == 0 && !ready.problem->deterministic)
            offered = ready.plan->candidates;
        if (status == SPB_OK)
            status = with->examine(with, about->number, &ready, error);
        if (status != SPB_OK && ready.plan &&
            (offered > 1 || strcmp(ready.plan->variant, about->kernel->alg) != 0))
            error_prefix(error, "candidate %d (%s)", candidate, ready.plan->variant);
        runnable_free(&ready);
        with->tally->other_candidates += candidate > 0 && status == SPB_OK;
        if (status != SPB_OK && (candidate == 0 || status != SPB_UNSUPPORTED))
            return status;
    }
    return SPB_OK;
}

static short_text scalar_text(spb_scalar value) {
    return text_printf(value.im == 0 ? "%g" : "%g%+gi", value.re, value.im);
}

static void describe_problem(const trial *with, int64_t block, finding *about) {
    const spb_matrix *a = &with->pattern->csr;
    const spb_problem *problem = &with->data.problem;
    bool is_threaded = about->kernel->flags & SPB_KERNEL_THREADED;
    snprintf(about->problem, sizeof about->problem,
             "%s (%" PRId64 " x %" PRId64 ", %" PRId64 " entries), %s%.24s%.24s%.24s, alpha=%.24s, "
             "beta=%.24s, %s, variation %d",
             with->pattern->name.text, a->rows, a->cols, a->nnz, combination_name(with->of).text,
             problem->nrhs > 1 ? text_printf(" nrhs=%" PRId64, problem->nrhs).text : "",
             block > 0 ? text_printf(" block=%" PRId64, block).text : "",
             is_threaded ? text_printf(" threads=%d", threads_of(with)).text : "",
             scalar_text(problem->alpha).text, scalar_text(problem->beta).text,
             with->data_name.text, with->variation);
}

/* Never 0. */
static int64_t size_of(const trial *with) {
    const spb_matrix *a = &with->pattern->csr;
    return 1 + a->rows + a->cols + a->nnz;
}

/* Tries the same data again, with alpha = 1 and beta = 0. */
static bool is_right_unscaled(const trial *with, const finding *about, int64_t block) {
    const spb_problem *problem = &with->data.problem;
    if (!with->set_up_unscaled ||
        (problem->alpha.re == 1 && problem->alpha.im == 0 && scalar_is_zero(problem->beta)))
        return false;
    spb_error ignored;
    trial unscaled = *with;
    unscaled.data = (operands){0};
    bool is_right = with->set_up_unscaled(&unscaled, &ignored) == SPB_OK &&
                    try_kernel(&unscaled, about, block, &ignored) == SPB_OK;
    operands_free(&unscaled.data);
    return is_right;
}

static void report_failure(const trial *with, finding *found, int64_t block) {
    suite *tally = with->tally;
    spb_error ignored;
    if (is_right_unscaled(with, found, block))
        error_prefix(&found->why, "it is right with alpha = 1 and beta = 0, so it may ignore them");
    tally->failures++;
    tally->failed_size[found->number] = size_of(with);
    tally->report(tally->context, found);
    tally->gpu_is_lost = found->kernel->place == SPB_DEVICE && gpu_wait(&ignored) != SPB_OK;
}

/* Each of spbench's GPU kernels meets a large shape once. Beyond that, the named ones take turns.
 */
static bool sits_out(const trial *with, int number) {
    enum { TURNS = 4 };
    const spb_kernel *kernel = with->tally->kernels.items[number];
    return with->pattern->large && with->tally->audience == ALL_CLAIMANTS && !with->only_packed &&
           kernel->place == SPB_DEVICE && backend_is_builtin(kernel->backend) &&
           !(kernel->flags & SPB_KERNEL_DEFAULT) && (number + with->variation) % TURNS != 0;
}

static bool is_for(const trial *with, int number) {
    const suite *tally = with->tally;
    int64_t failed_size = tally->seeks_smallest ? tally->failed_size[number] : 0;
    return is_due(tally, number, with->of) && !sits_out(with, number) &&
           (failed_size == 0 || size_of(with) < failed_size) &&
           (!with->only_packed || tally->kernels.items[number]->format == SPB_PACKED);
}

bool trial_is_due(const trial *with) {
    for (int i = 0; i < with->tally->kernels.count; i++)
        if (is_for(with, i))
            return true;
    return false;
}

/* The cuda back end's defaults take everything, but for the SpMV that stands in for one column. */
static bool must_accept(const spb_kernel *kernel, const spb_problem *problem) {
    return (kernel->flags & SPB_KERNEL_DEFAULT) && strcmp(kernel->backend, "cuda") == 0 &&
           (problem->nrhs <= 1 || (kernel->flags & SPB_KERNEL_ANY_COLUMNS));
}

static void run_kernel(trial *with, int number, spb_status set_up, const spb_error *why) {
    suite *tally = with->tally;
    const spb_kernel *kernel = tally->kernels.items[number];
    finding found = {.kernel = kernel, .number = number, .is_failure = true};
    int64_t block = varied_spec(kernel->format, false, with->pattern, with->variation).block;
    describe_problem(with, block, &found);
    spb_status status = set_up == SPB_OK ? try_kernel(with, &found, block, &found.why)
                                         : FAIL(&found.why, SPB_FAILED, "%s", why->message);
    standing *so_far = &tally->standings[number][combination_number(with->of)];
    tally->checks++;
    if (status == SPB_UNSUPPORTED && !must_accept(kernel, &with->data.problem)) {
        tally->declined++;
        tally->last_refusal[number] = found.why;
    } else if (status != SPB_OK) {
        *so_far = FAILED;
        report_failure(with, &found, block);
    } else if (*so_far == UNTRIED && with->data.expected.products > 0) {
        *so_far = PASSED;
        tally->passed[number]++;
    }
}

void trial_run(trial *with, spb_status set_up, const spb_error *why) {
    for (int i = 0; i < with->tally->kernels.count; i++)
        if (is_for(with, i))
            run_kernel(with, i, set_up, why);
    operands_free(&with->data);
}
