/* Checks matrices from outside, which may be broken, unsorted, or hold duplicates. */
#ifndef MATRIX_ASSEMBLE_CANONICAL_H
#define MATRIX_ASSEMBLE_CANONICAL_H

#include "spbench.h"

/* Fails if the matrix is broken. `csr` is 0-based, but messages count from `base`. */
spb_status csr_check(const spb_matrix *csr, int base, bool *is_sorted, spb_error *error);

/* Fails if an entry lies outside the matrix. */
spb_status coo_check(const spb_matrix *coo, spb_error *error);

/* Checks CSR or CSC as csr_check does. Sorted CSR stays as it is; all else becomes COO in place. */
spb_status compressed_accept(spb_matrix *matrix, int base, spb_error *error);

#endif
