/* spbench compare OLD NEW */
#include "base/error.h"
#include "cli/commands.h"
#include "report/comparison_output.h"

#include <stdlib.h>

static exit_code verdict_of(const results_comparison *comparison, tolerances tolerance) {
    if (comparison->counts[CHANGE_WRONG] || comparison->counts[CHANGE_MISSING])
        return EXIT_WRONG;
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        if (comparison->counts[kind] > 0 && change_kind_fails(kind, tolerance))
            return EXIT_SLOWER;
    if (mean_fails(comparison, tolerance))
        return EXIT_SLOWER;
    return comparison->no_conclusion ? EXIT_CANNOT_RUN : EXIT_VERIFIED;
}

/* The failures that no case's verdict shows. */
static void explain(const results_comparison *comparison, const comparison_context *context) {
    if (context->exit_code == EXIT_CANNOT_RUN)
        console_say("there is no conclusion: %s", comparison->no_conclusion);
    if (mean_fails(comparison, context->tolerance))
        console_say("the geometric mean is %.2f%% slower, and --mean allows %g%%",
                    100 * (comparison->mean.ratio - 1), 100 * context->tolerance.mean);
    if (context->tolerance.strict && comparison->counts[CHANGE_INCONCLUSIVE] > 0)
        console_say("--strict allows no inconclusive case: measure again on a quiet machine");
}

static spb_status print(output_kind form, const results_comparison *comparison,
                        const comparison_context *context, spb_error *error) {
    if (form == OUTPUT_JSON)
        RETURN_IF_FAILED(print_comparison_json(stdout, comparison, context, error));
    else if (form == OUTPUT_JUNIT)
        RETURN_IF_FAILED(print_comparison_junit(stdout, comparison, context, error));
    else
        print_comparison_table(stdout, comparison);
    return flush_output(error);
}

exit_code command_compare(const invocation *call) {
    spb_status status;
    spb_error error;
    results_pool pool = {0};
    results old = {0}, new = {0};
    results_comparison comparison = {0};
    comparison_context context = {.tolerance = {.threshold = call->compare.threshold / 100,
                                                .gpu_drift = call->compare.drift / 100,
                                                .cpu_drift = call->compare.cpu_drift / 100,
                                                .mean = call->compare.mean / 100,
                                                .strict = call->compare.strict}};
    if (call->operand_count != 2)
        TRY(FAIL(&error, SPB_BAD_INPUT, "usage: spbench compare OLD NEW [options]"));
    if (call->output == OUTPUT_CSV)
        TRY(FAIL(&error, SPB_BAD_INPUT, "--output: 'spbench compare' writes table, json or junit"));
    context.old_path = call->operands[0];
    context.new_path = call->operands[1];
    TRY(results_read(context.old_path, &pool, &old, &error));
    if (old.count == 0)
        TRY(FAIL(&error, SPB_BAD_INPUT, "%s: the file has no records", context.old_path));
    TRY(results_read(context.new_path, &pool, &new, &error));
    TRY(compare_results(old, new, context.tolerance, &comparison, &error));
    context.exit_code = verdict_of(&comparison, context.tolerance);
    TRY(print(call->output, &comparison, &context, &error));
    explain(&comparison, &context);
done:
    comparison_free(&comparison);
    free(old.runs);
    free(new.runs);
    results_pool_free(&pool);
    exit_code failure = console_report(status, &error);
    return status == SPB_OK || context.exit_code == EXIT_WRONG ? (exit_code)context.exit_code
                                                               : failure;
}
