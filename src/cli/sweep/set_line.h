#ifndef CLI_SWEEP_SET_LINE_H
#define CLI_SWEEP_SET_LINE_H

#include "cli/sweep/job.h"

/*
 * Adds the words of a line of a .set file, which it overwrites. Quotes, backslashes and # work as
 * in a shell, and nothing is expanded.
 */
spb_status split_set_line(char *line, word_list *words, spb_error *error);

#endif
