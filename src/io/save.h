/*
 * Writes matrices in the format that the path's ending names, or else as Matrix Market. A last .gz
 * compresses, and "-" is standard output. After a failure, what was at `path` is untouched.
 */
#ifndef IO_SAVE_H
#define IO_SAVE_H

#include "spbench.h"

/* Fails if the ending promises a format or a packing that cannot be written. */
spb_status write_check_ending(const char *path, spb_error *error);

/* The matrix is on the host, and has no 16-bit values. */
spb_status write_matrix(const char *path, const spb_matrix *csr, spb_error *error);

/* Fails if the ending promises anything but Matrix Market. */
spb_status write_check_order_ending(const char *path, spb_error *error);

/* Writes a matrix and the old number of each row. Both files are whole before either appears. */
spb_status write_reordered(const char *path, const spb_matrix *csr, const char *order_path,
                           const int64_t *old_rows, spb_error *error);

/* Writes a column-major host array. A sparse format gets every value as an entry. */
spb_status write_array(const char *path, spb_type type, int64_t rows, int64_t cols,
                       const void *values, spb_error *error);

#endif
