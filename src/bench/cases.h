/* From the settings' lists to the cases for one matrix. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "bench/operands.h"
#include "bench/platform.h"
#include "kernels/list.h"

enum { MOST_CANDIDATES = 4 };

typedef struct {
    const char *backend, *alg; /* `alg` is "default" or a kernel's own name */
    format_spec spec;          /* the block order is the kernel's to choose */
    operand_kind kind;
    int threads;
    /* The first that does not decline runs. None: the back end lacks the combination. */
    const spb_kernel *candidates[MOST_CANDIDATES + 1];
} bench_case;

typedef struct {
    bench_case *items; /* for free() */
    int count, capacity;
} case_list;

/* SPB_BAD_INPUT if the settings name a back end or an algorithm that does not exist. */
spb_status cases_check_names(const settings *wanted, const kernel_list *kernels, spb_error *error);

/* Cases that can share operands are neighbours, and their baselines come first. */
spb_status cases_plan(const settings *wanted, const kernel_list *kernels, const platform *machine,
                      const input *loaded, case_list *cases, spb_error *error);

#endif
