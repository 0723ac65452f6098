/* MATLAB's files of versions 5 to 7.3. */
#ifndef IO_MAT_MAT_H
#define IO_MAT_MAT_H

#include "io/reading.h"
#include "io/stream/seekable.h"

enum { MAT_HEADER_BYTES = 128 };

/*
 * Walks the tagged elements of a file before version 7.3, and fails if one is malformed, does not
 * fit the one around it, or has a wrong check sum. libmatio trusts the counts and skips the sums.
 * `*variable_count` leaves out MATLAB's nameless store for objects, which libmatio may fail on.
 */
spb_status mat_verify(const seekable_file *file, bool is_big_endian, int64_t *variable_count,
                      spb_error *error);

/* SPB_UNAVAILABLE if libmatio is not built in, or cannot be loaded. */
spb_status mat_require(spb_error *error);

/* Reads the matrix among the first `variable_count` variables. It needs mat_require first. */
spb_status mat_read_variable(const char *path, int64_t variable_count, reading *job);

/* Does the same for version 7.3, whose variables are not counted beforehand. */
spb_status mat_read_hdf5(const seekable_file *file, reading *job);

#endif
