/* The values of x and y, which are "random", "ones", "zeros" or a file's. */
#ifndef OPS_DENSE_INPUTS_H
#define OPS_DENSE_INPUTS_H

#include "ops/operation.h"

bool vector_is_random(const char *source);
bool vector_is_file(const char *source);

/* Whether the vector is sure to have no zeros. */
bool vector_is_dense(const char *source);

/* These are the `complete_inputs`, `make_operands` and `operands` of an operation on x and y. */
spb_status dense_inputs_read(op_inputs *inputs, const observer *watcher, spb_error *error);
spb_status dense_inputs_make(const op_inputs *inputs, spb_problem *host, spb_matrix *own_matrix,
                             spb_error *error);
extern const operand_handling dense_operands;

#endif
