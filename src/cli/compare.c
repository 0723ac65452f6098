/* spbench compare OLD NEW, or FILE --old=NAME --new=NAME */
#include "cli/commands.h"
#include "report/comparison_output.h"

#include <math.h>
#include <string.h>

static exit_code verdict_of(const results_comparison *comparison) {
    if (comparison->failure || comparison->counts[CHANGE_WRONG] ||
        comparison->counts[CHANGE_MISSING])
        return EXIT_WRONG;
    if (comparison->failed_cases > 0 || comparison->mean_fails)
        return EXIT_SLOWER;
    return comparison->no_conclusion ? EXIT_CANNOT_RUN : EXIT_VERIFIED;
}

/* Names the failures that no case's verdict shows. */
static void explain(const results_comparison *comparison) {
    if (comparison->failure)
        console_say("%s", comparison->failure);
    if (comparison->exit_code == EXIT_CANNOT_RUN)
        console_say("there is no conclusion: %s", comparison->no_conclusion);
    if (comparison->mean_fails)
        console_say("the geometric mean is %.2f%% slower, and --mean allows %g%%",
                    100 * (comparison->mean.ratio - 1), 100 * comparison->tolerance.mean);
    if (comparison->tolerance.strict && comparison->counts[CHANGE_INCONCLUSIVE] > 0)
        console_say("--strict allows no inconclusive case: measure again on a quiet machine");
}

static spb_status print(const invocation *call, const results_comparison *comparison,
                        spb_error *error) {
    const char *fields[MOST_NAMES + 1] = {0};
    for (int i = 0; i < call->fields.count; i++)
        fields[i] = call->fields.items[i];
    if (call->output == OUTPUT_JSON || fields[0])
        RETURN_IF_FAILED(
            print_comparison_json(stdout, comparison, fields[0] ? fields : NULL, error));
    else if (call->output == OUTPUT_JUNIT)
        RETURN_IF_FAILED(print_comparison_junit(stdout, comparison, error));
    else if (call->output == OUTPUT_MARKDOWN)
        print_comparison_markdown(stdout, comparison);
    else
        print_comparison_table(stdout, comparison);
    return flush_output(error);
}

static spb_status read_files(const invocation *call, results_pool *pool,
                             results_comparison *comparison, spb_error *error) {
    RETURN_IF_FAILED(results_read(call->operands[0], pool, &comparison->old, error));
    if (comparison->old.count == 0 && !comparison->failure)
        return FAIL(error, SPB_BAD_INPUT, "%s: the file has no records", comparison->old.path);
    return results_read(call->operands[1], pool, &comparison->new, error);
}

static spb_status read_backends(const invocation *call, results_pool *pool,
                                results_comparison *comparison, spb_error *error) {
    pool->old_backend = call->compare.old;
    pool->new_backend = call->compare.new;
    if (strcmp(pool->old_backend, pool->new_backend) == 0)
        return FAIL(error, SPB_BAD_INPUT, "--old and --new name the same back end");
    RETURN_IF_FAILED(results_read(call->operands[0], pool, &comparison->new, error));
    RETURN_IF_FAILED(results_split(pool, &comparison->new, &comparison->old, error));
    /* Without a record of the old one, a crash may have come first, and that is a verdict. */
    bool has_failed = comparison->failure;
    for (size_t i = 0; i < comparison->new.count; i++)
        has_failed |= comparison->new.runs[i].is_bad;
    if (!has_failed && (comparison->old.count == 0 || comparison->new.count == 0))
        return FAIL(error, SPB_BAD_INPUT, "%s: the file has no records of the back end '%s'",
                    call->operands[0],
                    comparison->old.count == 0 ? pool->old_backend : pool->new_backend);
    return SPB_OK;
}

exit_code command_compare(const invocation *call) {
    spb_status status;
    spb_error error;
    results_pool pool = {0};
    results_comparison comparison = {.tolerance = {.threshold = call->compare.threshold / 100,
                                                   .gpu_drift = call->compare.drift / 100,
                                                   .cpu_drift = call->compare.cpu_drift / 100,
                                                   .mean = call->compare.mean / 100,
                                                   .strict = call->compare.strict},
                                     .is_within_file = call->compare.old != NULL,
                                     .failure = call->compare.failure};
    for (int i = 0; i < call->compare.metrics.count; i++)
        comparison.metrics |= SPB_BIT(call->compare.metrics.items[i]);
    if (isfinite(call->compare.mean) && !(comparison.metrics & SPB_BIT(METRIC_TIME)))
        TRY(FAIL(&error, SPB_BAD_INPUT, "--mean is about the times: add time to --metric"));
    if (!call->compare.old != !call->compare.new ||
        call->operand_count != (comparison.is_within_file ? 1 : 2))
        TRY(FAIL(&error, SPB_BAD_INPUT,
                 "usage: spbench compare OLD NEW [options], or FILE --old=NAME --new=NAME"));
    if (call->output == OUTPUT_CSV)
        TRY(FAIL(&error, SPB_BAD_INPUT,
                 "--output: 'spbench compare' writes table, json, junit or markdown"));
    if (call->output != OUTPUT_TABLE && call->fields.count > 0)
        TRY(FAIL(&error, SPB_BAD_INPUT, "--fields and --output exclude each other"));
    TRY((comparison.is_within_file ? read_backends : read_files)(call, &pool, &comparison, &error));
    TRY(compare_results(&comparison, &error));
    comparison.exit_code = verdict_of(&comparison);
    TRY(print(call, &comparison, &error));
    explain(&comparison);
done:
    comparison_free(&comparison);
    results_pool_free(&pool);
    exit_code failure = console_report(status, &error);
    return status == SPB_OK || comparison.exit_code == EXIT_WRONG ? (exit_code)comparison.exit_code
                                                                  : failure;
}
