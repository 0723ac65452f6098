/* From the settings' lists to the cases for one matrix. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "bench/operands.h"
#include "bench/platform.h"
#include "plan/selection.h"
#include "record/record.h"

typedef struct {
    kernel_selection selection;
    int64_t block; /* of BSR or SELL */
    operand_kind kind;
    int threads;
    bool transposes_natively;
    bool is_left_out; /* It was declined, and got no row. `about` then has the reason. */
    record about;     /* with the identity, but for the timing, and no figures yet */
} bench_case;

typedef struct {
    bench_case *items; /* for free() */
    int count, capacity;
} case_list;

/* Cases that can share operands are neighbours, and their baselines come first. */
spb_status cases_list(const settings *wanted, const platform *machine, const op_inputs *inputs,
                      const record *about_matrix, case_list *cases, spb_error *error);

/*
 * Whether it is no news if the case is declined: it is packed without --format having named that,
 * or it transposes natively, and has a twin that gets the transpose.
 */
bool case_is_optional(const bench_case *which, const settings *wanted);

static inline bool case_runs_in(const bench_case *which, spb_place place) {
    return which->selection.kernels[0] && which->selection.kernels[0]->place == place;
}

#endif
