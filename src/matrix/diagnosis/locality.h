#ifndef MATRIX_DIAGNOSIS_LOCALITY_H
#define MATRIX_DIAGNOSIS_LOCALITY_H

#include "spbench.h"

enum { LOCALITY_WINDOW = 4096, CACHE_LINE_BYTES = 64 };

/*
 * The share of the reads of x that need a new cache line, within windows of consecutive entries
 * that are spread over the host CSR matrix. NaN if it has no entries.
 */
double x_miss_share(const spb_matrix *csr);

#endif
