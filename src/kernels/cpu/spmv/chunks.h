/*
 * The tuned layout: SELL-C-sigma with C = CHUNK_LANES and sigma = WINDOW_ROWS, without its padding
 * and with compressed columns. A submatrix's `values` are in the order of their use. Its `columns`
 * are a stream of bytes that holds, for each window of rows,
 *
 *   chunks, until every row has its sum:  chunk_header, then for each step: count, columns
 *   for each row, a byte: the place of its sum among the window's
 *
 * A step multiplies the next `count` values, one in each lane.
 */
#ifndef KERNELS_CPU_SPMV_CHUNKS_H
#define KERNELS_CPU_SPMV_CHUNKS_H

#include "kernels/cpu/spmv/threads/submatrix.h"

enum { WINDOW_ROWS = 256, CHUNK_LANES = 8 };

typedef enum {
    COLUMNS_NEAR, /* for each lane, 16 bits counted from the chunk's base */
    COLUMNS_FAR,  /* for each lane, a whole index */
    COLUMNS_RUN   /* one whole index, from which the lanes count up */
} column_coding;

typedef struct __attribute__((packed)) {
    uint32_t steps;
    uint8_t coding;
    bool one_row; /* the lanes lie along one row, instead of having a row each */
} chunk_header;   /* with COLUMNS_NEAR, the base follows as a whole index */

spb_status chunks_build(submatrix *sub, spb_error *error);

/* Goes through the building again, and notes each value's entry instead of copying it. */
spb_status chunks_find_origins(submatrix *sub, spb_error *error);

#endif
