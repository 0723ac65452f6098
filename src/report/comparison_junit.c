/* JUnit's XML: a test for each case, which fails exactly if it makes compare fail. */
#include "record/fields.h"
#include "report/comparison_output.h"

#include <math.h>
#include <string.h>

/* `text` is UTF-8. XML has no way to write most control characters, nor U+FFFE and U+FFFF. */
static void print_text(FILE *out, const char *text) {
    phrase masked = {""};
    phrase_append(&masked, "", text);
    text_mask_controls(masked.text);
    for (const char *at = masked.text; *at; at++) {
        if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) {
            fputc('?', out);
            at += 2;
        } else if (strchr("<>&\"", *at)) {
            fprintf(out, "&#%d;", *at);
        } else {
            fputc(*at, out);
        }
    }
}

static void print_attribute(FILE *out, const char *name, const char *text) {
    fprintf(out, " %s=\"", name);
    print_text(out, text);
    fputc('"', out);
}

/* `result` is the element that says why it did not pass, or NULL. */
static void print_test(FILE *out, const char *group, const char *name, const char *result,
                       const char *message) {
    fputs("    <testcase", out);
    print_attribute(out, "classname", group);
    print_attribute(out, "name", name);
    if (result) {
        fprintf(out, "><%s", result);
        print_attribute(out, "message", message);
        fputc('>', out);
        print_text(out, message); /* Some dashboards show the attribute, and others the content. */
        fprintf(out, "</%s>", result);
    }
    fputs(result ? "</testcase>\n" : "/>\n", out);
}

static void print_case(FILE *out, const case_change *change, tolerances tolerance) {
    const char *result = change_fails(change, tolerance)       ? "failure"
                         : change->kind == CHANGE_INCONCLUSIVE ? "skipped"
                                                               : NULL;
    phrase name = change_case_name(change), message = {""};
    phrase_append(&message, "", change_names[change->kind]);
    phrase_append(&message, ": ", change_detail(change).text);
    phrase_append(&message, "; ", change->doubt ? change->doubt : "");
    print_test(out, change->record->matrix, name.text[0] ? name.text : "the whole matrix", result,
               message.text);
}

static void print_properties(FILE *out, const results_comparison *comparison) {
    const char *field;
    const json_t *difference;
    fputs("    <properties>\n", out);
    json_object_foreach(comparison->differences, field, difference) {
        fputs("      <property", out);
        print_attribute(out, "name", field);
        print_attribute(out, "value", difference_words(difference).text);
        fputs("/>\n", out);
    }
    fputs("    </properties>\n", out);
}

static void print_counts(FILE *out, const results_comparison *comparison) {
    size_t errors = comparison->no_conclusion != NULL, given_failures = comparison->failure != NULL;
    size_t means = isfinite(comparison->tolerance.mean) != 0;
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            comparison->count + means + errors + given_failures,
            comparison->failed_cases + comparison->mean_fails + given_failures, errors,
            comparison->tolerance.strict ? 0 : comparison->counts[CHANGE_INCONCLUSIVE]);
}

spb_status print_comparison_junit(FILE *out, const results_comparison *comparison,
                                  spb_error *error) {
    tolerances tolerance = comparison->tolerance;
    /* Words from the command line need not be UTF-8 until text_value has made them so. */
    json_t *words =
        json_pack("[oo]", text_value(comparison->new.path), text_value(comparison->failure));
    RETURN_IF_FAILED(stored_enough_memory(words != NULL, error));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite", out);
    print_attribute(out, "name", json_string_value(json_array_get(words, 0)));
    print_counts(out, comparison);
    print_properties(out, comparison);
    if (comparison->failure)
        print_test(out, "all cases", "run", "failure", json_string_value(json_array_get(words, 1)));
    json_decref(words);
    for (size_t i = 0; i < comparison->count; i++)
        print_case(out, &comparison->changes[i], tolerance);
    if (isfinite(tolerance.mean))
        print_test(out, "all cases", "geometric mean", comparison->mean_fails ? "failure" : NULL,
                   text_printf("%+.2f%%, with %g%% allowed", 100 * (comparison->mean.ratio - 1),
                               100 * tolerance.mean)
                       .text);
    if (comparison->no_conclusion)
        print_test(out, "all cases", "conclusion", "error", comparison->no_conclusion);
    fputs("  </testsuite>\n</testsuites>\n", out);
    return SPB_OK;
}
