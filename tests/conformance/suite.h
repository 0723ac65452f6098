#ifndef TESTS_CONFORMANCE_SUITE_H
#define TESTS_CONFORMANCE_SUITE_H

#include "bench/platform.h"
#include "conformance/shapes.h"
#include "kernels/list.h"

typedef struct {
    platform machine;
    kernel_list kernels;
    /* For each kernel, SPB_BIT(2 * type + index) of each combination that has passed. */
    unsigned passed[MOST_KERNELS];
    int checks, failures, declined;
} suite;

typedef enum {
    EXACT_OVER_NAN,  /* small integers, for which every kernel is exact; beta = 0 */
    EXACT_WITH_BETA, /* the same, with an alpha and a beta */
    ROUNDED,         /* random values, judged as a benchmark judges them */
    INFINITE_X,      /* an infinity in x must reach the rows that use it, and no others */
    DATA_KINDS
} data_kind;

/* `turn` varies what is not given: block sizes, slices, threads, values. */
void check_kernels(suite *tally, const shape *pattern, spb_type type, spb_index index,
                   data_kind data, int turn);

/* Every converter must give the host's arrays, from shuffled entries with duplicates. */
void check_converters(suite *tally, const shape *pattern, spb_type type, spb_index index, int turn);

format_spec spec_for_turn(spb_format format, bool column_blocks, const shape *pattern, int turn);

#endif
