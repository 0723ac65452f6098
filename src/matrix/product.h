/* Finds the size and the pattern of C = A B, for host CSR matrices. */
#ifndef MATRIX_PRODUCT_H
#define MATRIX_PRODUCT_H

#include "spbench.h"

/* One pass over A gives these bounds. */
typedef struct {
    int64_t products;
    int64_t fewest_entries; /* C has at least so many entries. */
} product_bounds;

product_bounds product_measure(const spb_matrix *a, const spb_matrix *b);

/* Finds the narrower width that holds C's offsets, or at least its first `most_entries`. */
spb_status product_index(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                         spb_index *index, spb_error *error);

/* Returns C with its size and types, and no entries or arrays yet. */
spb_matrix product_shaped(int64_t rows, const spb_matrix *b);

/*
 * Gives a shaped C the offsets for these row lengths, which become offsets too, and room for the
 * entries. Arrays that already have the size are kept.
 */
spb_status product_make_room(spb_matrix *c, int64_t *lengths, spb_error *error);

/* Builds C with sorted columns and no values. It fails as soon as C exceeds `most_entries`. */
spb_status product_pattern(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                           spb_matrix *c, spb_error *error);

#endif
