#ifndef MATRIX_ASSEMBLE_COO_TO_CSR_H
#define MATRIX_ASSEMBLE_COO_TO_CSR_H

#include "spbench.h"

/*
 * Sorts f64 or c128 entries, given in any order, by row and column. Duplicates are summed from
 * first to last, starting from the first one's value; zeros stay. `csr` takes the types of `coo`.
 */
spb_status coo_to_csr(const spb_matrix *coo, spb_matrix *csr, spb_error *error);

/* Returns the position of an f64 or c128 host matrix's first NaN or infinity, or -1. */
int64_t first_not_finite(const spb_matrix *matrix);

/* Fails if finite duplicates in `coo` added up to an infinity in host `csr`. */
spb_status overflow_check(const spb_matrix *coo, const spb_matrix *csr, spb_error *error);

#endif
