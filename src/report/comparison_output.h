/* A comparison in each of its forms. docs/compare.md describes them. */
#ifndef REPORT_COMPARISON_OUTPUT_H
#define REPORT_COMPARISON_OUTPUT_H

#include "report/comparison.h"
#include "report/phrase.h"

#include <stdio.h>

void print_comparison_table(FILE *out, const results_comparison *comparison);
void print_comparison_markdown(FILE *out, const results_comparison *comparison);
spb_status print_comparison_junit(FILE *out, const results_comparison *comparison,
                                  spb_error *error);

/* Prints one JSON object, or with a list of `fields`, lines as print_fields does. */
spb_status print_comparison_json(FILE *out, const results_comparison *comparison,
                                 const char *const *fields, spb_error *error);

/* Names the case without its matrix: "cpu csr f64 threads=4". */
phrase change_case_name(const case_change *change);

/* Gives the case's figures, or its status and reason, or nothing. */
phrase change_detail(const case_change *change);

/* Words a member of a comparison's `differences`: "12.5.10 -> 12.6.3". */
phrase difference_words(const json_t *difference);

#endif
