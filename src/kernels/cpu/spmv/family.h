/*
 * A submatrix holds consecutive entries of a matrix, in one thread's own copy. A format says in an
 * spmv_method how to build, update and multiply one, and family.c does that on the threads.
 */
#ifndef KERNELS_CPU_SPMV_FAMILY_H
#define KERNELS_CPU_SPMV_FAMILY_H

#include "base/arithmetic.h"
#include "base/value.h"
#include "kernels/cpu/common/portable.h"

/* The loops read whole vectors, so each array is followed by this many zero bytes. */
enum { SUBMATRIX_PADDING = 256 };
enum { BATCH_ROWS = 32 }; /* A prefetch list has an item for each batch of this many rows. */

/* For BSR, rows are block rows and entries are blocks. The first and last row may be cut short. */
typedef struct {
    const spb_matrix *a; /* Under --storage this is the narrow matrix. */
    size_t x_size;       /* A value of x has this many bytes. */
    int64_t first_row, rows, first_entry, entries;
    void *offsets, *columns, *values, *prefetch_list;
    int64_t bytes;     /* This is the size of those four arrays together. */
    uint32_t *origins; /* If the values are reordered, this says which entry each came from. */
    bool is_mirrored;  /* Its entries also add to y at their columns. */
    struct coded_part *coded; /* Only the packed layout has one, and only if it gains. */
} submatrix;

/* A step works on one submatrix. `values` is an array for the whole matrix. */
typedef spb_status submatrix_step(submatrix *sub, void *values, spb_error *error);

/* A loop computes y = alpha A x + beta y for one submatrix, with y starting at its first row. */
typedef void submatrix_loop(const submatrix *sub, const spb_problem *problem);

typedef struct {
    submatrix_step *build;
    /* These copy into the submatrix, and out of it. Without them an update builds it anew. */
    submatrix_step *take_values, *give_values;
    bool prefetches_x; /* The loops read a prefetch list. */
    submatrix_loop *loops[ISA_COUNT][TYPE_COUNT][2];
} spmv_method;

/* A partition is one thread's share of the matrix. */
typedef struct {
    submatrix owned; /* These rows end in this partition, and only its thread writes their y. */
    submatrix carry; /* This is the start of a row that a later partition ends, or is empty. */
    void *carry_y;   /* The carry's product waits here until all threads have ended. */
} partition;

/* Finds the bounds of one of `parts` partitions of a CSR or BSR matrix. It has no arrays yet. */
partition partition_of(const spb_matrix *a, int part, int parts);

/* Returns the entry of the whole matrix at which the submatrix's `row` starts. */
static inline int64_t submatrix_row_start(const submatrix *sub, int64_t row) {
    int64_t start = matrix_offset(sub->a, sub->first_row + row);
    return min64(max64(start, sub->first_entry), sub->first_entry + sub->entries);
}

/* Allocates one of the submatrix's arrays, and clears only its padding. */
spb_status submatrix_alloc(submatrix *sub, void **array, int64_t bytes, spb_error *error);

/* These steps serve the formats that keep the arrays of CSR or BSR. Offsets then start at 0. */
submatrix_step submatrix_copy, submatrix_take_values, submatrix_give_values;

submatrix_step prefetch_list_build;
void submatrix_free(submatrix *sub);

/* There is a kernel for each method and instruction set. Its `parameter` is its cpu_isa. */
const spb_kernel *cpu_kernels(void);

#endif
