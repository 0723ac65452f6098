/* libmatio, loaded at its first use: linking it and HDF5 would slow every start of the program. */
#ifndef IO_MAT_LIBRARY_H
#define IO_MAT_LIBRARY_H
#ifdef SPB_HAVE_MATIO

#include "io/reading.h"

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

/* Valid once mat_require has succeeded. */
extern matio_functions matio;

/* Finds a function of libmatio, or of the HDF5 library that it has loaded. */
void *matio_symbol(const char *name);

/* Neither libmatio's log nor HDF5 is safe for threads, so one at a time may use them. */
void matio_lock(void);
void matio_unlock(void);

/* Fails if the call did, or if libmatio has logged an error since matio_lock. */
spb_status matio_check(bool succeeded, spb_error *error);

/* Whether it is sparse or an array of numbers, with two dimensions. */
bool mat_is_matrix(const matvar_t *variable);

/* Refuses a matrix whose dimensions alone are too much for the memory. */
spb_status mat_require_memory(const matvar_t *variable, spb_error *error);

/* Turns a matrix whose data was read into the job's. `zeros` is NULL, or the places of explicit
 * zeros. */
spb_status mat_convert(const matvar_t *variable, const matvar_t *zeros, reading *job);

#endif
#endif
