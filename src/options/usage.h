/* --help and the manual page show this text beside the options. */
#ifndef OPTIONS_USAGE_H
#define OPTIONS_USAGE_H

#define USAGE_SUMMARY "times and verifies sparse matrix kernels on the CPU and the GPU"
#define USAGE_EXAMPLE "spbench matrix.mtx --format=bsr --block=8 --loops=100"
#define USAGE_LISTS "a LIST is comma-separated, and every combination is one case"

typedef struct {
    const char *term, *meaning;
} usage_row;

/* Each table ends with an empty row. */
extern const usage_row usage_commands[], usage_matrices[], usage_exit_codes[];

#endif
