/* Decides for each product whether AIJ or a layout computes it, and builds the layouts. */
#ifndef PETSC_POLICY_H
#define PETSC_POLICY_H

#include "layout.h"

typedef struct policy policy;

/* All ranks call this together, once. */
PetscErrorCode policy_initialise(void);
PetscErrorCode policy_find(Mat mat, bool transposes, policy **result);

/* Gives a plan that has the matrix's present values, or NULL to leave this product to AIJ. */
PetscErrorCode policy_choose(policy *self, Mat mat, spb_spmv_plan **plan);

/* Takes the time of the product that was chosen last. */
PetscErrorCode policy_record(policy *self, Mat mat, bool used_plan, double seconds);

#endif
