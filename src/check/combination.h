/* What `spbench list` claims for a kernel is a set of combinations. */
#ifndef CHECK_COMBINATION_H
#define CHECK_COMBINATION_H

#include "base/value.h"
#include "ops/operation.h"

typedef struct {
    spb_op op;
    spb_type type;
    spb_index index;
    spb_trans trans;
    spb_layout layout;
} combination;

/* The combinations of an operation are numbered by width, then type, transpose and layout. */
enum { TYPES_AND_WIDTHS = 2 * TYPE_COUNT, COMBINATIONS = TYPES_AND_WIDTHS * 3 * 2 };

combination combination_at(spb_op op, int number);
int combination_number(combination setting);
short_text combination_name(combination setting);

/* Whether the operation has it. For real types, `h` reaches a kernel as `t`. */
bool combination_exists(combination setting);
bool kernel_claims(const spb_kernel *kernel, combination setting);

#endif
