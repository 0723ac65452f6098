/* Declares the two sorts behind coo_to_csr, and the parts of the bucket sort. */
#ifndef MATRIX_ASSEMBLE_SORTING_H
#define MATRIX_ASSEMBLE_SORTING_H

#include "spbench.h"

/*
 * Fills an allocated `csr` by moving each entry straight to its row, which is enough for entries
 * that come column by column, as in most files. Returns false, with `csr` undefined, if that did
 * not look worth trying or left some row out of order.
 */
bool row_scatter(const spb_matrix *coo, spb_matrix *csr);

/* Fills an allocated `csr` from one or more entries in any order, and merges duplicates. */
spb_status bucket_sort(const spb_matrix *coo, spb_matrix *csr, spb_error *error);

/* A key has the row in its high half and the column in its low, so keys compare as CSR sorts. */
typedef unsigned __int128 entry_key;

typedef struct {
    entry_key key;
    spb_scalar value;
} keyed_entry;

static inline entry_key key_of(int64_t row, int64_t col) {
    return (entry_key)(uint64_t)row << 64 | (uint64_t)col;
}

static inline int64_t key_row(entry_key key) {
    return (int64_t)(key >> 64);
}

static inline int64_t key_col(entry_key key) {
    return (int64_t)(uint64_t)key;
}

/* Sorts stably, with a `spare` array as long as `entries`. Returns the one with the result. */
keyed_entry *entry_sort(keyed_entry *entries, keyed_entry *spare, int64_t count);

typedef struct {
    int64_t count;
    int64_t *starts; /* There are `count` + 1 starts. */
    spb_index row_width;
    void *rows; /* These are the entries' rows, in their new order. */
} buckets;

/*
 * Fills the columns and values of `csr` bucket by bucket. A bucket keeps the order of `coo`, and
 * duplicates share a bucket. `coo` must have entries. The caller frees the arrays of `partition`.
 */
spb_status buckets_distribute(const spb_matrix *coo, spb_matrix *csr, buckets *partition,
                              spb_error *error);

#endif
