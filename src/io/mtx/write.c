/* Threads turn pieces of the entries into text, and write them in turn. */
#include "io/mtx/write.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/value.h"
#include "io/text/number.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIECE_ENTRIES = 8192, PIECE_BYTES = PIECE_ENTRIES * 4 * (LONGEST_NUMBER + 1) };

typedef struct {
    const spb_matrix *csr; /* NULL for an array */
    spb_type type;
    const void *values;
    bool are_indices; /* the values are int64_t, counted from 0, whatever `type` says */
    int64_t count;
} listing;

static char *put_value(char *to, const listing *entries, int64_t at) {
    if (entries->are_indices)
        return number_put_integer(to, ((const int64_t *)entries->values)[at] + 1);
    spb_scalar value = value_get(entries->type, entries->values, at);
    to = number_put_real(to, value.re);
    if (type_is_complex(entries->type)) {
        *to++ = ' ';
        to = number_put_real(to, value.im);
    }
    return to;
}

static char *put_index(char *to, int64_t index) {
    to = number_put_integer(to, index + 1);
    *to++ = ' ';
    return to;
}

static int64_t row_of_entry(const spb_matrix *csr, int64_t at) {
    int64_t low = 0, high = csr->rows;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(matrix_offset(csr, middle) <= at ? &low : &high) = middle;
    }
    return low;
}

static char *put_piece(char *to, const listing *entries, int64_t start) {
    const spb_matrix *csr = entries->csr;
    int64_t row = csr ? row_of_entry(csr, start) : 0;
    for (int64_t at = start; at < min64(start + PIECE_ENTRIES, entries->count); at++) {
        if (csr) {
            while (matrix_offset(csr, row + 1) <= at)
                row++;
            to = put_index(put_index(to, row), matrix_col(csr, at));
        }
        to = put_value(to, entries, at);
        *to++ = '\n';
    }
    return to;
}

static spb_status write_entries(output *to, const listing *entries, spb_error *error) {
    int64_t pieces = ceil_div(entries->count, PIECE_ENTRIES);
    int threads = (int)max64(min64(omp_get_max_threads(), pieces), 1);
    char *texts;
    RETURN_IF_FAILED(ALLOC(texts, (int64_t)threads * PIECE_BYTES, error));
    _Atomic spb_status status = SPB_OK;
#pragma omp parallel for ordered schedule(static, 1) num_threads(threads)
    for (int64_t piece = 0; piece < pieces; piece++) {
        char *text = texts + (int64_t)omp_get_thread_num() * PIECE_BYTES;
        char *end = status == SPB_OK ? put_piece(text, entries, piece * PIECE_ENTRIES) : text;
#pragma omp ordered
        if (status == SPB_OK)
            status = output_write(to, text, (size_t)(end - text), error);
    }
    free(texts);
    return status;
}

static spb_status write_listing(output *to, int64_t rows, int64_t cols, const listing *entries,
                                spb_error *error) {
    short_text count = text_printf(" %" PRId64, entries->count);
    const char *field = entries->are_indices             ? "integer"
                        : type_is_complex(entries->type) ? "complex"
                                                         : "real";
    char head[160];
    int length = snprintf(
        head, sizeof head, "%%%%MatrixMarket matrix %s %s general\n%" PRId64 " %" PRId64 "%s\n",
        entries->csr ? "coordinate" : "array", field, rows, cols, entries->csr ? count.text : "");
    RETURN_IF_FAILED(output_write(to, head, (size_t)length, error));
    return write_entries(to, entries, error);
}

spb_status mtx_write_csr(output *to, const spb_matrix *csr, spb_error *error) {
    listing entries = {.csr = csr, .type = csr->type, .values = csr->values, .count = csr->nnz};
    return write_listing(to, csr->rows, csr->cols, &entries, error);
}

spb_status mtx_write_array(output *to, spb_type type, int64_t rows, int64_t cols,
                           const void *values, spb_error *error) {
    listing entries = {.type = type, .values = values, .count = rows * cols};
    return write_listing(to, rows, cols, &entries, error);
}

spb_status mtx_write_indices(output *to, const int64_t *indices, int64_t count, spb_error *error) {
    listing entries = {.values = indices, .are_indices = true, .count = count};
    return write_listing(to, count, 1, &entries, error);
}
