/* spbench check */
#include "base/error.h"
#include "check/suite.h"
#include "cli/commands.h"
#include "matrix/matrix.h"
#include "record/fields.h"
#include "record/stored.h"
#include "report/junit.h"
#include "report/phrase.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    suite tally;
    /* Each kernel has its smallest failure, or else a note. With neither, `kernel` is NULL. */
    finding smallest[MOST_KERNELS];
} check_run;

/* The suite tries a kernel that has failed only on smaller problems. */
static void keep_smallest(void *context, const finding *result) {
    check_run *run = context;
    finding *smallest = &run->smallest[result->number];
    if (!smallest->kernel || (result->is_failure && (!smallest->is_failure || result->problem[0])))
        *smallest = *result;
}

static bool is_requested(const settings *request, const spb_kernel *kernel, unsigned types) {
    const name_list *algs = &request->algs;
    return settings_want_backend(request, kernel->backend) &&
           (request->plugins.count == 0 || kernel_is_plugin(kernel)) &&
           (request->formats.count == 0 || number_list_has(&request->formats, kernel->format)) &&
           (name_list_has(algs, "default") || name_list_has(algs, "all") ||
            name_list_has(algs, kernel->alg)) &&
           (kernel->types & types);
}

static spb_status choose_kernels(const settings *request, suite *tally, spb_error *error) {
    const platform *machine = &tally->machine;
    bool lacks_device = false;
    tally->types = request->types.count ? 0 : SPB_ALL_TYPES;
    for (int i = 0; i < request->types.count; i++)
        tally->types |= SPB_BIT(request->types.items[i]);
    for (int i = 0; i < machine->kernels.count; i++) {
        const spb_kernel *kernel = machine->kernels.items[i];
        if (is_requested(request, kernel, tally->types) && platform_can_run(machine, kernel))
            tally->kernels.items[tally->kernels.count++] = kernel;
        else
            lacks_device |= is_requested(request, kernel, tally->types);
    }
    if (lacks_device)
        platform_explain_absences(machine, &console_notes);
    return tally->kernels.count > 0
               ? SPB_OK
               : FAIL(error, SPB_UNAVAILABLE, "none of the kernels asked for can run");
}

static const char *outcome_of(const check_run *run, int number) {
    const finding *result = &run->smallest[number];
    if (result->is_failure)
        return "FAILED";
    if (run->tally.gpu_is_lost)
        return "unfinished";
    return !result->kernel                         ? "ok"
           : run->tally.results[number].passed > 0 ? "ok in part"
                                                   : "not run";
}

static void print_outcomes(const check_run *run) {
    const suite *tally = &run->tally;
    int failed = 0;
    for (int i = 0; i < tally->kernels.count; i++) {
        const spb_kernel *kernel = tally->kernels.items[i];
        const finding *result = &run->smallest[i];
        failed += result->is_failure;
        printf("%-8s %-6s %-6s %-12s %s\n", kernel->backend, op_names[kernel->op],
               format_names[kernel->format], kernel->alg, outcome_of(run, i));
        if (result->kernel && result->problem[0])
            printf("    Smallest failing case: %s\n", result->problem);
        if (result->kernel)
            printf("    %s\n", result->why.message);
    }
    printf("%d of %d kernels failed, in %s checks%s\n", failed, tally->kernels.count,
           text_count(tally->checks - tally->declined).text,
           tally->gpu_is_lost ? "; the GPU was lost, so the rest were not made" : "");
}

/* Returns NULL if memory runs out. */
static json_t *outcome_object(const check_run *run, int number) {
    const spb_kernel *kernel = run->tally.kernels.items[number];
    const finding *result = &run->smallest[number];
    return json_pack("{ss ss ss ss ss so so}", "backend", kernel->backend, "op",
                     op_names[kernel->op], "format", format_names[kernel->format], "alg",
                     kernel->alg, "outcome", outcome_of(run, number), "problem",
                     text_value(result->problem), "reason", text_value(result->why.message));
}

static spb_status print_json_lines(const check_run *run, spb_error *error) {
    for (int i = 0; i < run->tally.kernels.count; i++) {
        json_t *outcome = outcome_object(run, i);
        char *line;
        RETURN_IF_FAILED(stored_enough_memory(outcome != NULL, error));
        spb_status status = json_to_text(outcome, &line, error);
        json_decref(outcome);
        RETURN_IF_FAILED(status);
        puts(line);
        free(line);
    }
    return SPB_OK;
}

static bool has_checked_nothing(const suite *tally) {
    return tally->failures == 0 && tally->checks == tally->declined;
}

/* Gives the JUnit element for a kernel that did not pass, and counts it. */
static const char *junit_result(const check_run *run, int number, junit_counts *counts) {
    bool has_failed = run->smallest[number].is_failure;
    bool is_error = !has_failed && (run->tally.gpu_is_lost || has_checked_nothing(&run->tally));
    bool is_skipped = !is_error && strcmp(outcome_of(run, number), "not run") == 0;
    counts->tests++;
    counts->failures += has_failed;
    counts->errors += is_error;
    counts->skipped += is_skipped;
    return has_failed ? "failure" : is_error ? "error" : is_skipped ? "skipped" : NULL;
}

static spb_status print_junit(const check_run *run, spb_error *error) {
    const char *results[MOST_KERNELS];
    int count = run->tally.kernels.count;
    junit_counts counts = {0};
    for (int i = 0; i < count; i++)
        results[i] = junit_result(run, i, &counts);
    junit_begin(stdout, "spbench check", counts);
    for (int i = 0; i < count; i++) {
        json_t *outcome = outcome_object(run, i);
        RETURN_IF_FAILED(stored_enough_memory(outcome != NULL, error));
        phrase name = {""}, message = {""};
        phrase_append(&name, " ", stored_text(outcome, "op"));
        phrase_append(&name, " ", stored_text(outcome, "format"));
        phrase_append(&name, " ", stored_text(outcome, "alg"));
        phrase_append(&message, ": ", stored_text(outcome, "outcome"));
        phrase_append(&message, ": ", stored_text(outcome, "problem"));
        phrase_append(&message, ": ", stored_text(outcome, "reason"));
        junit_test(stdout, stored_text(outcome, "backend"), name.text, results[i], message.text);
        json_decref(outcome);
    }
    junit_end(stdout);
    return SPB_OK;
}

/* A dashboard that gets no XML shows nothing, so a check that could not finish is one error. */
static void print_junit_error(const spb_error *error) {
    json_t *message = text_value(error->message); /* This makes it UTF-8. */
    junit_begin(stdout, "spbench check", (junit_counts){.tests = 1, .errors = 1});
    junit_test(stdout, "spbench", "check", "error", message ? json_string_value(message) : "");
    junit_end(stdout);
    json_decref(message);
}

exit_code command_check(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    bool owes_junit = call->output == OUTPUT_JUNIT;
    static check_run run; /* It is too large for the stack. */
    suite *tally = &run.tally;
    tally->report = keep_smallest;
    tally->context = &run;
    tally->seeks_smallest = true;
    suite_scope scope = {.quick_if_large = true, .part = 1, .parts = 1};
    if (call->operand_count > 0)
        TRY(FAIL(&error, SPB_BAD_INPUT, "usage: spbench check [--plugin=FILE]"));
    if (call->output == OUTPUT_CSV || call->output == OUTPUT_MARKDOWN)
        TRY(FAIL(&error, SPB_BAD_INPUT, "--output: 'spbench check' writes table, json or junit"));
    TRY(platform_open(&tally->machine, &call->options, kernels, &error));
    TRY(choose_kernels(&call->options, tally, &error));
    TRY(check_shapes(tally, scope, &console, &error));
    TRY(check_products(tally, scope, &console, &error));
    TRY(check_packings(tally, false, &error));
    TRY(complete_coverage(tally, &error));
    console_clear_progress();
    owes_junit = false;
    if (call->output == OUTPUT_TABLE)
        print_outcomes(&run);
    else
        TRY(call->output == OUTPUT_JSON ? print_json_lines(&run, &error)
                                        : print_junit(&run, &error));
    TRY(flush_output(&error));
    if (has_checked_nothing(tally))
        TRY(FAIL(&error, SPB_UNAVAILABLE, "none of the kernels asked for can run"));
done:
    if (owes_junit)
        print_junit_error(&error);
    platform_close(&tally->machine);
    exit_code code = tally->failures > 0 ? EXIT_WRONG : EXIT_VERIFIED;
    return graver_exit(code, console_report(status, &error));
}
