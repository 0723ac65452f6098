/* Matrices from outside, which may be broken, unsorted, or hold duplicates. */
#ifndef MATRIX_ASSEMBLE_CANONICAL_H
#define MATRIX_ASSEMBLE_CANONICAL_H

#include "spbench.h"

/* SPB_BAD_INPUT if it is broken. `csr` is 0-based; messages show indices as from `base`. */
spb_status csr_check(const spb_matrix *csr, int base, bool *sorted, spb_error *error);

/* SPB_BAD_INPUT if an entry lies outside the matrix. */
spb_status coo_check(const spb_matrix *coo, spb_error *error);

/* Checks CSR or CSC as csr_check does. Sorted CSR stays as it is; all else becomes COO in place. */
spb_status compressed_accept(spb_matrix *matrix, int base, spb_error *error);

#endif
