#include "matrix/reorder/permutation.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <stdlib.h>

enum { SHORT_ROW = 48, ROWS_AHEAD = 8 };

void permutation_free(permutation *order) {
    free(order->old_of_new);
    free(order->new_of_old);
    *order = (permutation){0};
}

static spb_status permute_offsets(const spb_matrix *csr, const permutation *order,
                                  spb_matrix *permuted, spb_error *error) {
    int64_t *lengths;
    RETURN_IF_FAILED(ALLOC(lengths, csr->rows + 1, error));
#pragma omp parallel for if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++)
        lengths[order->new_of_old[row]] = matrix_offset(csr, row + 1) - matrix_offset(csr, row);
    lengths_to_offsets(lengths, csr->rows);
    matrix_set_offsets(permuted, lengths, csr->rows);
    free(lengths);
    return SPB_OK;
}

/* An entry's place in its row is the number of columns below its own. Counting has no branches. */
static void renumber_short_row(const spb_matrix *csr, int64_t from, int length,
                               const int64_t *new_of_old, spb_matrix *permuted, int64_t to) {
    int64_t cols[SHORT_ROW];
    for (int i = 0; i < length; i++)
        cols[i] = new_of_old[matrix_col(csr, from + i)];
    for (int i = 0; i < length; i++) {
        int64_t place = to;
        for (int j = 0; j < length; j++)
            place += cols[j] < cols[i];
        index_set(csr->index, permuted->col_index, place, cols[i]);
        value_move(type_size(csr->type), permuted->values, place, csr->values, from + i);
    }
}

/* Sorts the columns alone. Each value then finds its place by a search. */
static void renumber_long_row(const spb_matrix *csr, int64_t from, const int64_t *new_of_old,
                              spb_matrix *permuted, int64_t row) {
    int64_t to = matrix_offset(permuted, row), end = matrix_offset(permuted, row + 1);
    for (int64_t i = 0; i < end - to; i++)
        index_set(csr->index, permuted->col_index, to + i, new_of_old[matrix_col(csr, from + i)]);
    csr_sort_columns(permuted, row);
    for (int64_t at = from; at < from + end - to; at++)
        value_move(
            type_size(csr->type), permuted->values,
            index_search(csr->index, permuted->col_index, to, end, new_of_old[matrix_col(csr, at)]),
            csr->values, at);
}

static void move_row(const spb_matrix *csr, const permutation *order, permuted_sides sides,
                     spb_matrix *permuted, int64_t row) {
    int64_t from = matrix_offset(csr, order->old_of_new[row]), to = matrix_offset(permuted, row);
    int64_t length = matrix_offset(permuted, row + 1) - to;
    if (sides == PERMUTE_ROWS)
        for (int64_t i = 0; i < length; i++) {
            index_set(csr->index, permuted->col_index, to + i, matrix_col(csr, from + i));
            value_move(type_size(csr->type), permuted->values, to + i, csr->values, from + i);
        }
    else if (length <= SHORT_ROW)
        renumber_short_row(csr, from, (int)length, order->new_of_old, permuted, to);
    else
        renumber_long_row(csr, from, order->new_of_old, permuted, row);
}

static int64_t old_row_ahead(const permutation *order, int64_t row, int64_t stages) {
    return order->old_of_new[min64(row + stages * ROWS_AHEAD, order->size - 1)];
}

/* A row's offset leads to its entries, and those to their new columns. Each would miss the cache.
 * GCC drops the call of a function that only prefetches, unless it is inlined. */
static inline __attribute__((always_inline)) void prefetch_for_later_rows(const spb_matrix *csr,
                                                                          const permutation *order,
                                                                          permuted_sides sides,
                                                                          int64_t row) {
    size_t size = index_size(csr->index);
    __builtin_prefetch((char *)csr->offsets + old_row_ahead(order, row, 3) * size);
    for (int side = 0; side < 2; side++) {
        int64_t at = matrix_offset(csr, old_row_ahead(order, row, 2) + side);
        __builtin_prefetch((char *)csr->col_index + at * size);
        __builtin_prefetch((char *)csr->values + at * type_size(csr->type));
    }
    int64_t later_row = old_row_ahead(order, row, 1), start = matrix_offset(csr, later_row);
    int64_t end = min64(matrix_offset(csr, later_row + 1), start + SHORT_ROW);
    for (int64_t at = start; sides == PERMUTE_ROWS_AND_COLUMNS && at < end; at++)
        __builtin_prefetch(&order->new_of_old[matrix_col(csr, at)]);
}

spb_status csr_permute(const spb_matrix *csr, const permutation *order, permuted_sides sides,
                       spb_matrix *permuted, spb_error *error) {
    *permuted = matrix_shaped(csr, (format_spec){.format = SPB_CSR}, csr->nnz);
    RETURN_IF_FAILED(matrix_alloc(permuted, error));
    RETURN_IF_FAILED(permute_offsets(csr, order, permuted, error));
#pragma omp parallel for schedule(dynamic, 1024) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++) {
        prefetch_for_later_rows(csr, order, sides, row);
        move_row(csr, order, sides, permuted, row);
    }
    return SPB_OK;
}

spb_status dense_permute(dense_shape shape, const permutation *order, void **values,
                         spb_error *error) {
    size_t size = type_size(shape.type);
    void *permuted = memory_alloc(shape.rows * shape.cols, size, error);
    if (!permuted)
        return SPB_NO_MEMORY;
#pragma omp parallel for if (shape.rows > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < shape.rows; row++)
        for (int64_t col = 0; col < shape.cols; col++)
            value_move(size, permuted, dense_at(&shape, row, col), *values,
                       dense_at(&shape, order->old_of_new[row], col));
    free(*values);
    *values = permuted;
    return SPB_OK;
}
