/* JUnit's XML: a test for each case, which fails exactly if it makes compare fail. */
#include "record/fields.h"
#include "report/comparison_output.h"
#include "report/junit.h"

#include <math.h>

static void print_case(FILE *out, const case_change *change, tolerances tolerance) {
    const char *result = change_fails(change, tolerance)       ? "failure"
                         : change->kind == CHANGE_INCONCLUSIVE ? "skipped"
                                                               : NULL;
    phrase name = change_case_name(change), message = {""};
    phrase_append(&message, "", change_names[change->kind]);
    phrase_append(&message, ": ", change_detail(change).text);
    phrase_append(&message, "; ", change->doubt ? change->doubt : "");
    junit_test(out, change->record->matrix, name.text[0] ? name.text : "the whole matrix", result,
               message.text);
}

static void print_properties(FILE *out, const results_comparison *comparison) {
    const char *field;
    const json_t *difference;
    fputs("    <properties>\n", out);
    json_object_foreach(comparison->differences, field, difference) {
        fputs("      <property", out);
        junit_attribute(out, "name", field);
        junit_attribute(out, "value", difference_words(difference).text);
        fputs("/>\n", out);
    }
    fputs("    </properties>\n", out);
}

static junit_counts count_tests(const results_comparison *comparison) {
    size_t errors = comparison->no_conclusion != NULL, given_failures = comparison->failure != NULL;
    size_t means = isfinite(comparison->tolerance.mean) != 0;
    return (junit_counts){
        .tests = comparison->count + means + errors + given_failures,
        .failures = comparison->failed_cases + comparison->mean_fails + given_failures,
        .errors = errors,
        .skipped = comparison->tolerance.strict ? 0 : comparison->counts[CHANGE_INCONCLUSIVE]};
}

spb_status print_comparison_junit(FILE *out, const results_comparison *comparison,
                                  spb_error *error) {
    tolerances tolerance = comparison->tolerance;
    /* Words from the command line need not be UTF-8 until text_value has made them so. */
    json_t *words =
        json_pack("[oo]", text_value(comparison->new.path), text_value(comparison->failure));
    RETURN_IF_FAILED(stored_enough_memory(words != NULL, error));
    junit_begin(out, json_string_value(json_array_get(words, 0)), count_tests(comparison));
    print_properties(out, comparison);
    if (comparison->failure)
        junit_test(out, "all cases", "run", "failure", json_string_value(json_array_get(words, 1)));
    json_decref(words);
    for (size_t i = 0; i < comparison->count; i++)
        print_case(out, &comparison->changes[i], tolerance);
    if (isfinite(tolerance.mean))
        junit_test(out, "all cases", "geometric mean", comparison->mean_fails ? "failure" : NULL,
                   text_printf("%+.2f%%, with %g%% allowed", 100 * (comparison->mean.ratio - 1),
                               100 * tolerance.mean)
                       .text);
    if (comparison->no_conclusion)
        junit_test(out, "all cases", "conclusion", "error", comparison->no_conclusion);
    junit_end(out);
    return SPB_OK;
}
