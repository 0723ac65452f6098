/* A permutation renumbers the unknowns of a square matrix. */
#ifndef MATRIX_REORDER_PERMUTATION_H
#define MATRIX_REORDER_PERMUTATION_H

#include "matrix/formats/dense.h"

/* Each array is the other's inverse. A zeroed permutation is safe to free. */
typedef struct {
    int64_t size;
    int64_t *old_of_new, *new_of_old;
} permutation;

void permutation_free(permutation *order);

/* The inverse shares the arrays. */
static inline permutation permutation_inverse(const permutation *order) {
    return (permutation){
        .size = order->size, .old_of_new = order->new_of_old, .new_of_old = order->old_of_new};
}

typedef enum { PERMUTE_ROWS, PERMUTE_ROWS_AND_COLUMNS } permuted_sides;

/* Builds P A, or P A P^T, from sorted host CSR. Free `permuted` after a failure too. */
spb_status csr_permute(const spb_matrix *csr, const permutation *order, permuted_sides sides,
                       spb_matrix *permuted, spb_error *error);

/* Replaces `*values`, which is for free(), by P times it. */
spb_status dense_permute(dense_shape shape, const permutation *order, void **values,
                         spb_error *error);

#endif
