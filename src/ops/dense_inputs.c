#include "ops/dense_inputs.h"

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

/* Reads a file, dense or sparse, and checks its size. A single column may also come as a row. */
static spb_status read_vector(const op_inputs *inputs, const char *source, int64_t rows,
                              const observer *watcher, spb_matrix *csr, spb_error *error) {
    loaded_matrix file;
    if (!vector_is_file(source))
        return SPB_OK;
    RETURN_IF_FAILED(load_csr(source, &(load_options){0}, watcher, &file, error));
    *csr = file.matrix;
    for (int i = 0; i < inputs->nrhs_count; i++) {
        int64_t cols = inputs->nrhs[i];
        bool is_row = cols == 1 && csr->rows == 1 && csr->cols == rows;
        if (!is_row && (csr->rows != rows || csr->cols != cols))
            return FAIL(error, SPB_BAD_INPUT,
                        "%s: it is %" PRId64 " x %" PRId64 ", but this %s must be %" PRId64
                        " x %" PRId64,
                        source, csr->rows, csr->cols, cols == 1 ? "vector" : "operand", rows, cols);
    }
    return SPB_OK;
}

spb_status dense_inputs_read(op_inputs *inputs, const observer *watcher, spb_error *error) {
    int64_t inner = op_inner_size(inputs), outer = inputs->a->rows + inputs->a->cols - inner;
    RETURN_IF_FAILED(read_vector(inputs, inputs->x_name, inner, watcher, &inputs->x, error));
    return read_vector(inputs, inputs->y_name, outer, watcher, &inputs->y, error);
}

static spb_status copy_entries(const char *path, const spb_matrix *csr, dense_shape shape,
                               void *zeros, spb_error *error) {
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

/* A random column is the same in any layout, and however many columns follow it. */
static spb_status make_vector(const char *source, const spb_matrix *file, dense_shape shape,
                              uint64_t random_key, void **vector, spb_error *error) {
    void *values = *vector = memory_zeroed(shape.rows * shape.cols, type_size(shape.type), error);
    if (!values)
        return SPB_NO_MEMORY;
    if (strcmp(source, "zeros") == 0)
        return SPB_OK;
    if (vector_is_file(source))
        return copy_entries(source, file, shape, values, error);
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

spb_status dense_inputs_make(const op_inputs *inputs, spb_problem *host, spb_matrix *own_matrix,
                             spb_error *error) {
    (void)own_matrix;
    RETURN_IF_FAILED(make_vector(inputs->x_name, &inputs->x, dense_x(host),
                                 random_bits(inputs->seed, RANDOM_X), (void **)&host->x, error));
    RETURN_IF_FAILED(make_vector(inputs->y_name, &inputs->y, dense_y(host),
                                 random_bits(inputs->seed, RANDOM_Y), &host->y, error));
    if (!inputs->order)
        return SPB_OK;
    RETURN_IF_FAILED(dense_permute(dense_x(host), inputs->order, (void **)&host->x, error));
    return dense_permute(dense_y(host), inputs->order, &host->y, error);
}
