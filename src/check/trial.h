/* One problem, put to every kernel that claims it. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "bench/operands.h"
#include "check/suite.h"
#include "plan/runnable.h"

typedef struct trial {
    suite *tally;
    const test_shape *pattern;
    combination of;
    int variation; /* varies what is not given: blocks, slices, columns of x, B, threads, values */
    short_text data_name;
    operands data;
    bool only_packed;
    /* Multiplies and judges. `kernel` is its number in the suite. */
    spb_status (*examine)(const struct trial *with, int kernel, runnable *ready, spb_error *error);
    /* Optional. Fills `data` with the same values again, but with alpha = 1 and beta = 0. */
    spb_status (*set_up_unscaled)(struct trial *with, spb_error *error);
    void *context;
} trial;

/* Whether any kernel is to be given it. Its `data` is not needed yet. */
bool trial_is_due(const trial *with);

/* If `set_up` is not SPB_OK, every kernel fails with `why`. Frees the trial's data. */
void trial_run(trial *with, spb_status set_up, const spb_error *why);

typedef enum {
    EXACT_OVER_NAN,  /* small integers, for which every kernel is exact; beta = 0 */
    EXACT_WITH_BETA, /* the same, with an alpha and, but for SpGEMM, a beta */
    ROUNDED,         /* random values, judged as a benchmark judges them */
    INFINITE_X,      /* an infinity in x must reach the rows that use it, and no others */
    DATA_KINDS
} data_kind;

/* A trial that is judged against the reference. */
void check_kernels(suite *tally, const test_shape *pattern, combination of, data_kind data,
                   int variation);

format_spec varied_spec(spb_format format, bool column_blocks, const test_shape *pattern,
                        int variation);

/* Whether the kernel claims it, and the suite is now looking for it. */
bool is_due(const suite *tally, int kernel, combination of);
int combination_number(combination of);
short_text combination_name(combination of);

#endif
