/* What the matrix type needs of SeqAIJ's private struct, whose header PETSc does not install. */
#ifndef PETSC_INTERNALS_H
#define PETSC_INTERNALS_H

#include <petsc/private/matimpl.h>

#include <stdbool.h>

#if PETSC_VERSION_LT(3, 18, 0)
#error "spbench needs PETSc 3.18 or later"
#endif

typedef PetscErrorCode array_hook(Mat, PetscScalar **);

/* PETSc calls these, where they are set, to hand out the values and to take them back. */
typedef struct {
    array_hook *get, *restore;
    void (*for_reading[2])(void);
    array_hook *get_write, *restore_write;
    PetscErrorCode (*get_csr)(Mat, const PetscInt **, const PetscInt **, PetscScalar **,
                              PetscMemType *);
} array_hooks;

typedef struct {
    const PetscInt *offsets, *columns;
    PetscScalar *values;
    bool are_lent; /* The program owns them, and may write to them at any time. */
} aij_arrays;

/* Plain SeqAIJ's functions, as internals_find saw them. */
typedef struct {
    struct _MatOps ops;
    PetscErrorCode (*retrieve_values)(Mat);
    PetscErrorCode (*preallocate)(Mat, PetscInt, const PetscInt *);
} aij_functions;

extern aij_functions aij;

/* Finds the members on a scratch matrix. If one is missing, the next two must not be called. */
PetscErrorCode internals_find(bool *are_known);
aij_arrays internals_arrays(Mat mat);
array_hooks *internals_hooks(Mat mat);

#endif
