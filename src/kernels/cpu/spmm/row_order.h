/* A row order says when each row of A is multiplied, and which rows of x to prefetch meanwhile. */
#ifndef KERNELS_CPU_SPMM_ROW_ORDER_H
#define KERNELS_CPU_SPMM_ROW_ORDER_H

#include "spbench.h"

/* For BSR, rows are block rows and entries are blocks. Indices have 32 bits. */
typedef struct {
    int32_t row, first_entry, end_entry;
    int32_t first_miss; /* The visit's misses end where the next visit's start. */
} row_visit;

enum { LOOKAHEAD_VISITS = 48 }; /* A visit prefetches for the one that is this much later. */

typedef struct {
    row_visit *visits; /* After the last row come LOOKAHEAD_VISITS + 1 visits without entries. */
    int32_t *misses;   /* These rows of x are not yet in the cache when a visit needs them. */
    /* If the rows are in clusters, their entries are copied here in the order of the visits. */
    int32_t *columns;
    char *values;
    int parts;
    int64_t *part_starts; /* Each thread's first visit is here, and then the number of rows. */
    int64_t bytes;
} row_order;

/* `x_bytes` is the size of what one entry multiplies: a row of x, or in BSR a block's rows. */
spb_status row_order_build(const spb_matrix *matrix, int64_t x_bytes, int parts, row_order *order,
                           spb_error *error);

/* Copies a matrix with the same pattern again, if the order has a copy. */
void row_order_take_values(const spb_matrix *a, const row_order *order);

void row_order_free(row_order *order);

#endif
