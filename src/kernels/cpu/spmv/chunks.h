/*
 * The tuned layout: SELL-C-sigma with C = CHUNK_LANES and sigma = WINDOW_ROWS, without its padding
 * and with compressed columns. A submatrix's `values` are in the order of their use. Its `columns`
 * are a stream of bytes that holds, for each window of rows,
 *
 *   16 bits: the number of sums that the chunks give. Empty rows may share the place after them
 *   for each row, a byte: the place of its sum among the window's
 *   chunks, until there are that many sums:  chunk_header, then for each step: count, columns
 *
 * A step multiplies the next `count` values, one in each lane.
 */
#ifndef KERNELS_CPU_SPMV_CHUNKS_H
#define KERNELS_CPU_SPMV_CHUNKS_H

#include "kernels/cpu/spmv/family.h"

enum { WINDOW_ROWS = 256, CHUNK_LANES = 8 };

typedef enum {
    COLUMNS_NEAR,    /* Each lane has 16 bits, counted from the chunk's base. */
    COLUMNS_FAR,     /* Each lane has a whole index. */
    COLUMNS_RUN,     /* The lanes count up from one whole index. */
    COLUMNS_SHUFFLED /* Each lane adds its own shift, of less than 16, to one whole index. */
} column_coding;

typedef struct __attribute__((packed)) {
    uint32_t steps;
    uint8_t coding;
    bool one_row; /* The lanes lie along one row, instead of having a row each. */
} chunk_header;

/* After a header, COLUMNS_NEAR has its base as a whole index, and COLUMNS_SHUFFLED its shifts. */
static inline size_t preamble_bytes(column_coding coding, size_t index_bytes) {
    return coding == COLUMNS_NEAR ? index_bytes : coding == COLUMNS_SHUFFLED ? CHUNK_LANES : 0;
}

/* A step has its count, and then its columns. */
static inline size_t step_bytes(column_coding coding, size_t index_bytes) {
    return 1 + (coding == COLUMNS_NEAR  ? CHUNK_LANES * sizeof(uint16_t)
                : coding == COLUMNS_FAR ? CHUNK_LANES * index_bytes
                                        : index_bytes);
}

submatrix_step chunks_build, chunks_take_values, chunks_give_values;

/* Returns the number of steps, and writes each one's count unless `counts` is NULL. */
int64_t chunks_list_steps(const submatrix *sub, uint32_t *counts);

#endif
