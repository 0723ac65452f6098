#include "base/value.h"
#include "io/petsc/petsc.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <endian.h>

/* A sink collects big-endian numbers, and keeps the first failure to write them. */
typedef struct {
    output *file;
    spb_status status;
    spb_error *error;
    size_t used;
    char block[32 << 10];
} number_sink;

static void flush(number_sink *sink) {
    if (sink->status == SPB_OK)
        sink->status = output_write(sink->file, sink->block, sink->used, sink->error);
    sink->used = 0;
}

static void put_bits(number_sink *sink, uint64_t bits, size_t size) {
    uint64_t ordered = htobe64(bits << (64 - 8 * size));
    if (sink->used + sizeof ordered > sizeof sink->block)
        flush(sink);
    memcpy(sink->block + sink->used, &ordered, sizeof ordered);
    sink->used += size;
}

static void put_double(number_sink *sink, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_bits(sink, bits, sizeof bits);
}

spb_status petsc_write(output *file, const spb_matrix *csr, spb_error *error) {
    number_sink sink = {.file = file, .error = error};
    size_t size = index_size(index_for(csr_largest_index(csr)));
    const int64_t header[] = {
        [CLASS] = MATRIX_CLASS, [ROWS] = csr->rows, [COLS] = csr->cols, [ENTRIES] = csr->nnz};
    for (int i = 0; i < HEADER_INTEGERS; i++)
        put_bits(&sink, header[i], size);
    for (int64_t row = 0; row < csr->rows; row++)
        put_bits(&sink, matrix_offset(csr, row + 1) - matrix_offset(csr, row), size);
    for (int64_t at = 0; at < csr->nnz; at++)
        put_bits(&sink, matrix_col(csr, at), size);
    for (int64_t at = 0; at < csr->nnz; at++) {
        spb_scalar value = value_get(csr->type, csr->values, at);
        put_double(&sink, value.re);
        if (type_is_complex(csr->type))
            put_double(&sink, value.im);
    }
    flush(&sink);
    return sink.status;
}
