/* Reads MATLAB's files of versions 5 to 7.3. */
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

/* Returns SPB_UNAVAILABLE if libmatio cannot be loaded. */
spb_status mat_require(spb_error *error);

/* Reads the matrix among the first `variable_count` variables. It needs mat_require first. */
spb_status mat_read_variable(const char *path, int64_t variable_count, reading *job);

/* Does the same for version 7.3, whose variables are not counted beforehand. */
spb_status mat_read_hdf5(const seekable_file *file, reading *job);

/* libmatio is loaded at its first use, since linking it and HDF5 would slow every start. */
#ifdef SPB_HAVE_MATIO
#include <matio.h>

/* clang-format off */
#define EACH_MATIO_FUNCTION(X) \
    X(Mat_LogInitFunc) \
    X(Mat_Open) \
    X(Mat_Close) \
    X(Mat_VarReadNextInfo) \
    X(Mat_VarReadDataAll) \
    X(Mat_VarFree) \
    X(Mat_VarGetNumberOfFields) \
    X(Mat_VarGetStructFieldnames) \
    X(Mat_VarGetStructFieldByIndex)
/* clang-format on */

// NOLINTNEXTLINE(bugprone-macro-parentheses): the second `name` is declared
#define MATIO_POINTER(name) __typeof__(name) *name;
typedef struct {
    EACH_MATIO_FUNCTION(MATIO_POINTER)
} matio_functions;

/* The pointers are valid once mat_require has succeeded. */
extern matio_functions matio;

/* Finds a function of libmatio, or of the HDF5 library that it has loaded. */
void *matio_symbol(const char *name);

/* Neither libmatio's log nor HDF5 is safe for threads, so one at a time may use them. */
void matio_lock(void);
void matio_unlock(void);

/* Fails if the call did, or if libmatio has logged an error since matio_lock. */
spb_status matio_check(bool succeeded, spb_error *error);

/* Tells whether the variable is sparse or an array of numbers, with two dimensions. */
bool mat_is_matrix(const matvar_t *variable);

/* Refuses a matrix whose dimensions alone are too much for the memory. */
spb_status mat_require_memory(const matvar_t *variable, spb_error *error);

/* Gives the job a matrix whose data has been read. `zeros`, if any, places explicit zeros. */
spb_status mat_convert(const matvar_t *variable, const matvar_t *zeros, reading *job);

#endif
#endif
