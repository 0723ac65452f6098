/* JUnit's XML, with one suite in a file. Every text must be UTF-8. */
#ifndef REPORT_JUNIT_H
#define REPORT_JUNIT_H

#include <stdio.h>

typedef struct {
    size_t tests, failures, errors, skipped;
} junit_counts;

void junit_begin(FILE *out, const char *suite, junit_counts counts);
void junit_attribute(FILE *out, const char *name, const char *text);

/* `result` is the element that says why it did not pass, or NULL. */
void junit_test(FILE *out, const char *group, const char *name, const char *result,
                const char *message);
void junit_end(FILE *out);

#endif
