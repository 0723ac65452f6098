/* The conformance suite: the engine of `spbench check`, and of the project's own tests. */
#ifndef CHECK_SUITE_H
#define CHECK_SUITE_H

#include "base/value.h"
#include "bench/platform.h"
#include "check/packable.h"
#include "check/shapes.h"
#include "kernels/registry/list.h"

/* What `spbench list` claims for a kernel is a set of these. */
typedef struct {
    spb_op op;
    spb_type type;
    spb_index index;
    spb_trans trans;
    spb_layout layout;
} combination;

enum { TYPES_AND_WIDTHS = 2 * TYPE_COUNT, COMBINATIONS = TYPES_AND_WIDTHS * 3 * 2 };

typedef enum { UNTRIED, PASSED, FAILED } standing;

typedef struct {
    const spb_kernel *kernel;
    int number;        /* of the kernel, in the suite's list */
    bool is_failure;   /* if not, the machine lacks what the kernel needs */
    char problem[384]; /* empty if the finding is that a combination never ran */
    spb_error why;
} finding;

/* Which of the kernels that claim a combination are given it. */
typedef enum { ALL_CLAIMANTS, IF_FIRST_CLAIM, IF_UNTRIED } audience_rule;

/* It starts zeroed, with the members up to `seeks_smallest` filled in. */
typedef struct suite {
    platform machine;
    kernel_list kernels;
    unsigned types; /* SPB_BIT of each that is to be checked */
    void (*report)(void *context, const finding *found);
    void *context;
    /* Optional. Called for a sample of the shapes and types. */
    void (*check_conversions)(struct suite *tally, const test_shape *pattern, spb_type type,
                              spb_index index, int variation);
    bool seeks_smallest; /* a kernel that has failed gets only smaller problems */

    /* By kernel. Empty matrices do not count as passed. */
    standing standings[MOST_KERNELS][COMBINATIONS];
    int passed[MOST_KERNELS]; /* combinations */
    spb_error last_refusal[MOST_KERNELS];
    int64_t failed_size[MOST_KERNELS]; /* The size of the latest problem to fail, or 0. */
    /* By packing too: SPB_BIT of each type in which `variant` named it, despite a flaw. */
    unsigned packed_types[MOST_KERNELS][PACKINGS];

    audience_rule audience;
    bool gives_one_column; /* to SpMM, since some of its kernels take no more */
    bool gpu_is_lost;      /* so no more is checked */
    int checks, failures, declined;
    int other_candidates; /* that passed, beyond the first of each check */
} suite;

typedef struct {
    unsigned ops;               /* SPB_BIT of each */
    bool quick, quick_if_large; /* only a sample of the checks, on every shape or the large ones */
    int64_t part, parts;        /* every `parts`-th shape, from the `part`-th on */
} suite_scope;

/* The three stages. A kernel's failure is reported and counted, and is not theirs. */
spb_status check_shapes(suite *tally, suite_scope scope, const observer *watcher, spb_error *error);

/* Values that can be packed, with flaws, for the packed kernels. */
spb_status check_packings(suite *tally, bool quick, spb_error *error);

/* Tries each claimed combination that has not run yet, and fails those that then remain. */
spb_status complete_coverage(suite *tally, spb_error *error);

#endif
