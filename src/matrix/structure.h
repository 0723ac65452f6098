/* Measures where a CSR matrix has its entries. */
#ifndef MATRIX_STRUCTURE_H
#define MATRIX_STRUCTURE_H

#include "spbench.h"

typedef struct {
    int64_t shortest_row, longest_row, empty_rows;
    double mean_row, row_deviation;
    int64_t lower_bandwidth, upper_bandwidth; /* No entry is farther from the diagonal. */
} structure;

structure structure_measure(const spb_matrix *csr);

/* Hashes the size and the pattern. Result files hold the hash, so it must never change. */
uint64_t structure_fingerprint(const spb_matrix *csr);

#endif
