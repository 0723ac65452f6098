/* An ordinary PETSc program, which knows nothing of spbench. tests/cli/petsc.bats runs it. */
#ifndef TESTS_PETSC_PROBLEM_H
#define TESTS_PETSC_PROBLEM_H

#include <petscksp.h>

#include <stdbool.h>

/* The matrices are those of diffusion on a square grid with -side points on a side. */
extern PetscInt side;

/* With -idle_rank, that rank owns no rows. */
PetscErrorCode create_empty(Mat *a);

/* Sets and assembles the values for a seed. Rows are also coupled `reach` apart, if that is not 0.
 */
PetscErrorCode fill(Mat a, int seed, PetscInt reach);
PetscErrorCode create_filled(int seed, Mat *a);

/* Names the step in -info, and compares -rounds of each kind of product with what MatGetRow gives.
 */
PetscErrorCode step(const char *name, Mat a);

/* Does the same, and prints the iterations and a sum over the solution for each solver. */
PetscErrorCode step_with_solves(const char *name, Mat a);

#endif
