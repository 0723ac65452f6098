#ifndef MATRIX_FORMATS_CSR_H
#define MATRIX_FORMATS_CSR_H

#include "spbench.h"

spb_status csr_to_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error);

/* Turns CSR into COO in place, without copying the columns and values. */
spb_status csr_become_coo(spb_matrix *matrix, spb_error *error);

/* Converts to the types that a file gives: f64 or c128, and the narrowest indices. */
spb_status csr_to_wide_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error);

int64_t csr_largest_index(const spb_matrix *csr);

/* Turns `count` lengths into `count` + 1 offsets, and returns their total. */
int64_t lengths_to_offsets(int64_t *array, int64_t count);

/* Copies `count` + 1 offsets into the matrix, in its own index width. */
void matrix_set_offsets(spb_matrix *matrix, const int64_t *offsets, int64_t count);

void indices_sort(spb_index index, void *indices, int64_t count);

/* Sorts a row's columns and leaves its values where they are. */
void csr_sort_columns(spb_matrix *csr, int64_t row);

#endif
