/* One matrix in one type and index width, with its other operands and reference, for its cases. */
#ifndef BENCH_OPERANDS_H
#define BENCH_OPERANDS_H

#include "ops/operation.h"
#include "plan/staging.h"

/* What cases must have in common to share operands. */
typedef struct {
    spb_type type;
    spb_type storage; /* It counts only if it narrows the type. */
    spb_index index;
    int64_t nrhs;
    spb_layout layout;
} operand_kind;

typedef struct {
    spb_problem problem;           /* all on the host, with A as CSR and the first y */
    spb_matrix cast_a, own_matrix; /* Each is empty where the inputs' arrays serve. */
    spb_type storage;
    staging matrices;
    reference expected;
    op_result latest_c; /* The latest case that was right gave it. */
    uint64_t latest_checksum;
} operands;

/* `self` must not move, and is to be freed also after a failure. staging_of describes the rest. */
spb_status operands_make(const op_inputs *inputs, operand_kind kind, convert_choice convert,
                         double coo_upload_us, operands *self, spb_error *error);

/* Rounds A to the storage, and computes the reference. The values must not change afterwards. */
spb_status operands_expect(const op_inputs *inputs, operands *self, spb_error *error);
void operands_free(operands *self);

static inline bool operand_kinds_match(operand_kind a, operand_kind b) {
    return a.type == b.type && a.storage == b.storage && a.index == b.index && a.nrhs == b.nrhs &&
           a.layout == b.layout;
}

#endif
