/* The conformance suite: the engine of `spbench check`, and of the project's own tests. */
#ifndef CHECK_SUITE_H
#define CHECK_SUITE_H

#include "bench/platform.h"
#include "check/combination.h"
#include "check/packable.h"
#include "check/shapes.h"

typedef struct {
    const spb_kernel *kernel;
    int number;        /* of the kernel, in the suite's list */
    bool is_failure;   /* If it is not, the machine lacks what the kernel needs. */
    char problem[464]; /* It is empty if the finding is that a combination never ran. */
    spb_error why;
} finding;

typedef struct {
    /* An empty matrix does not make a combination pass. */
    enum { UNTRIED, PASSED, FAILED } combinations[COMBINATIONS];
    int passed; /* combinations */
    spb_error last_refusal;
    int64_t failed_size; /* the size of the latest problem to fail, or 0 */
    /* Each has the SPB_BIT of every type in which `variant` named the packing, despite a flaw. */
    unsigned packed_types[PACKINGS];
} kernel_results;

/* It starts zeroed, with the members up to `seeks_smallest` filled in. */
typedef struct suite {
    platform machine;
    kernel_list kernels;
    unsigned types; /* SPB_BIT of each that is to be checked */
    void (*report)(void *context, const finding *note);
    void *context;
    /* Optional. Makes the caller's own checks of a shape. */
    void (*on_shape)(struct suite *self, const test_shape *shape, int number, bool quick);
    bool seeks_smallest; /* A kernel that has failed gets only smaller problems. */

    kernel_results results[MOST_KERNELS];
    bool gpu_is_lost; /* Nothing more is checked then. */
    int checks, failures, declined;
    int other_candidates; /* that passed, beyond the first of each check */
} suite;

typedef struct {
    bool quick, quick_if_large; /* only a sample of the checks, on every shape or the large ones */
    int64_t part, parts;        /* every `parts`-th shape, from the `part`-th on */
} suite_scope;

/* These are the four stages. A kernel's failure is reported and counted, and is not theirs. */
spb_status check_shapes(suite *self, suite_scope scope, const observer *watcher, spb_error *error);

/* Gives the kernels that take a B rows at the edges of each way of summing a row of C. */
spb_status check_products(suite *self, suite_scope scope, const observer *watcher,
                          spb_error *error);

/* Gives the packed kernels values that can be packed, with flaws. */
spb_status check_packings(suite *self, bool quick, spb_error *error);

/* Tries each claimed combination that has not run yet, and fails those that then remain. */
spb_status complete_coverage(suite *self, spb_error *error);

#endif
