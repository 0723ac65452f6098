/*
 * The simple CSR loop runs once for each row, and reads 4 bytes for each column. This kernel reads
 * the chunks that chunks.h describes. Memory bandwidth is the limit, and chunks take 2 bytes or
 * fewer for most columns. Eight short rows also share one loop, and its unpredictable branch.
 * The same loop decodes the values of the packed layout, which packed.h describes.
 * Prior art: Kreutzer et al., SELL-C-sigma, arXiv:1307.6209.
 */
#include "kernels/cpu/spmv/packed.h"

/* A cursor points at the next unread bytes of a stream's arrays. */
typedef struct {
    const uint8_t *columns;
    const char *values;
    const uint32_t *prefetch_list;
    value_decoder decoder; /* Its `residuals` move on too. */
} chunk_cursor;

static chunk_cursor cursor_at_start(const submatrix *stream, value_decoder decoder) {
    return (chunk_cursor){stream->columns, stream->values, stream->prefetch_list, decoder};
}

/* The rarer decodings share one copy of the loop, in which their tests are always predicted. */
#define DECODE_ANY DECODE_NARROW

#define LOOP "kernels/cpu/spmv/tuned_loop.h"
#include "kernels/cpu/common/each_isa.h"

const spmv_method cpu_tuned_method = {.build = chunks_build,
                                      .take_values = chunks_take_values,
                                      .give_values = chunks_give_values,
                                      .prefetches_x = true,
                                      .loops = ISA_TABLE(multiply)};

const spmv_method cpu_packed_method = {.build = packed_build, .loops = ISA_TABLE(multiply)};
