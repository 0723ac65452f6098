/* What is lost when the inputs are rounded to a narrow type. Verification cannot show it. */
#ifndef BENCH_ROUNDING_H
#define BENCH_ROUNDING_H

#include "bench/operands.h"

/* The result from the inputs as they were read. A zeroed one has none, and is safe to free. */
typedef struct {
    bool is_computed;
    spb_type type;
    int64_t count;
    void *values; /* y's first column, or C's values */
} unrounded_result;

/*
 * Computes it if the kind rounds anything, unless `made` already holds it: one result serves all
 * real kinds, or all complex ones. Inputs that are not finite leave no values.
 */
spb_status unrounded_provide(const op_inputs *inputs, const settings *wanted, operand_kind kind,
                             unrounded_result *made, spb_error *error);
void unrounded_free(unrounded_result *made);

/* |got - unrounded| / |unrounded| in the 2-norm. NaN if there is nothing to compare with. */
double storage_error(const unrounded_result *unrounded, operand_kind kind, const op_result *got);

#endif
