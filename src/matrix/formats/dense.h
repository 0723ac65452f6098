/* A dense shape says where the values of x or y lie. */
#ifndef MATRIX_FORMATS_DENSE_H
#define MATRIX_FORMATS_DENSE_H

#include "spbench.h"

#include <stddef.h>

typedef struct {
    spb_type type;
    spb_layout layout;
    int64_t rows, cols;
    int64_t row_step, col_step; /* Steps count values, not bytes. */
    int64_t stored_rows;        /* These rows include BSR's padding. */
} dense_shape;

dense_shape dense_x(const spb_problem *problem);
dense_shape dense_y(const spb_problem *problem);

/* Returns the shape of a dense operand without BSR's padding, in `layout`. */
dense_shape dense_packed(dense_shape shape, spb_layout layout);

size_t dense_bytes(dense_shape shape);

/* Returns a host copy for free(), in the layout of `to`, or NULL without memory. */
void *dense_rearranged(dense_shape to, dense_shape from, const void *values, spb_error *error);

/* Returns the step from one row to the next, or between columns if the layout is column-major. */
static inline int64_t dense_leading(dense_shape shape) {
    return shape.layout == SPB_ROW_MAJOR ? shape.row_step : shape.col_step;
}

static inline int64_t dense_at(const dense_shape *shape, int64_t row, int64_t col) {
    return row * shape->row_step + col * shape->col_step;
}

#endif
