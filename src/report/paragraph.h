/* Lines of text that fit the page. */
#ifndef REPORT_PARAGRAPH_H
#define REPORT_PARAGRAPH_H

#include "base/text.h"

#include <stdio.h>

enum { PAGE_WIDTH = 100 };

/* Prints a paragraph that starts at `column`. Its further lines start at `indent`. */
void print_wrapped(FILE *out, int column, int indent, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Prints a label, and beside it a paragraph. The file that uses this defines LABEL_WIDTH. */
#define PRINT_LABELLED(out, label, ...)                                                            \
    (fprintf(out, "%-*s", LABEL_WIDTH, label),                                                     \
     print_wrapped(out, LABEL_WIDTH, LABEL_WIDTH, __VA_ARGS__))

/* Formats a number, or gives "-" for NaN, which means that it is missing. */
short_text figure(double value, const char *format);

#endif
