/* These functions serve all formats. A zeroed spb_matrix is empty and safe to free. */
#ifndef MATRIX_MATRIX_H
#define MATRIX_MATRIX_H

#include "base/index.h"
#include "spbench.h"

enum { FORMAT_COUNT = SPB_PACKED + 1, MATRIX_ARRAYS = 4 };

/* A loop over fewer entries than this is not worth the start of a parallel region. */
enum { PARALLEL_ENTRIES = 1 << 16 };

extern const char *const format_names[FORMAT_COUNT + 1];

/* A kernel of one of these formats is handed CSR. */
enum { FORMATS_FROM_CSR = SPB_BIT(SPB_CSR) | SPB_BIT(SPB_TUNED) | SPB_BIT(SPB_PACKED) };

static inline bool format_starts_from_csr(spb_format format) {
    return FORMATS_FROM_CSR & SPB_BIT(format);
}

/* A format's parameters mean what they do in spb_matrix. */
typedef struct {
    spb_format format;
    int64_t block;
    bool column_blocks;
} format_spec;

/* An array that the matrix's format lacks has an `item_size` of 0. */
typedef struct {
    void **data;
    int64_t count;
    size_t item_size;
} matrix_array;

/* Lists the offsets, row indices, column indices and values, sized from the other fields. */
void matrix_arrays(spb_matrix *matrix, matrix_array arrays[MATRIX_ARRAYS]);

/* Returns the size of all arrays, as a double because a size that is asked for can be absurd. */
double matrix_bytes(const spb_matrix *matrix);

/* Returns a CSR or COO matrix with the narrowest indices that fit, and with no arrays yet. */
spb_matrix matrix_of_size(spb_format format, spb_type type, int64_t rows, int64_t cols,
                          int64_t nnz);

/* Returns a matrix with the size and types of `model`, in another format and with no arrays. */
spb_matrix matrix_shaped(const spb_matrix *model, format_spec spec, int64_t stored);

/* Fails with SPB_UNSUPPORTED if an index or an offset would not fit the matrix's index width. */
spb_status matrix_check_index(const spb_matrix *matrix, spb_error *error);

/* Allocates the arrays on the host, uninitialised, from the other fields. */
spb_status matrix_alloc(spb_matrix *matrix, spb_error *error);

/* Frees a host matrix's arrays and keeps its other fields. */
void matrix_free(spb_matrix *matrix);

/* Returns whether two host matrices have the same arrays, bit for bit. */
bool matrix_same(const spb_matrix *one, const spb_matrix *other);

/* Makes a host copy with other value and index types. */
spb_status matrix_cast(const spb_matrix *from, spb_type type, spb_index index, spb_matrix *to,
                       spb_error *error);

static inline int64_t matrix_offset(const spb_matrix *matrix, int64_t at) {
    return index_get(matrix->index, matrix->offsets, at);
}

static inline int64_t matrix_row_length(const spb_matrix *csr, int64_t row) {
    return matrix_offset(csr, row + 1) - matrix_offset(csr, row);
}

static inline int64_t matrix_row(const spb_matrix *matrix, int64_t at) {
    return index_get(matrix->index, matrix->row_index, at);
}

static inline int64_t matrix_col(const spb_matrix *matrix, int64_t at) {
    return index_get(matrix->index, matrix->col_index, at);
}

#endif
