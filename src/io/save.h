/*
 * Matrices out, in the format that the path's ending names, else Matrix Market. A last .gz
 * compresses, and "-" is standard output. A file appears whole or not at all: after a failure, what
 * was at `path` is untouched.
 */
#ifndef IO_SAVE_H
#define IO_SAVE_H

#include "spbench.h"

/* SPB_BAD_INPUT if the ending promises a format or a packing that cannot be written. */
spb_status write_check_ending(const char *path, spb_error *error);

/* Host CSR, with no 16-bit values. */
spb_status write_matrix(const char *path, const spb_matrix *csr, spb_error *error);

/* SPB_BAD_INPUT if the ending promises anything but Matrix Market. */
spb_status write_check_order_ending(const char *path, spb_error *error);

/* A matrix, and the old number of each of its rows. Both are whole before either file appears. */
spb_status write_reordered(const char *path, const spb_matrix *csr, const char *order_path,
                           const int64_t *old_rows, spb_error *error);

/* A column-major host array. A format without dense arrays gets every value as an entry. */
spb_status write_array(const char *path, spb_type type, int64_t rows, int64_t cols,
                       const void *values, spb_error *error);

#endif
