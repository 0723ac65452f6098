/* Restores the triangle that a symmetric, skew-symmetric or hermitian file leaves out. */
#ifndef IO_SYMMETRY_H
#define IO_SYMMETRY_H

#include "matrix/symmetry.h"
#include "spbench.h"

/* Fails if the symmetry forbids this value on the diagonal. */
spb_status symmetry_check_diagonal(symmetry_kind symmetry, spb_scalar value, spb_error *error);

/* Sets `*position` to the first entry whose mirror image comes before it, or to -1. */
spb_status symmetry_find_mirrored(const spb_matrix *coo, int64_t *position, spb_error *error);

/* Appends the mirror image of every entry off the diagonal. */
spb_status symmetry_expand(spb_matrix *coo, symmetry_kind symmetry, spb_error *error);

#endif
