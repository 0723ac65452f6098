/* Puts a square matrix in another order. */
#ifndef MATRIX_REORDER_REORDER_H
#define MATRIX_REORDER_REORDER_H

#include "matrix/reorder/permutation.h"

typedef enum { REORDER_NONE, REORDER_RCM, REORDER_MULTICOLOR } reorder_kind;

/* The list ends with NULL. */
extern const char *const reorder_names[];

bool pattern_seems_symmetric(const spb_matrix *csr);

/* `sum` gets the pattern of A + A^T, with no values, and must be freed after a failure too. */
spb_status pattern_add_transpose(const spb_matrix *csr, spb_matrix *sum, spb_error *error);

/*
 * Each fills in `old_of_new` for a symmetric pattern, whatever the threads. `scratch` has room for
 * one number more than the rows.
 */
spb_status rcm_order(const spb_matrix *adjacency, int64_t *old_of_new, int64_t *scratch,
                     spb_error *error);
spb_status multicolor_order(const spb_matrix *adjacency, int64_t *old_of_new, int64_t *scratch,
                            spb_error *error);

/* A zeroed result is safe to free. */
typedef struct {
    permutation order;
    spb_matrix csr;      /* This is P A P^T. */
    double microseconds; /* Finding and applying the order took so long. */
} reordered_matrix;

/* Fails if an order is asked for and the matrix is not square. */
spb_status reorder_check(const spb_matrix *csr, reorder_kind kind, spb_error *error);

/* `kind` must not be REORDER_NONE. Free `result` after a failure too. */
spb_status reorder(const spb_matrix *csr, reorder_kind kind, reordered_matrix *result,
                   spb_error *error);
void reordered_free(reordered_matrix *result);

#endif
