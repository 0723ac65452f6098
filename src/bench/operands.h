/* One matrix in one type and index width, with its other operands and reference, for its cases. */
#ifndef BENCH_OPERANDS_H
#define BENCH_OPERANDS_H

#include "bench/settings.h"
#include "plan/staging.h"

/* What cases must have in common to share operands. */
typedef struct {
    spb_type type;
    spb_index index;
    int64_t nrhs;
    spb_layout layout;
} operand_kind;

typedef struct {
    const operation *op;
    spb_problem problem;       /* all on the host, with A as CSR and the first y */
    spb_matrix cast_a, cast_b; /* empty where the inputs' arrays serve */
    staging matrices;
    reference expected;
    bool has_random_vectors;
} operands;

/*
 * `coo_upload_us` is as for staging_of. `made` must stay where it is, and be freed also after a
 * failure.
 */
spb_status operands_make(const op_inputs *inputs, const settings *wanted, operand_kind kind,
                         double coo_upload_us, const observer *watcher, operands *made,
                         spb_error *error);

/* Computes the reference. The values must not change afterwards. */
spb_status operands_expect(operands *made, spb_error *error);
void operands_free(operands *made);

static inline bool operand_kinds_match(operand_kind a, operand_kind b) {
    return a.type == b.type && a.index == b.index && a.nrhs == b.nrhs && a.layout == b.layout;
}

#endif
