#include "matrix/product.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/value.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <omp.h>
#include <stdlib.h>

product_bounds product_measure(const spb_matrix *a, const spb_matrix *b) {
    int64_t products = 0, fewest = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : products, fewest) if (a->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t longest = 0;
        for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
            int64_t inner = matrix_col(a, at);
            int64_t length = matrix_offset(b, inner + 1) - matrix_offset(b, inner);
            products += length;
            longest = max64(longest, length);
        }
        fewest += longest;
    }
    return (product_bounds){.products = products, .fewest_entries = fewest};
}

/* Counts a row's columns, and lists them in `c`, if any. `last_row_of_col` counts rows from 1. */
static int64_t walk_row(const spb_matrix *a, const spb_matrix *b, int64_t row,
                        int64_t *last_row_of_col, spb_matrix *c) {
    int64_t length = 0;
    for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
        int64_t inner = matrix_col(a, at), end = matrix_offset(b, inner + 1);
        for (int64_t from = matrix_offset(b, inner); from < end; from++) {
            int64_t col = matrix_col(b, from);
            if (last_row_of_col[col] == row + 1)
                continue;
            last_row_of_col[col] = row + 1;
            if (c)
                index_set(c->index, c->col_index, matrix_offset(c, row) + length, col);
            length++;
        }
    }
    if (c)
        csr_sort_columns(c, row);
    return length;
}

/* Stops once it has met more than `most_entries`, and leaves in `entries` how many it has met. */
static spb_status walk_rows(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                            int64_t *entries, int64_t *lengths, spb_matrix *c, spb_error *error) {
    enum { BATCH = 64 };
    int64_t *last_row_of_col;
    _Atomic int64_t total = 0;
    RETURN_IF_FAILED(ALLOC_ZEROED(last_row_of_col, omp_get_max_threads() * b->cols, error));
#pragma omp parallel for schedule(dynamic)
    for (int64_t first = 0; first < a->rows; first += BATCH) {
        int64_t count = 0;
        for (int64_t row = first; row < min64(first + BATCH, a->rows) && total <= most_entries;
             row++) {
            int64_t length =
                walk_row(a, b, row, last_row_of_col + omp_get_thread_num() * b->cols, c);
            count += length;
            if (lengths)
                lengths[row] = length;
        }
        total += count;
    }
    free(last_row_of_col);
    *entries = total;
    return SPB_OK;
}

spb_status product_index(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                         spb_index *index, spb_error *error) {
    product_bounds bounds = product_measure(a, b);
    int64_t entries = bounds.fewest_entries;
    if (index_for(bounds.products) != index_for(entries))
        RETURN_IF_FAILED(
            walk_rows(a, b, min64(most_entries, INT32_MAX), &entries, NULL, NULL, error));
    *index = index_for(entries);
    return SPB_OK;
}

spb_matrix product_shaped(int64_t rows, const spb_matrix *b) {
    return (spb_matrix){.format = SPB_CSR,
                        .place = b->place,
                        .type = type_of_result(b->type),
                        .index = b->index,
                        .rows = rows,
                        .cols = b->cols};
}

spb_status product_make_room(spb_matrix *c, int64_t *lengths, spb_error *error) {
    int64_t entries = lengths_to_offsets(lengths, c->rows);
    if (!c->offsets || entries != c->nnz) {
        matrix_free(c);
        c->nnz = c->stored = entries;
        /* Indices that are too narrow would understate the memory that C needs. */
        spb_status status = matrix_check_index(c, error);
        if (status == SPB_OK)
            status = matrix_alloc(c, error);
        if (status != SPB_OK) {
            error_prefix(error, "C has %s entries", text_count(entries).text);
            return status;
        }
    }
    matrix_set_offsets(c, lengths, c->rows);
    return SPB_OK;
}

spb_status product_pattern(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                           spb_matrix *c, spb_error *error) {
    spb_status status;
    int64_t *lengths = NULL, entries = product_measure(a, b).fewest_entries;
    *c = product_shaped(a->rows, b);
    TRY(ALLOC(lengths, a->rows + 1, error));
    if (entries <= most_entries)
        TRY(walk_rows(a, b, most_entries, &entries, lengths, NULL, error));
    if (entries > most_entries)
        TRY(FAIL(error, SPB_NO_MEMORY, "C has at least %s entries", text_count(entries).text));
    TRY(product_make_room(c, lengths, error));
    TRY(walk_rows(a, b, most_entries, &entries, NULL, c, error));
done:
    free(c->values);
    c->values = NULL;
    free(lengths);
    return status;
}
