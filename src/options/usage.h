/* The help and the manual page show this text beside the options. */
#ifndef OPTIONS_USAGE_H
#define OPTIONS_USAGE_H

#include "options/options.h"

#define USAGE_SUMMARY "times and verifies sparse matrix kernels on the CPU and the GPU"
#define USAGE_LISTS "A LIST is comma-separated, and a run times every combination of its lists."

typedef struct {
    const char *forms[4]; /* These end with NULL. The overview shows the first beside `brief`. */
    const char *brief, *description, *example;
    bool takes_matrix;
} command_usage;

/* This is indexed by command_kind, up to COMMAND_HELP. */
extern const command_usage usage_commands[];

typedef struct {
    const char *term, *meaning;
} usage_row;

/* Each table ends with an empty row. */
extern const usage_row usage_matrices[], usage_exit_codes[];

#endif
