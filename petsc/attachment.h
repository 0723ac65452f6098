/* Data that lives as long as a matrix. Mat's own `spptr` will not do: other subtypes claim it. */
#ifndef PETSC_ATTACHMENT_H
#define PETSC_ATTACHMENT_H

#include <petscmat.h>

/* An attachment's struct begins with this. */
typedef struct attachment {
    void (*release)(struct attachment *self); /* Optional. It frees what the struct points to. */
} attachment;

/* Gives the matrix's attachment of this name, which starts as `size` bytes of zeros. */
PetscErrorCode attachment_find(Mat mat, const char *name, size_t size, void **result);

#endif
