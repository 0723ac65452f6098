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

/* A column or a row, dense or sparse. */
static spb_status read_vector(const char *path, spb_type type, int64_t length,
                              const observer *watcher, void *zeros, spb_error *error) {
    spb_status status;
    spb_matrix coo = {0}, csr = {0};
    TRY(read_matrix_market(path, READER_FAST, watcher, &coo, error));
    if (!(coo.rows == length && coo.cols == 1) && !(coo.rows == 1 && coo.cols == length))
        TRY(FAIL(error, SPB_BAD_INPUT,
                 "%s: it is %" PRId64 " x %" PRId64 ", but this vector must be %" PRId64 " x 1",
                 path, coo.rows, coo.cols, length));
    if (type_is_complex(coo.type) && !type_is_complex(type))
        TRY(FAIL(error, SPB_BAD_INPUT, "%s: the vector is complex: use --type=c128", path));
    TRY(coo_to_csr(&coo, &csr, error));
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t at = matrix_offset(&csr, row); at < matrix_offset(&csr, row + 1); at++)
            value_set(type, zeros, row + matrix_col(&csr, at), value_get(csr.type, csr.values, at));
done:
    matrix_free(&coo);
    matrix_free(&csr);
    return status;
}

spb_status vector_make(const char *source, spb_type type, int64_t length, uint64_t random_key,
                       const observer *watcher, void **vector, spb_error *error) {
    void *values = *vector = memory_zeroed(length, type_size(type), error);
    if (!values)
        return SPB_NO_MEMORY;
    if (strcmp(source, "zeros") == 0)
        return SPB_OK;
    bool ones = strcmp(source, "ones") == 0;
    if (!ones && strcmp(source, "random") != 0)
        return read_vector(source, type, length, watcher, values, error);
#pragma omp parallel for
    for (int64_t i = 0; i < length; i++) {
        spb_scalar random = {random_value(random_key, 2 * i), random_value(random_key, 2 * i + 1)};
        value_set(type, values, i, ones ? (spb_scalar){1, 0} : random);
    }
    return SPB_OK;
}
