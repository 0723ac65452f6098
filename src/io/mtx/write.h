/* Matrix Market out, with digits that read back exactly. */
#ifndef IO_MTX_WRITE_H
#define IO_MTX_WRITE_H

#include "io/stream/output.h"

/* Host CSR as `coordinate general`. */
spb_status mtx_write_csr(output *to, const spb_matrix *csr, spb_error *error);

/* A column-major host array as `array general`. */
spb_status mtx_write_array(output *to, spb_type type, int64_t rows, int64_t cols,
                           const void *values, spb_error *error);

/* Indices that count from 0 as an `array integer` column, in which they count from 1. */
spb_status mtx_write_indices(output *to, const int64_t *indices, int64_t count, spb_error *error);

#endif
