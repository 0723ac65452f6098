/*
 * The simple CSR loop runs once for each row, and reads 4 bytes for each column. This kernel reads
 * the chunks that chunks.h describes. Memory bandwidth is the limit, and chunks take 2 bytes or
 * fewer for most columns. Eight short rows also share one loop, and its unpredictable branch.
 * Prior art: Kreutzer et al., SELL-C-sigma, arXiv:1307.6209.
 */
#include "kernels/cpu/spmv/chunks.h"

/* A cursor points at the next unread bytes of a submatrix's two arrays. */
typedef struct {
    const uint8_t *columns;
    const void *values;
} chunk_cursor;

#define LOOP "kernels/cpu/spmv/tuned_loop.h"
#include "kernels/cpu/common/each_isa.h"

const spmv_method cpu_tuned_method = {.build = chunks_build,
                                      .take_values = chunks_take_values,
                                      .give_values = chunks_give_values,
                                      .prefetches_x = true,
                                      .loops = ISA_TABLE(multiply)};
