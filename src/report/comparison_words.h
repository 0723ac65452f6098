/* The parts of a comparison that the table and JUnit both put into words. */
#ifndef REPORT_COMPARISON_WORDS_H
#define REPORT_COMPARISON_WORDS_H

#include "report/comparison.h"

/* What does not fit is cut off, between two characters. */
typedef struct {
    char text[1024];
} phrase;

/* Adds `text`, after the separator unless either of the two is empty. */
void phrase_append(phrase *to, const char *separator, const char *text);

/* Without its matrix: "cpu csr f64 threads=4". */
phrase change_case_name(const case_change *change);

/* Its times, or its status and reason. Empty if it has neither. */
phrase change_detail(const case_change *change);

/* Of a member of platform_differences: "12.5.10 -> 12.6.3". */
phrase difference_words(const json_t *difference);

#endif
