/* The orders that a square matrix can be put in. */
#ifndef MATRIX_REORDER_REORDER_H
#define MATRIX_REORDER_REORDER_H

#include "matrix/reorder/permutation.h"

typedef enum { REORDER_NONE, REORDER_RCM } reorder_kind;

/* Ends with NULL. */
extern const char *const reorder_names[];

/* A zeroed one is safe to free. */
typedef struct {
    permutation order;
    spb_matrix csr;      /* P A P^T */
    double microseconds; /* to find the order and apply it */
} reordered_matrix;

/* SPB_BAD_INPUT if the matrix is not square. */
spb_status reorder_check(const spb_matrix *csr, reorder_kind kind, spb_error *error);

/* For any kind but REORDER_NONE. `made` is to be freed also after a failure. */
spb_status reorder(const spb_matrix *csr, reorder_kind kind, reordered_matrix *made,
                   spb_error *error);
void reordered_free(reordered_matrix *made);

#endif
