/*
 * An operation in another order of A's unknowns. With P A P^T in place of A, the other operands
 * become P x, P y and P B, and the result is the user's own, permuted.
 */
#ifndef OPS_ORDERING_H
#define OPS_ORDERING_H

#include "matrix/reorder/reorder.h"
#include "ops/operation.h"

/* It points into itself, so it must not move. A zeroed one is safe to free. */
typedef struct {
    reorder_kind kind;
    op_inputs inputs; /* They own none of their arrays. */
    reordered_matrix a;
    spb_matrix b;
} ordering;

/* `inputs` is complete, and must outlive `self`, which is to be freed also after a failure. */
spb_status ordering_make(const op_inputs *inputs, reorder_kind kind, ordering *self,
                         spb_error *error);
void ordering_free(ordering *self);

/* Brings a result back into the user's order. */
spb_status ordering_restore(const ordering *self, op_result *result, spb_error *error);

#endif
