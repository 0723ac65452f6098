/* Whether a matrix consists of dense blocks, and whether those lie where BSR wants them. */
#ifndef MATRIX_DIAGNOSIS_BLOCKS_H
#define MATRIX_DIAGNOSIS_BLOCKS_H

#include "spbench.h"

typedef struct {
    int64_t size; /* 1 if there are none */
    bool are_aligned;
    double fill; /* what BSR of that size stores, over the entries */
} block_structure;

/* For sorted host CSR. Blocks that are not aligned show as runs of rows with the same columns. */
spb_status blocks_find(const spb_matrix *csr, block_structure *found, spb_error *error);

#endif
