/* Generates matrices as host COO that is sorted and free of duplicates. */
#ifndef MATRIX_GENERATE_GENERATE_H
#define MATRIX_GENERATE_GENERATE_H

#include "spbench.h"

/* `description` is what follows "gen:", such as "rmat,scale=20,degree=16". */
spb_status generate(const char *description, uint64_t seed, spb_matrix *coo, spb_error *error);

/* Repeats the pattern of `csr` `copies` times down the diagonal, with fresh random values. */
spb_status generate_tiled(const spb_matrix *csr, int64_t copies, uint64_t seed, spb_matrix *coo,
                          spb_error *error);

#endif
