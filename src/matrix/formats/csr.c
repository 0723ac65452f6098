#include "matrix/formats/csr.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <stdlib.h>

spb_status csr_become_coo(spb_matrix *matrix, spb_error *error) {
    matrix->row_index = memory_alloc(matrix->nnz, index_size(matrix->index), error);
    if (!matrix->row_index)
        return SPB_NO_MEMORY;
#pragma omp parallel for schedule(dynamic, 1024) if (matrix->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix_offset(matrix, row), end = matrix_offset(matrix, row + 1);
             at < end; at++)
            index_set(matrix->index, matrix->row_index, at, row);
    free(matrix->offsets);
    matrix->offsets = NULL;
    matrix->format = SPB_COO;
    return SPB_OK;
}

spb_status csr_to_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error) {
    RETURN_IF_FAILED(matrix_cast(csr, csr->type, csr->index, coo, error));
    return csr_become_coo(coo, error);
}

spb_status csr_to_wide_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error) {
    spb_type type = type_is_complex(csr->type) ? SPB_C128 : SPB_F64;
    RETURN_IF_FAILED(matrix_cast(csr, type, index_for(csr_largest_index(csr)), coo, error));
    return csr_become_coo(coo, error);
}

int64_t csr_largest_index(const spb_matrix *csr) {
    return max64(csr->nnz, max64(csr->rows, csr->cols));
}

int64_t lengths_to_offsets(int64_t *array, int64_t count) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t length = array[i];
        array[i] = total;
        total += length;
    }
    array[count] = total;
    return total;
}

void matrix_set_offsets(spb_matrix *matrix, const int64_t *offsets, int64_t count) {
#pragma omp parallel for if (count > PARALLEL_ENTRIES)
    for (int64_t i = 0; i <= count; i++)
        index_set(matrix->index, matrix->offsets, i, offsets[i]);
}

static int compare_indices(const void *left, const void *right, void *index) {
    int64_t a = index_get(*(spb_index *)index, left, 0);
    int64_t b = index_get(*(spb_index *)index, right, 0);
    return (a > b) - (a < b);
}

void indices_sort(spb_index index, void *indices, int64_t count) {
    qsort_r(indices, count, index_size(index), compare_indices, &index);
}

void csr_sort_columns(spb_matrix *csr, int64_t row) {
    int64_t start = matrix_offset(csr, row);
    indices_sort(csr->index, (char *)csr->col_index + start * index_size(csr->index),
                 matrix_offset(csr, row + 1) - start);
}
