/* From the settings' lists to the cases for one matrix. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "bench/operands.h"
#include "bench/platform.h"
#include "io/growing.h"
#include "plan/selection.h"
#include "record/record.h"

typedef struct {
    kernel_selection selection;
    int64_t block; /* of BSR or SELL */
    operand_kind kind;
    int threads;
    bool transposes_natively;
    bool is_left_out;   /* It was declined, and got no row. `description` then has the reason. */
    record description; /* It has the identity, but for the timing, and no figures yet. */
} bench_case;

typedef GROWING(bench_case) case_list;

/* Cases that can share operands are neighbours, and any unnamed baselines come first. */
spb_status cases_list(const settings *options, const platform *machine, const op_inputs *inputs,
                      const record *matrix_description, case_list *cases, spb_error *error);

/*
 * Moves up behind the case at `first` those that are to alternate with it: the same case of other
 * named plug-ins. Returns how many they are with it.
 */
int cases_gather_rivals(case_list *cases, int first);

/*
 * Whether it is no news if the case is declined: it is packed without --format having named that,
 * or it transposes natively, and another case gets the transpose.
 */
bool case_is_optional(const bench_case *self, const settings *options);

/* This is false for a CSR baseline that runs only as the rival of what --format or --alg names. */
bool is_requested(const record *result, const settings *options);

/* Warns of each plug-in, format, algorithm, size, type and width that was named but has no row. */
void warn_of_omissions(const case_list *cases, const settings *options, const platform *machine,
                       const char *matrix, const observer *watcher);

static inline bool case_runs_in(const bench_case *self, spb_place place) {
    return self->selection.kernels[0] && self->selection.kernels[0]->place == place;
}

#endif
