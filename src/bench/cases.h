/* From the settings' lists to the cases for one matrix. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "bench/operands.h"
#include "bench/platform.h"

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

/* Cases that can share operands are neighbours, and their baselines come first. */
spb_status cases_plan(const settings *wanted, const platform *machine, const input *loaded,
                      case_list *cases, spb_error *error);

/* SPB_UNSUPPORTED, with the reason that holds if the case has no candidates. */
spb_status case_explain_lack(const bench_case *which, const settings *wanted, spb_error *error);

#endif
