/* Each thread takes a range of columns out of every row, so no two write to the same place. */
#include "matrix/formats/csc.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <omp.h>
#include <stdlib.h>

/* Advances `next` for each entry in the range. With `csc`, it also puts the entry there. */
static void scatter_columns(const spb_matrix *csr, int64_t first_col, int64_t end_col,
                            int64_t *next, spb_matrix *csc) {
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t start = matrix_offset(csr, row), end = matrix_offset(csr, row + 1);
        if (start == end || matrix_col(csr, end - 1) < first_col ||
            matrix_col(csr, start) >= end_col)
            continue;
        for (int64_t at = index_search(csr->index, csr->col_index, start, end, first_col);
             at < end && matrix_col(csr, at) < end_col; at++) {
            int64_t to = next[matrix_col(csr, at)]++;
            if (csc) {
                index_set(csc->index, csc->row_index, to, row);
                value_move(type_size(csr->type), csc->values, to, csr->values, at);
            }
        }
    }
}

static int64_t balanced_column(const spb_matrix *csc, int part, int parts) {
    return index_search(csc->index, csc->offsets, 0, csc->cols, part_start(csc->nnz, part, parts));
}

spb_status csr_to_csc(const spb_matrix *csr, spb_matrix *csc, spb_error *error) {
    spb_status status;
    int64_t *next = NULL;
    int parts = csr->nnz > PARALLEL_ENTRIES ? omp_get_max_threads() : 1;
    *csc = matrix_shaped(csr, (format_spec){.format = SPB_CSC}, csr->nnz);
    TRY(ALLOC_ZEROED(next, csr->cols + 1, error));
    TRY(matrix_alloc(csc, error));
#pragma omp parallel for num_threads(parts)
    for (int i = 0; i < parts; i++)
        scatter_columns(csr, part_start(csr->cols, i, parts), part_start(csr->cols, i + 1, parts),
                        next, NULL);
    lengths_to_offsets(next, csr->cols);
    matrix_set_offsets(csc, next, csr->cols);
#pragma omp parallel for num_threads(parts)
    for (int i = 0; i < parts; i++)
        scatter_columns(csr, balanced_column(csc, i, parts), balanced_column(csc, i + 1, parts),
                        next, csc);
done:
    free(next);
    return status;
}

spb_matrix csc_as_transpose(const spb_matrix *csc) {
    spb_matrix csr = *csc;
    csr.format = SPB_CSR;
    csr.rows = csc->cols;
    csr.cols = csc->rows;
    csr.col_index = csc->row_index;
    csr.row_index = NULL;
    return csr;
}

spb_status csr_transpose(const spb_matrix *csr, spb_matrix *transpose, spb_error *error) {
    spb_matrix csc;
    spb_status status = csr_to_csc(csr, &csc, error);
    *transpose = csc_as_transpose(&csc);
    return status;
}
