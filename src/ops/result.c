#include "ops/result.h"

#include "io/save.h"
#include "matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

bool op_result_same(const op_result *one, const op_result *other) {
    if (!one->y)
        return matrix_same(&one->c, &other->c);
    return memcmp(one->y, other->y, dense_bytes(one->shape)) == 0;
}

spb_status op_result_write(const op_result *result, const char *path, spb_error *error) {
    if (!result->y)
        return write_matrix(path, &result->c, error);
    dense_shape by_columns = dense_packed(result->shape, SPB_COLUMN_MAJOR);
    void *columns = dense_rearranged(by_columns, result->shape, result->y, error);
    if (!columns)
        return SPB_NO_MEMORY;
    spb_status status =
        write_array(path, by_columns.type, by_columns.rows, by_columns.cols, columns, error);
    free(columns);
    return status;
}

void op_result_free(op_result *result) {
    free(result->y);
    matrix_free(&result->c);
    *result = (op_result){0};
}
