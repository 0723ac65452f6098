/* The sizes that SpMV's builders share with the estimates. */
#ifndef KERNELS_CUDA_SPMV_ESTIMATES_H
#define KERNELS_CUDA_SPMV_ESTIMATES_H

#include "kernels/cuda/layout/survey.h"

/* Says whether the matrix has about as many diagonals as its samples, and no slice far more. */
bool diagonals_are_as_sampled(const matrix_survey *survey, int64_t steps, int64_t most_steps);

/* Says whether `fold` and `mirror` store residuals, without which symmetry must be exact. */
bool keeps_mirror_residuals(const matrix_survey *survey);

/* Returns the height of supernodes that gives the fewest bytes, padding included. */
int supernode_height(const matrix_survey *survey);

/* A column within its stripe has 15 bits, and one of their values stands for padding. */
enum { WIDEST_STRIPE = (1 << 15) - 1 };
int64_t count_stripes(const matrix_survey *survey);

/* Says whether `patch` or `trimmed` can afford to try the rows in a sorted order. */
bool patches_may_sort_rows(const matrix_survey *survey);

#endif
