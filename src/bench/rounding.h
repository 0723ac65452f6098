/* What is lost when the inputs are rounded to a narrow type or storage. Verification cannot show
 * it. */
#ifndef BENCH_ROUNDING_H
#define BENCH_ROUNDING_H

#include "bench/operands.h"

/* The reference from the inputs as they were read. A zeroed one has none, and is safe to free. */
typedef struct {
    bool is_computed;
    spb_type type;
    int64_t count;
    void *values; /* y's first column, or C's values */
} unrounded_result;

/* Warns of values that vanish or lose digits in the type, or A's in the storage. */
void warn_of_underflow(const op_inputs *inputs, operand_kind kind, const observer *watcher);

/*
 * Computes the result if the kind rounds anything, unless `self` already holds it: one result
 * serves all real kinds, or all complex ones. Inputs that are not finite leave no values.
 */
spb_status unrounded_provide(const op_inputs *inputs, operand_kind kind, unrounded_result *self,
                             spb_error *error);
void unrounded_free(unrounded_result *self);

/* Returns |result - unrounded| / |unrounded| in the 2-norm, or NaN if either is missing. */
double storage_error(const unrounded_result *unrounded, operand_kind kind, const op_result *result);

#endif
