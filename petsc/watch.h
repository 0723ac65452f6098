/* Notices each change to a SeqAIJ matrix, or else that changes can no longer be noticed. */
#ifndef PETSC_WATCH_H
#define PETSC_WATCH_H

#include "internals.h"

typedef struct {
    int64_t revision;       /* It rises with each change to the values or the pattern. */
    const char *blind_spot; /* It says why a change might now go unnoticed, or is NULL. */
} matrix_status;

PetscErrorCode watch_begin(Mat mat);
PetscErrorCode watch_status(Mat mat, matrix_status *status);

#endif
