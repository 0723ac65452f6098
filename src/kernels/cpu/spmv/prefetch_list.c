/*
 * A prefetch list names the cache lines of x that later rows will miss. No hardware prefetcher
 * foresees them, and a core that waits for one stops streaming the matrix. For each batch of rows
 * the list holds a count, then that many line numbers. prefetch_batch reads it.
 */
#include "base/error.h"
#include "kernels/cpu/common/loads.h"
#include "kernels/cpu/spmv/family.h"

enum {
    LOOKAHEAD_ROWS = 384,   /* The tuned layout moves no row this far forward. */
    CACHED_LINES = 1 << 13, /* The simulated direct-mapped cache holds this many lines of x. */
    MAX_LINES = 128         /* With more misses in a batch, the loads themselves overlap. */
};

/* Without the skew, lines a power of two apart, as in a grid, would keep evicting each other. */
static uint32_t *slot_of(uint32_t *cache, uint32_t line) {
    enum { SKEW = 5063 };
    return &cache[(line + line / CACHED_LINES * SKEW) % CACHED_LINES];
}

/* Writes the lines that the batch at row `top` misses. Returns their count, or 0 for too many. */
static uint32_t find_misses(const submatrix *sub, int64_t top, uint32_t *cache, uint32_t *lines) {
    int64_t first = submatrix_row_start(sub, min64(top, sub->rows));
    int64_t end = submatrix_row_start(sub, min64(top + BATCH_ROWS, sub->rows));
    uint32_t count = 0;
    for (int64_t at = first; at < end; at++) {
        uint32_t line = (uint32_t)(matrix_col(sub->a, at) * sub->x_size / LINE_BYTES);
        uint32_t *slot = slot_of(cache, line);
        if (*slot != line && count++ < MAX_LINES)
            lines[count - 1] = line;
        *slot = line;
    }
    return count <= MAX_LINES ? count : 0;
}

/* Returns the list's size in bytes, and writes the list if its array is allocated. */
static int64_t put_list(submatrix *sub) {
    int64_t length = 0;
    uint32_t cache[CACHED_LINES];
    memset(cache, 0xff, sizeof cache);
    for (int64_t top = 0; top < sub->rows; top += BATCH_ROWS) {
        uint32_t batch[1 + MAX_LINES];
        batch[0] = find_misses(sub, top + LOOKAHEAD_ROWS, cache, batch + 1);
        if (sub->prefetch_list)
            memcpy((uint32_t *)sub->prefetch_list + length, batch, (1 + batch[0]) * sizeof *batch);
        length += 1 + batch[0];
    }
    return length * (int64_t)sizeof(uint32_t);
}

spb_status prefetch_list_build(submatrix *sub, void *values, spb_error *error) {
    (void)values;
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->prefetch_list, put_list(sub), error));
    put_list(sub);
    return SPB_OK;
}
