/* JUnit's XML: a test for each case, which fails exactly if it makes compare fail. */
#include "record/fields.h"
#include "report/comparison_output.h"
#include "report/comparison_words.h"

#include <math.h>
#include <string.h>

/* `text` is UTF-8. XML has no way to write most control characters, nor U+FFFE and U+FFFF. */
static void print_attribute(FILE *out, const char *name, const char *text) {
    phrase masked = {""};
    phrase_append(&masked, "", text);
    text_mask_controls(masked.text);
    fprintf(out, " %s=\"", name);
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
    }
    fputs(result ? "/></testcase>\n" : "/>\n", out);
}

static const char *result_of(change_kind kind, tolerance allow) {
    return change_kind_fails(kind, allow) ? "failure"
           : kind == CHANGE_INCONCLUSIVE  ? "skipped"
                                          : NULL;
}

static void print_case(FILE *out, const change *one, tolerance allow) {
    phrase name = change_case_name(one), message = {""};
    phrase_append(&message, "", change_names[one->kind]);
    phrase_append(&message, ": ", change_detail(one).text);
    phrase_append(&message, "; ", one->doubt ? one->doubt : "");
    print_test(out, one->about->matrix, name.text[0] ? name.text : "the whole matrix",
               result_of(one->kind, allow), message.text);
}

static void print_properties(FILE *out, const comparison *found) {
    const char *field;
    const json_t *difference;
    fputs("    <properties>\n", out);
    json_object_foreach(found->differences, field, difference) {
        fputs("      <property", out);
        print_attribute(out, "name", field);
        print_attribute(out, "value", difference_words(difference).text);
        fputs("/>\n", out);
    }
    fputs("    </properties>\n", out);
}

static void print_counts(FILE *out, const comparison *found, tolerance allow) {
    size_t failures = mean_fails(found, allow), errors = comparison_is_empty(found);
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        failures += change_kind_fails(kind, allow) ? found->of_kind[kind] : 0;
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
            found->count + errors + (isfinite(allow.mean) != 0), failures, errors,
            allow.strict ? 0 : found->of_kind[CHANGE_INCONCLUSIVE]);
}

spb_status print_comparison_junit(FILE *out, const comparison *found,
                                  const comparison_context *context, spb_error *error) {
    tolerance allow = context->allow;
    json_t *name = text_value(context->new_path);
    RETURN_IF_FAILED(stored_enough_memory(name != NULL, error));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite", out);
    print_attribute(out, "name", json_string_value(name));
    json_decref(name);
    print_counts(out, found, allow);
    fputs(">\n", out);
    print_properties(out, found);
    for (size_t i = 0; i < found->count; i++)
        print_case(out, &found->changes[i], allow);
    if (isfinite(allow.mean))
        print_test(out, "all cases", "geometric mean", mean_fails(found, allow) ? "failure" : NULL,
                   text_printf("%+.2f%%, with %g%% allowed", 100 * (found->mean.ratio - 1),
                               100 * allow.mean)
                       .text);
    if (comparison_is_empty(found))
        print_test(out, "all cases", "baseline", "error", "it has no verified case");
    fputs("  </testsuite>\n</testsuites>\n", out);
    return SPB_OK;
}
