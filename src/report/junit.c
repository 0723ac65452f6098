#include "report/junit.h"

#include "base/text.h"
#include "report/phrase.h"

#include <string.h>

/* XML has no way to write most control characters, nor U+FFFE and U+FFFF. */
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

void junit_attribute(FILE *out, const char *name, const char *text) {
    fprintf(out, " %s=\"", name);
    print_text(out, text);
    fputc('"', out);
}

void junit_test(FILE *out, const char *group, const char *name, const char *result,
                const char *message) {
    fputs("    <testcase", out);
    junit_attribute(out, "classname", group);
    junit_attribute(out, "name", name);
    if (result) {
        fprintf(out, "><%s", result);
        junit_attribute(out, "message", message);
        fputc('>', out);
        print_text(out, message); /* Some dashboards show the attribute, and others the content. */
        fprintf(out, "</%s>", result);
    }
    fputs(result ? "</testcase>\n" : "/>\n", out);
}

void junit_begin(FILE *out, const char *suite, junit_counts counts) {
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite", out);
    junit_attribute(out, "name", suite);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n", counts.tests,
            counts.failures, counts.errors, counts.skipped);
}

void junit_end(FILE *out) {
    fputs("  </testsuite>\n</testsuites>\n", out);
}
