#include "matrix/diagnosis/diagnosis.h"

#include "base/error.h"
#include "matrix/formats/bsr.h"

#include <string.h>

enum { TALLEST_RUN = 16 };

static bool repeats_row_above(const spb_matrix *csr, int64_t row) {
    int64_t above = matrix_offset(csr, row - 1), start = matrix_offset(csr, row);
    size_t size = index_size(csr->index);
    const char *cols = csr->col_index;
    return matrix_offset(csr, row + 1) - start == start - above &&
           memcmp(cols + above * size, cols + start * size, (start - above) * size) == 0;
}

/* Returns the height of the runs with the most entries, or 1 if single rows hold half of them. */
static int64_t usual_run_height(const spb_matrix *csr, double *run_share) {
    int64_t entries[TALLEST_RUN + 1] = {0}, usual_height = 2;
    for (int64_t top = 0, end = 1; top < csr->rows; top = end++) {
        while (end < csr->rows && end - top < TALLEST_RUN && repeats_row_above(csr, end))
            end++;
        entries[end - top] += matrix_offset(csr, end) - matrix_offset(csr, top);
    }
    for (int64_t height = 3; height <= TALLEST_RUN; height++)
        if (entries[height] > entries[usual_height])
            usual_height = height;
    *run_share = (double)(csr->nnz - entries[1]) / (double)csr->nnz;
    return entries[1] >= csr->nnz - entries[1] ? 1 : usual_height;
}

static spb_status measure_fill(const spb_matrix *csr, int64_t size, block_structure *blocks,
                               spb_error *error) {
    int64_t stored = csr->nnz;
    if (size > 1)
        RETURN_IF_FAILED(bsr_stored(csr, size, &stored, error));
    double fill = size > 1 ? (double)stored / (double)csr->nnz : 1;
    blocks->size = size;
    blocks->are_aligned = size > 1 && fill <= MOST_ALIGNED_FILL;
    blocks->fill = fill;
    return SPB_OK;
}

spb_status blocks_find(const spb_matrix *csr, block_structure *blocks, spb_error *error) {
    int64_t best_size = 1;
    if (csr->nnz > 0)
        RETURN_IF_FAILED(bsr_best_block(csr, &best_size, error));
    RETURN_IF_FAILED(measure_fill(csr, best_size, blocks, error));
    return blocks->are_aligned
               ? SPB_OK
               : measure_fill(csr, usual_run_height(csr, &blocks->run_share), blocks, error);
}
