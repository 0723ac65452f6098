#ifndef BASE_EACH_LINE_H
#define BASE_EACH_LINE_H

#include "spbench.h"

#include <stddef.h>

/* `line` has its newline, and may be overwritten. */
typedef spb_status line_taker(void *context, char *line, size_t length, spb_error *error);

/* Hands over each line of a text file. A failure stops it, and gets "PATH:LINE: " in front. */
spb_status each_line(const char *path, line_taker *take, void *context, spb_error *error);

#endif
