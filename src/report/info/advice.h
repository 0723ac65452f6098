/* From a diagnosis to the commands that are worth trying, the most promising first. */
#ifndef REPORT_INFO_ADVICE_H
#define REPORT_INFO_ADVICE_H

#include "io/load_options.h"
#include "matrix/diagnosis/diagnosis.h"

enum { MOST_ADVICE = 4 };

/* A zeroed one is safe to free. */
typedef struct {
    int count;
    struct {
        const char *why;
        char *command; /* for a shell */
    } items[MOST_ADVICE];
} advice_list;

/* How the user ran spbench, and named the matrix. */
typedef struct {
    const char *program, *matrix;
    const load_options *loading;
} command_start;

/* `advice` is to be freed also after a failure. */
spb_status advise(const diagnosis *found, command_start start, advice_list *advice,
                  spb_error *error);
void advice_free(advice_list *advice);

#endif
