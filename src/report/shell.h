/* Text that is safe to paste into a shell, and to show on a terminal. */
#ifndef REPORT_SHELL_H
#define REPORT_SHELL_H

#include <stdio.h>

/* Prints the word bare, in quotes, or as $'...' with escapes if it is not printable ASCII. */
void print_shell_word(FILE *out, const char *word);

/* Prints " --name=value", or nothing if the value is NULL. */
void print_shell_option(FILE *out, const char *name, const char *value);

#endif
