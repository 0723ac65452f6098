#include "check/test_case.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>

enum { TURNS = 4 }; /* Where kernels take turns, each gets one case in so many. */

format_spec varied_spec(spb_format format, bool column_blocks, const test_shape *shape,
                        int variation) {
    static const int64_t blocks[] = {2, 3, 4, 5, 6, 8, 16, 1, 7, 11, 33},
                         slices[] = {32, 1, 7, 64, 2};
    format_spec spec = {.format = format, .column_blocks = format == SPB_BSR && column_blocks};
    if (format == SPB_BSR)
        spec.block = blocks[variation % (shape->large ? 2 : COUNT_OF(blocks))];
    if (format == SPB_SELL)
        spec.block = shape->large ? 2 : slices[variation % COUNT_OF(slices)];
    return spec;
}

static int64_t block_for(const test_case *self, const spb_kernel *kernel) {
    return varied_spec(kernel->format, false, self->shape, self->variation).block;
}

static int threads_of(const test_case *self) {
    return 1 + self->variation % 3;
}

static spb_status build(test_case *self, const finding *note, int candidate, runnable *subject,
                        spb_error *error) {
    const spb_kernel *kernel = note->kernel;
    bool is_native = self->setting.trans != SPB_N && (kernel->flags & SPB_KERNEL_TRANSPOSES);
    /*
     * Guard zones would hide from a sanitizer what only reads beyond y, and the search for damage
     * waits for the GPU more often than the rest of a check does. So only some cases have them.
     */
    bool has_guards = kernel_is_plugin(kernel) || self->variation % 3 == 0;
    runnable_request request = {.selection = &(kernel_selection){.kernels = {kernel}},
                                .block = block_for(self, kernel),
                                .problem = self->data.problem,
                                .storage = self->storage,
                                .candidate = candidate,
                                .purpose = has_guards ? TESTED_WITH_GUARD_ZONES : TESTED,
                                .transposes_natively = is_native,
                                .occasion = note->problem};
    request.problem.deterministic = (kernel->flags & SPB_KERNEL_DETERMINISTIC) &&
                                    self->variation % 2 && !is_native && self->filter != IF_UNTRIED;
    request.problem.threads = threads_of(self);
    request.problem.stream = self->owner->machine.stream;
    return runnable_build(&self->data.matrices, &request, subject, error);
}

/* Tries every candidate that the timed choice could keep. Any but the first may decline. */
static spb_status try_kernel(test_case *self, const finding *note, spb_error *error) {
    for (int candidate = 0, candidates = 1; candidate < candidates; candidate++) {
        runnable subject = {0};
        spb_status status = build(self, note, candidate, &subject, error);
        if (status == SPB_OK && candidate == 0 && !subject.problem->deterministic)
            candidates = subject.plan->candidates;
        if (status == SPB_OK)
            status = self->examine(self, note->number, &subject, error);
        if (status != SPB_OK && subject.plan &&
            (candidates > 1 || strcmp(subject.plan->variant, note->kernel->alg) != 0))
            error_prefix(error, "candidate %d (%s)", candidate, subject.plan->variant);
        runnable_free(&subject);
        self->owner->other_candidates += candidate > 0 && status == SPB_OK;
        if (status != SPB_OK && (candidate == 0 || status != SPB_UNSUPPORTED))
            return status;
    }
    return SPB_OK;
}

static short_text scalar_text(spb_scalar value) {
    return text_printf(value.im == 0 ? "%g" : "%g%+gi", value.re, value.im);
}

static void describe_problem(const test_case *self, finding *note) {
    int64_t block = block_for(self, note->kernel);
    const spb_matrix *a = &self->shape->csr;
    const spb_problem *problem = &self->data.problem;
    bool is_threaded = note->kernel->flags & SPB_KERNEL_THREADED;
    snprintf(note->problem, sizeof note->problem,
             "%s (%" PRId64 " x %" PRId64 ", %" PRId64
             " entries), %s%.24s%.24s%.24s%.24s, alpha=%.24s, "
             "beta=%.24s, %s, variation %d",
             self->shape->name.text, a->rows, a->cols, a->nnz, combination_name(self->setting).text,
             storage_narrows(self->storage, self->setting.type)
                 ? text_printf(" storage=%s", type_names[self->storage]).text
                 : "",
             problem->nrhs > 1 ? text_printf(" nrhs=%" PRId64, problem->nrhs).text : "",
             block > 0 ? text_printf(" block=%" PRId64, block).text : "",
             is_threaded ? text_printf(" threads=%d", threads_of(self)).text : "",
             scalar_text(problem->alpha).text, scalar_text(problem->beta).text,
             self->data_name.text, self->variation);
}

/* The size is never 0, which stands for no failure. */
static int64_t size_of(const test_case *self) {
    const spb_matrix *a = &self->shape->csr;
    return 1 + a->rows + a->cols + a->nnz;
}

static void free_data(test_case *self) {
    operands_free(&self->data);
    op_result_free(&self->right_result);
}

/* Tries the same data again, with alpha = 1 and beta = 0. */
static bool is_right_unscaled(test_case test, const finding *note) {
    spb_error error;
    test.is_scaled = false;
    test.data = (operands){0};
    test.right_result = (op_result){0};
    bool is_right =
        test.set_up(&test, &error) == SPB_OK && try_kernel(&test, note, &error) == SPB_OK;
    free_data(&test);
    return is_right;
}

static void report_failure(const test_case *self, finding *failure) {
    suite *owner = self->owner;
    if (self->is_scaled && is_right_unscaled(*self, failure))
        error_prefix(&failure->why,
                     "it is right with alpha = 1 and beta = 0, so it may ignore them");
    owner->failures++;
    owner->results[failure->number].failed_size = size_of(self);
    owner->report(owner->context, failure);
    owner->gpu_is_lost =
        failure->kernel->place == SPB_DEVICE && gpu_wait(&(spb_error){""}) != SPB_OK;
}

static bool passes_filter(const test_case *self, int number) {
    const spb_kernel *kernel = self->owner->kernels.items[number];
    if (storage_narrows(self->storage, self->setting.type) &&
        !kernel_claims_storage(kernel, self->storage, self->setting.type))
        return false;
    switch (self->filter) {
    case IF_FIRST_CLAIM:
        return (int)self->setting.type == __builtin_ctz(kernel->types & self->owner->types) &&
               (int)self->setting.index == __builtin_ctz(kernel->indices);
    case IF_UNTRIED:
        return self->owner->results[number].combinations[combination_number(self->setting)] ==
               UNTRIED;
    case IF_PACKED:
        return kernel->format == SPB_PACKED;
    default: /* Beyond a large shape's usual case, spbench's named GPU kernels take turns. */
        return !self->shape->large || kernel->place == SPB_HOST || kernel_is_plugin(kernel) ||
               backend_named(kernel->backend)->uses_cusparse ||
               (kernel->flags & SPB_KERNEL_DEFAULT) || (number + self->variation) % TURNS == 0;
    }
}

/* Only the calls of cuSPARSE are spbench's, and few of those depend on the shape. */
static bool is_in_turn(const test_case *self, int number) {
    return self->turn == 0 || self->shape->csr.nnz <= 1 ||
           !backend_named(self->owner->kernels.items[number]->backend)->uses_cusparse ||
           (number + self->turn + self->turn / TURNS) % TURNS == 0;
}

static bool is_given_to(const test_case *self, int number) {
    const suite *owner = self->owner;
    int64_t failed_size = owner->seeks_smallest ? owner->results[number].failed_size : 0;
    return !owner->gpu_is_lost && (owner->types & SPB_BIT(self->setting.type)) &&
           kernel_claims(owner->kernels.items[number], self->setting) &&
           passes_filter(self, number) && is_in_turn(self, number) &&
           (failed_size == 0 || size_of(self) < failed_size);
}

/* An SpMV kernel that stands in for SpMM may always decline more than one column. */
static bool must_accept(const spb_kernel *kernel, const spb_problem *problem) {
    return (kernel->flags & SPB_KERNEL_DEFAULT) &&
           backend_named(kernel->backend)->accepts_everything &&
           (problem->nrhs <= 1 || (kernel->flags & SPB_KERNEL_ANY_COLUMNS));
}

static void run_kernel(test_case *self, int number, const spb_error *set_up_error) {
    suite *owner = self->owner;
    kernel_results *results = &owner->results[number];
    finding note = {.kernel = owner->kernels.items[number], .number = number, .is_failure = true};
    describe_problem(self, &note);
    spb_status status = set_up_error ? FAIL(&note.why, SPB_FAILED, "%s", set_up_error->message)
                                     : try_kernel(self, &note, &note.why);
    int at = combination_number(self->setting);
    owner->checks++;
    if (status == SPB_UNSUPPORTED && !must_accept(note.kernel, &self->data.problem)) {
        owner->declined++;
        results->last_refusal = note.why;
    } else if (status != SPB_OK) {
        results->combinations[at] = FAILED;
        report_failure(self, &note);
    } else if (results->combinations[at] == UNTRIED && self->data.expected.products > 0 &&
               !storage_narrows(self->storage, self->setting.type)) {
        results->combinations[at] = PASSED;
        results->passed++;
    }
}

void test_case_run(test_case *self) {
    int number = 0, count = self->owner->kernels.count;
    while (number < count && !is_given_to(self, number))
        number++;
    spb_error error;
    spb_status status = number < count ? self->set_up(self, &error) : SPB_UNSUPPORTED;
    for (; number < count && status != SPB_UNSUPPORTED; number++)
        if (is_given_to(self, number))
            run_kernel(self, number, status == SPB_OK ? NULL : &error);
    free_data(self);
}
