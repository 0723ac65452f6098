#include "io/save.h"

#include "base/value.h"
#include "io/file_format.h"
#include "io/file_name.h"
#include "io/mtx/mtx.h"
#include "matrix/matrix.h"

#include <stdio.h>

static spb_status refuse_ending(const char *path, const char *promise, spb_error *error) {
    char endings[128] = "";
    for (const file_format *const *format = file_formats; *format; format++) {
        size_t used = strlen(endings);
        if ((*format)->write)
            snprintf(endings + used, sizeof endings - used, "%s, ", (*format)->endings[0]);
    }
    return FAIL(error, SPB_BAD_INPUT,
                "%s: the name promises %s, but only %sand those with .gz can be written", path,
                promise, endings);
}

static spb_status choose_format(const char *path, const file_format **format, spb_error *error) {
    file_name name = file_name_of(path);
    *format = format_of_ending(name.ending);
    if (!*format)
        *format = &mtx_format;
    if (name_is_archive(&name))
        return refuse_ending(path, "an archive", error);
    if (span_length(name.compressor) > 0 && !span_is(name.compressor, ".gz"))
        return refuse_ending(path, "a compressor other than gzip", error);
    return (*format)->write ? SPB_OK : refuse_ending(path, (*format)->title, error);
}

spb_status write_check_ending(const char *path, spb_error *error) {
    const file_format *format;
    return choose_format(path, &format, error);
}

spb_status write_matrix(const char *path, const spb_matrix *csr, spb_error *error) {
    spb_status status;
    const file_format *format;
    output out;
    RETURN_IF_FAILED(choose_format(path, &format, error));
    TRY(output_open(&out, path, error));
    TRY(format->write(&out, csr, error));
    TRY(output_commit(&out, error));
done:
    output_close(&out);
    return status;
}

spb_status write_check_order_ending(const char *path, spb_error *error) {
    const file_format *format;
    if (choose_format(path, &format, error) == SPB_OK && format == &mtx_format)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "%s: a permutation is written as Matrix Market: end its name in .mtx or .mtx.gz",
                path);
}

spb_status write_reordered(const char *path, const spb_matrix *csr, const char *order_path,
                           const int64_t *old_rows, spb_error *error) {
    spb_status status;
    const file_format *format;
    output matrix = {.descriptor = -1}, order;
    RETURN_IF_FAILED(choose_format(path, &format, error));
    TRY(output_open(&order, order_path, error));
    TRY(output_open(&matrix, path, error));
    TRY(mtx_write_indices(&order, old_rows, csr->rows, error));
    TRY(output_finish(&order, error));
    TRY(format->write(&matrix, csr, error));
    TRY(output_finish(&matrix, error));
    TRY(output_commit(&order, error));
    TRY(output_commit(&matrix, error));
done:
    output_close(&matrix);
    output_close(&order);
    return status;
}

static spb_status write_array_as_csr(const char *path, spb_type type, int64_t rows, int64_t cols,
                                     const void *values, spb_error *error) {
    spb_matrix csr = matrix_of_size(SPB_CSR, type, rows, cols, rows * cols);
    RETURN_IF_FAILED(matrix_alloc(&csr, error));
    for (int64_t row = 0; row <= rows; row++)
        index_set(csr.index, csr.offsets, row, row * cols);
    for (int64_t row = 0, at = 0; row < rows; row++)
        for (int64_t col = 0; col < cols; col++, at++) {
            index_set(csr.index, csr.col_index, at, col);
            value_move(type_size(type), csr.values, at, values, col * rows + row);
        }
    spb_status status = write_matrix(path, &csr, error);
    matrix_free(&csr);
    return status;
}

spb_status write_array(const char *path, spb_type type, int64_t rows, int64_t cols,
                       const void *values, spb_error *error) {
    spb_status status;
    const file_format *format;
    output out;
    RETURN_IF_FAILED(choose_format(path, &format, error));
    if (format != &mtx_format)
        return write_array_as_csr(path, type, rows, cols, values, error);
    TRY(output_open(&out, path, error));
    TRY(mtx_write_array(&out, type, rows, cols, values, error));
    TRY(output_commit(&out, error));
done:
    output_close(&out);
    return status;
}
