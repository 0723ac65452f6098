#include "bench/vectors.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "io/read.h"
#include "matrix/coo_to_csr.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <string.h>

/* Dense or sparse. A single column may also come as a row. */
static spb_status read_vector(const char *path, dense_shape shape, const observer *watcher,
                              void *zeros, spb_error *error) {
    spb_status status;
    spb_matrix coo = {0}, csr = {0};
    TRY(read_matrix_market(path, READER_FAST, watcher, &coo, error));
    bool is_row = shape.cols == 1 && coo.rows == 1 && coo.cols == shape.rows;
    if (!is_row && !(coo.rows == shape.rows && coo.cols == shape.cols))
        TRY(FAIL(error, SPB_BAD_INPUT,
                 "%s: it is %" PRId64 " x %" PRId64 ", but this %s must be %" PRId64 " x %" PRId64,
                 path, coo.rows, coo.cols, shape.cols == 1 ? "vector" : "operand", shape.rows,
                 shape.cols));
    if (type_is_complex(coo.type) && !type_is_complex(shape.type))
        TRY(FAIL(error, SPB_BAD_INPUT, "%s: the vector is complex: use --type=c128", path));
    TRY(coo_to_csr(&coo, &csr, error));
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t at = matrix_offset(&csr, row); at < matrix_offset(&csr, row + 1); at++) {
            int64_t col = matrix_col(&csr, at);
            value_set(shape.type, zeros, is_row ? col : dense_at(&shape, row, col),
                      value_get(csr.type, csr.values, at));
        }
done:
    matrix_free(&coo);
    matrix_free(&csr);
    return status;
}

spb_status vector_make(const char *source, dense_shape shape, uint64_t random_key,
                       const observer *watcher, void **vector, spb_error *error) {
    void *values = *vector = memory_zeroed(shape.rows * shape.cols, type_size(shape.type), error);
    if (!values)
        return SPB_NO_MEMORY;
    if (strcmp(source, "zeros") == 0)
        return SPB_OK;
    bool ones = strcmp(source, "ones") == 0;
    if (!ones && strcmp(source, "random") != 0)
        return read_vector(source, shape, watcher, values, error);
#pragma omp parallel for
    for (int64_t row = 0; row < shape.rows; row++)
        for (int64_t col = 0, i = row; col < shape.cols; col++, i += shape.rows) {
            spb_scalar random = {random_value(random_key, 2 * i),
                                 random_value(random_key, 2 * i + 1)};
            value_set(shape.type, values, dense_at(&shape, row, col),
                      ones ? (spb_scalar){1, 0} : random);
        }
    return SPB_OK;
}
