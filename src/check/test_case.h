/* One problem, put to every kernel that claims it. */
#ifndef CHECK_TEST_CASE_H
#define CHECK_TEST_CASE_H

#include "bench/operands.h"
#include "check/suite.h"
#include "plan/runnable.h"

typedef enum {
    EXACT_OVER_NAN, /* small integers, for which every kernel is exact, with beta = 0 */
    EXACT_SCALED,   /* the same with an alpha, and a beta if the operation has one */
    ROUNDED,        /* random values, judged as a benchmark judges them */
    INFINITE_X      /* an infinity in x, which must reach the rows that use it and no others */
} data_kind;

typedef struct test_case {
    suite *owner;
    const test_shape *shape;
    combination setting;
    spb_type storage; /* If it narrows the type, only kernels that claim it get the problem. */
    /* This says which of the kernels that claim the setting are given the problem. */
    enum { ALL_KERNELS, IF_FIRST_CLAIM, IF_UNTRIED, IF_PACKED } filter;
    int variation; /* It picks the blocks, slices, columns of x, B, threads and values. */
    int turn;      /* Unless it is 0, it picks those of cuSPARSE's kernels that get the problem. */
    bool has_one_column, is_scaled;
    short_text data_name;

    /* Fills `data`, with alpha = 1 and beta = 0 unless it `is_scaled`. It may decline the shape. */
    spb_status (*set_up)(struct test_case *self, spb_error *error);
    /* Runs the kernel of that number in the suite, and judges its results. */
    spb_status (*examine)(struct test_case *self, int kernel, runnable *subject, spb_error *error);
    void *context;

    operands data;
    op_result right_result; /* An earlier kernel gave it, so the same bits need not be judged. */
} test_case;

/* Sets the problem up if any kernel is to be given it. If that fails, all of those kernels do. */
void test_case_run(test_case *self);

/* Runs a case that is filled in up to `has_one_column`, and judges it against the reference. */
void test_against_reference(test_case self, data_kind kind);

format_spec varied_spec(spb_format format, bool column_blocks, const test_shape *shape,
                        int variation);

#endif
