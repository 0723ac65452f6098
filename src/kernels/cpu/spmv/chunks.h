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

#include "kernels/cpu/spmv/family.h"

enum { WINDOW_ROWS = 256, CHUNK_LANES = 8 };

typedef enum {
    COLUMNS_NEAR, /* Each lane has 16 bits, counted from the chunk's base. */
    COLUMNS_FAR,  /* Each lane has a whole index. */
    COLUMNS_RUN   /* The lanes count up from one whole index. */
} column_coding;

typedef struct __attribute__((packed)) {
    uint32_t steps;
    uint8_t coding;
    bool one_row; /* The lanes lie along one row, instead of having a row each. */
} chunk_header;   /* With COLUMNS_NEAR, the base follows as a whole index. */

submatrix_step chunks_build, chunks_take_values, chunks_give_values;

#endif
