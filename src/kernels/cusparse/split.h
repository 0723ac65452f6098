/* Before 12.8, cuSPARSE fails on CSR with about 2^31 entries, whatever the index width. */
#ifndef KERNELS_CUSPARSE_SPLIT_H
#define KERNELS_CUSPARSE_SPLIT_H

#include "spbench.h"

/* Whether the loaded library cannot take this matrix whole. */
bool split_is_needed(const spb_matrix *a);

/*
 * Rows from `first_row` on, few enough for the library. The piece shares the columns and the
 * values, and has offsets of its own, for gpu_free.
 */
spb_status split_off(const spb_matrix *csr, int64_t first_row, spb_matrix *piece, spb_error *error);

#endif
