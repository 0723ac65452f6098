/* spbench check */
#include "base/error.h"
#include "check/suite.h"
#include "cli/commands.h"
#include "matrix/matrix.h"

#include <stdio.h>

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
    console_clear_progress();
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

exit_code command_check(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    static check_run run; /* It is too large for the stack. */
    suite *tally = &run.tally;
    tally->report = keep_smallest;
    tally->context = &run;
    tally->seeks_smallest = true;
    suite_scope scope = {.quick_if_large = true, .part = 1, .parts = 1};
    if (call->operand_count > 0)
        TRY(FAIL(&error, SPB_BAD_INPUT, "usage: spbench check [--plugin=FILE]"));
    TRY(platform_open(&tally->machine, &call->options, kernels, &error));
    TRY(choose_kernels(&call->options, tally, &error));
    TRY(check_shapes(tally, scope, &console, &error));
    TRY(check_products(tally, scope, &console, &error));
    TRY(check_packings(tally, false, &error));
    TRY(complete_coverage(tally, &error));
    print_outcomes(&run);
    TRY(flush_output(&error));
    if (tally->failures == 0 && tally->checks == tally->declined)
        TRY(FAIL(&error, SPB_UNAVAILABLE, "none of the kernels asked for can run"));
done:
    platform_close(&tally->machine);
    exit_code code = tally->failures > 0 ? EXIT_WRONG : EXIT_VERIFIED;
    return graver_exit(code, console_report(status, &error));
}
