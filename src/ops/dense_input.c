#include "ops/dense_input.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "io/load.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <string.h>

bool vector_is_random(const char *source) {
    return strcmp(source, "random") == 0;
}

bool vector_is_dense(const char *source) {
    return vector_is_random(source) || strcmp(source, "ones") == 0;
}

bool vector_is_file(const char *source) {
    return !vector_is_dense(source) && strcmp(source, "zeros") != 0;
}

spb_status vector_read(const char *source, const observer *watcher, spb_matrix *csr,
                       spb_error *error) {
    loaded_matrix loaded;
    if (!vector_is_file(source))
        return SPB_OK;
    RETURN_IF_FAILED(load_csr(source, &(load_options){0}, watcher, &loaded, error));
    *csr = loaded.matrix;
    return SPB_OK;
}

spb_status vector_check(const char *source, const spb_matrix *read, int64_t rows, int64_t cols,
                        spb_error *error) {
    if (!vector_is_file(source) || (read->rows == rows && read->cols == cols) ||
        (cols == 1 && read->rows == 1 && read->cols == rows))
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "%s: it is %" PRId64 " x %" PRId64 ", but this %s must be %" PRId64 " x %" PRId64,
                source, read->rows, read->cols, cols == 1 ? "vector" : "operand", rows, cols);
}

static spb_status spread(const char *path, const spb_matrix *csr, dense_shape shape, void *zeros,
                         spb_error *error) {
    if (type_is_complex(csr->type) && !type_is_complex(shape.type))
        return FAIL(error, SPB_BAD_INPUT, "%s: the vector is complex: use --type=c128", path);
    bool is_row = csr->rows != shape.rows;
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
            int64_t col = matrix_col(csr, at);
            if (is_row || col < shape.cols)
                value_set(shape.type, zeros, is_row ? col : dense_at(&shape, row, col),
                          value_get(csr->type, csr->values, at));
        }
    return SPB_OK;
}

spb_status vector_make(const char *source, const spb_matrix *read, dense_shape shape,
                       uint64_t random_key, void **vector, spb_error *error) {
    void *values = *vector = memory_zeroed(shape.rows * shape.cols, type_size(shape.type), error);
    if (!values)
        return SPB_NO_MEMORY;
    if (strcmp(source, "zeros") == 0)
        return SPB_OK;
    if (vector_is_file(source))
        return spread(source, read, shape, values, error);
    bool ones = strcmp(source, "ones") == 0;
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
