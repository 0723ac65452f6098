#include "matrix/formats/bsr.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/formats/csr.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { BLOCK_ROWS_A_TASK = 256, CURSOR_PADDING = 16 };

static void place_value(const spb_matrix *csr, int64_t entry, int64_t row_in_block,
                        int64_t col_in_block, spb_matrix *bsr, int64_t slot) {
    int64_t within = bsr->column_blocks ? col_in_block * bsr->block + row_in_block
                                        : row_in_block * bsr->block + col_in_block;
    value_move(type_size(csr->type), bsr->values, slot * bsr->block * bsr->block + within,
               csr->values, entry);
}

/* Merges a block row's rows by column, and returns its number of blocks. Fills `bsr`, if any. */
static int64_t merge_block_row(const spb_matrix *csr, int64_t block, int64_t block_row,
                               int64_t *cursors, spb_matrix *bsr) {
    int64_t top = block_row * block, height = min64(block, csr->rows - top);
    for (int64_t i = 0; i < height; i++)
        cursors[i] = matrix_offset(csr, top + i);

    /* The first round takes no entry and only finds the lowest column. */
    int64_t first = bsr ? matrix_offset(bsr, block_row) : 0, slot = first - 1, left = -block;
    for (;;) {
        int64_t lowest = INT64_MAX;
        for (int64_t i = 0; i < height; i++) {
            int64_t at = cursors[i], end = matrix_offset(csr, top + i + 1);
            for (; at < end && matrix_col(csr, at) < left + block; at++)
                if (bsr)
                    place_value(csr, at, i, matrix_col(csr, at) - left, bsr, slot);
            if (at < end)
                lowest = min64(lowest, matrix_col(csr, at));
            cursors[i] = at;
        }
        slot++;
        if (lowest == INT64_MAX)
            return slot - first;
        left = lowest - lowest % block;
        if (bsr)
            index_set(bsr->index, bsr->col_index, slot, lowest / block);
    }
}

/*
 * Merges every block row, giving up once `*blocks` has passed `limit`. Each one's number of blocks
 * goes to `lengths`, if any.
 */
static spb_status merge_block_rows(const spb_matrix *csr, int64_t block, double limit,
                                   int64_t *lengths, spb_matrix *bsr, int64_t *blocks,
                                   spb_error *error) {
    int64_t block_rows = ceil_div(csr->rows, block), stride = block + CURSOR_PADDING, total = 0;
    int64_t *cursors;
    RETURN_IF_FAILED(ALLOC(cursors, stride * omp_get_max_threads(), error));
#pragma omp parallel for schedule(dynamic) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t first = 0; first < block_rows; first += BLOCK_ROWS_A_TASK) {
        int64_t blocks_so_far, task_blocks = 0;
#pragma omp atomic read
        blocks_so_far = total;
        if ((double)blocks_so_far > limit)
            continue;
        for (int64_t at = first; at < min64(first + BLOCK_ROWS_A_TASK, block_rows); at++) {
            int64_t length =
                merge_block_row(csr, block, at, cursors + stride * omp_get_thread_num(), bsr);
            task_blocks += length;
            if (lengths)
                lengths[at] = length;
        }
#pragma omp atomic
        total += task_blocks;
    }
    free(cursors);
    *blocks = total;
    return SPB_OK;
}

spb_status csr_to_bsr(const spb_matrix *csr, format_spec spec, spb_matrix *bsr, spb_error *error) {
    spb_status status;
    int64_t block_rows = ceil_div(csr->rows, spec.block), blocks, *offsets = NULL;
    TRY(ALLOC(offsets, block_rows + 1, error));
    TRY(merge_block_rows(csr, spec.block, INFINITY, offsets, NULL, &blocks, error));
    lengths_to_offsets(offsets, block_rows);

    *bsr = matrix_shaped(csr, spec, blocks * spec.block * spec.block);
    TRY(matrix_alloc(bsr, error));
    matrix_set_offsets(bsr, offsets, block_rows);
    memory_fill(bsr->values, 0, (size_t)bsr->stored * type_size(bsr->type));
    TRY(merge_block_rows(csr, spec.block, INFINITY, NULL, bsr, &blocks, error));
done:
    free(offsets);
    return status;
}

spb_status bsr_stored(const spb_matrix *csr, int64_t block, int64_t *stored, spb_error *error) {
    RETURN_IF_FAILED(merge_block_rows(csr, block, INFINITY, NULL, NULL, stored, error));
    *stored *= block * block;
    return SPB_OK;
}

spb_status bsr_best_block(const spb_matrix *csr, int64_t *block, spb_error *error) {
    double fewest_bytes = INFINITY;
    for (int64_t size = 2; size <= 16; size++) {
        int64_t blocks;
        double block_limit = fewest_bytes / (double)(size * size * type_size(csr->type));
        RETURN_IF_FAILED(merge_block_rows(csr, size, block_limit, NULL, NULL, &blocks, error));
        spb_matrix shape = matrix_shaped(csr, (format_spec){.format = SPB_BSR, .block = size},
                                         blocks * size * size);
        if (matrix_bytes(&shape) < fewest_bytes) {
            fewest_bytes = matrix_bytes(&shape);
            *block = size;
        }
    }
    return SPB_OK;
}
