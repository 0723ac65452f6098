/*
 * Reads a matrix's values back through SpMV. The columns are coloured so that no short row has two
 * of one colour. An x that is a power of two on one colour, and 0 elsewhere, then leaves one
 * product in each such row, which no order of summing can round.
 */
#ifndef CHECK_READBACK_H
#define CHECK_READBACK_H

#include "plan/runnable.h"

typedef struct {
    uint8_t *of_column; /* for free() */
    int count;
} colouring;

spb_status colour_columns(const spb_matrix *csr, colouring *colours, spb_error *error);

/*
 * Multiplies by an x for each colour, by the unit vector of `lone_column`, which does the same for
 * long rows, and by an x with no zeros. It overwrites the host's x and y. alpha must be a real
 * power of two, and beta a small whole number.
 */
spb_status read_values_back(runnable *subject, const colouring *colours, int64_t lone_column,
                            spb_error *error);

#endif
