/* Converts to block CSR. Blocks that reach past the last row or column are padded with zeros. */
#ifndef MATRIX_FORMATS_BSR_H
#define MATRIX_FORMATS_BSR_H

#include "matrix/matrix.h"

/* The limit keeps a block's number of values within 32 bits, as cuSPARSE needs. */
enum { LARGEST_BLOCK = 46340 };

spb_status csr_to_bsr(const spb_matrix *csr, format_spec spec, spb_matrix *bsr, spb_error *error);

/* Counts how many values BSR would store. */
spb_status bsr_stored(const spb_matrix *csr, int64_t block, int64_t *stored, spb_error *error);

/* Finds the size from 2 to 16 that stores the fewest bytes, and the smaller one of a tie. */
spb_status bsr_best_block(const spb_matrix *csr, int64_t *block, spb_error *error);

#endif
