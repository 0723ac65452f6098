/* Threads turn chunks of the entries into text with exact digits, and write them in turn. */
#include "io/mtx/mtx.h"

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

enum { CHUNK_ENTRIES = 8192, CHUNK_BYTES = CHUNK_ENTRIES * 4 * (LONGEST_NUMBER + 1) };

typedef struct {
    const spb_matrix *csr; /* It is NULL for an array. */
    spb_type type;
    const void *values;
    bool are_indices; /* The values are then int64_t from 0, whatever `type` says. */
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

static char *put_chunk(char *to, const listing *entries, int64_t start) {
    const spb_matrix *csr = entries->csr;
    int64_t row = csr ? index_search(csr->index, csr->offsets, 0, csr->rows, start + 1) - 1 : 0;
    for (int64_t at = start; at < min64(start + CHUNK_ENTRIES, entries->count); at++) {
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

static spb_status write_entries(output *out, const listing *entries, spb_error *error) {
    int64_t chunks = ceil_div(entries->count, CHUNK_ENTRIES);
    int threads = (int)max64(min64(omp_get_max_threads(), chunks), 1);
    char *texts;
    RETURN_IF_FAILED(ALLOC(texts, (int64_t)threads * CHUNK_BYTES, error));
    _Atomic spb_status status = SPB_OK;
#pragma omp parallel for ordered schedule(static, 1) num_threads(threads)
    for (int64_t chunk_number = 0; chunk_number < chunks; chunk_number++) {
        char *text = texts + (int64_t)omp_get_thread_num() * CHUNK_BYTES;
        char *end =
            status == SPB_OK ? put_chunk(text, entries, chunk_number * CHUNK_ENTRIES) : text;
#pragma omp ordered
        if (status == SPB_OK)
            status = output_write(out, text, (size_t)(end - text), error);
    }
    free(texts);
    return status;
}

static spb_status write_listing(output *out, int64_t rows, int64_t cols, const listing *entries,
                                spb_error *error) {
    short_text count = text_printf(" %" PRId64, entries->count);
    const char *field = entries->are_indices             ? "integer"
                        : type_is_complex(entries->type) ? "complex"
                                                         : "real";
    char head[160];
    int length = snprintf(
        head, sizeof head, "%%%%MatrixMarket matrix %s %s general\n%" PRId64 " %" PRId64 "%s\n",
        entries->csr ? "coordinate" : "array", field, rows, cols, entries->csr ? count.text : "");
    RETURN_IF_FAILED(output_write(out, head, (size_t)length, error));
    return write_entries(out, entries, error);
}

spb_status mtx_write_csr(output *out, const spb_matrix *csr, spb_error *error) {
    listing entries = {.csr = csr, .type = csr->type, .values = csr->values, .count = csr->nnz};
    return write_listing(out, csr->rows, csr->cols, &entries, error);
}

spb_status mtx_write_array(output *out, spb_type type, int64_t rows, int64_t cols,
                           const void *values, spb_error *error) {
    listing entries = {.type = type, .values = values, .count = rows * cols};
    return write_listing(out, rows, cols, &entries, error);
}

spb_status mtx_write_indices(output *out, const int64_t *indices, int64_t count, spb_error *error) {
    listing entries = {.values = indices, .are_indices = true, .count = count};
    return write_listing(out, count, 1, &entries, error);
}
