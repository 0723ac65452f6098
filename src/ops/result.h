/* What one call of a kernel gave, on the host. */
#ifndef OPS_RESULT_H
#define OPS_RESULT_H

#include "matrix/formats/dense.h"

/* Either y, without padding, or C. A zeroed one is safe to free. */
typedef struct {
    dense_shape shape;
    void *y;
    spb_matrix c;
} op_result;

/* Compares the results bit for bit. */
bool op_result_same(const op_result *one, const op_result *other);

/* Writes the result as Matrix Market. */
spb_status op_result_write(const op_result *result, const char *path, spb_error *error);

void op_result_free(op_result *result);

#endif
