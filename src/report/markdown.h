/* Summaries in GitHub's and GitLab's Markdown. Each fits a comment of 65,536 characters. */
#ifndef REPORT_MARKDOWN_H
#define REPORT_MARKDOWN_H

#include "record/record.h"

#include <stdio.h>

enum { MARKDOWN_ROWS = 20 };

/* Prints a table's cell, with the bar before it, so that nothing in `text` is taken for markup. */
void markdown_cell(FILE *out, const char *text);

/* Prints a table of one cell, unless `text` is NULL. */
void markdown_note(FILE *out, const char *title, const char *text);

/* The records may be of several matrices. `failure` is an error that they cannot show, or NULL. */
spb_status print_run_markdown(FILE *out, const record *records, int count, const char *failure,
                              spb_error *error);

#endif
