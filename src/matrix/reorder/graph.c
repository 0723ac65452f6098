/* Finds the undirected graph of a square matrix, which is the pattern of A + A^T. */
#include "matrix/reorder/reorder.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "matrix/formats/csc.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <stdlib.h>

/*
 * The hashes of a(i,j) and a(j,i) cancel, so one pass in order replaces a search that would miss
 * the cache. A false yes has a chance of 2^-64, and would only give a worse order.
 */
bool pattern_seems_symmetric(const spb_matrix *csr) {
    uint64_t balance = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : balance) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
            int64_t col = matrix_col(csr, at);
            uint64_t edge = (uint64_t)min64(row, col) * (uint64_t)csr->rows + max64(row, col);
            balance += random_bits(0, edge) * (uint64_t)((col > row) - (col < row));
        }
    return balance == 0;
}

/* Counts the columns that a row has in either matrix, and lists them in `merged`, if any. */
static int64_t merge_row(const spb_matrix *one, const spb_matrix *other, int64_t row,
                         spb_matrix *merged) {
    int64_t at = matrix_offset(one, row), end = matrix_offset(one, row + 1), count = 0;
    int64_t other_at = matrix_offset(other, row), other_end = matrix_offset(other, row + 1);
    for (; at < end || other_at < other_end; count++) {
        int64_t col = at < end ? matrix_col(one, at) : INT64_MAX;
        int64_t other_col = other_at < other_end ? matrix_col(other, other_at) : INT64_MAX;
        if (merged)
            index_set(merged->index, merged->col_index, matrix_offset(merged, row) + count,
                      min64(col, other_col));
        at += col <= other_col;
        other_at += other_col <= col;
    }
    return count;
}

static spb_status alloc_pattern(int64_t rows, int64_t nnz, spb_matrix *pattern, spb_error *error) {
    *pattern = matrix_of_size(SPB_CSR, SPB_F64, rows, rows, nnz);
    pattern->offsets = memory_alloc(rows + 1, index_size(pattern->index), error);
    pattern->col_index = memory_alloc(nnz, index_size(pattern->index), error);
    return pattern->offsets && pattern->col_index ? SPB_OK : SPB_NO_MEMORY;
}

spb_status pattern_add_transpose(const spb_matrix *csr, spb_matrix *sum, spb_error *error) {
    spb_status status;
    spb_matrix transpose = {0};
    int64_t *offsets = NULL;
    TRY(csr_transpose(csr, &transpose, error));
    TRY(ALLOC(offsets, csr->rows + 1, error));
#pragma omp parallel for schedule(dynamic, 4096) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++)
        offsets[row] = merge_row(csr, &transpose, row, NULL);
    TRY(alloc_pattern(csr->rows, lengths_to_offsets(offsets, csr->rows), sum, error));
    matrix_set_offsets(sum, offsets, csr->rows);
#pragma omp parallel for schedule(dynamic, 4096) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++)
        merge_row(csr, &transpose, row, sum);
done:
    free(offsets);
    matrix_free(&transpose);
    return status;
}
