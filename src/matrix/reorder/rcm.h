#ifndef MATRIX_REORDER_RCM_H
#define MATRIX_REORDER_RCM_H

#include "matrix/reorder/permutation.h"

/*
 * The reverse Cuthill-McKee order of A + A^T, for square, sorted host CSR. It does not depend on
 * the threads. `order` is to be freed also after a failure.
 */
spb_status rcm_order(const spb_matrix *csr, permutation *order, spb_error *error);

#endif
