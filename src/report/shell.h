/* Text that is safe to paste into a shell, and to show on a terminal. */
#ifndef REPORT_SHELL_H
#define REPORT_SHELL_H

#include <stdio.h>

/* As one word: as it is, in quotes, or as $'...' with escapes if it is not printable ASCII. */
void print_shell_word(FILE *out, const char *word);

/* " --name=value". Nothing if the value is NULL. */
void print_shell_option(FILE *out, const char *name, const char *value);

#endif
