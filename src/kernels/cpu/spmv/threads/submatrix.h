/* Consecutive entries of a matrix, in one thread's own copy. */
#ifndef KERNELS_CPU_SPMV_THREADS_SUBMATRIX_H
#define KERNELS_CPU_SPMV_THREADS_SUBMATRIX_H

#include "base/arithmetic.h"
#include "matrix/matrix.h"

/* The loops read whole vectors, so each array is followed by this many zero bytes. */
enum { SUBMATRIX_PADDING = 256 };

/* For BSR, rows are block rows and entries are blocks. */
typedef struct {
    const spb_matrix *a;
    int64_t first_row, rows;
    int64_t first_entry, entries; /* the first and the last row may be cut short */
    void *offsets, *columns, *values, *prefetch_list;
    int64_t bytes; /* of those arrays */
    /* From the first update on, for each value its entry, counted from `first_entry`. NULL while
     * the values are in the matrix's order. */
    uint32_t *origins;
} submatrix;

/* y = alpha A x + beta y for one submatrix, where y starts at the submatrix's first row. */
typedef void (*submatrix_loop)(const submatrix *sub, const spb_problem *problem);

static inline int64_t block_side(const spb_matrix *a) {
    return a->format == SPB_BSR ? a->block : 1;
}

/* The entry of the whole matrix at which the submatrix's `row` starts. */
static inline int64_t submatrix_row_start(const submatrix *sub, int64_t row) {
    int64_t start = matrix_offset(sub->a, sub->first_row + row);
    return min64(max64(start, sub->first_entry), sub->first_entry + sub->entries);
}

/* One of the submatrix's arrays, uninitialised but for its padding. */
spb_status submatrix_alloc(submatrix *sub, void **array, int64_t bytes, spb_error *error);

/* Copies the submatrix's range of the CSR or BSR arrays, with offsets from 0. */
spb_status submatrix_copy(submatrix *sub, spb_error *error);

/* These two copy between the submatrix's values and an array for the whole matrix. */
void submatrix_take_values(const submatrix *sub, const void *values);
void submatrix_give_values(const submatrix *sub, void *values);

void submatrix_free(submatrix *sub);

#endif
