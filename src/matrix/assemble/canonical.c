#include "matrix/assemble/canonical.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "matrix/formats/csc.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <inttypes.h>

/* Returns the position of the first of `indices` outside 0..limit-1, or the matrix's `nnz`. */
static int64_t first_outside(const spb_matrix *matrix, const void *indices, int64_t limit) {
    int64_t first = matrix->nnz;
#pragma omp parallel for reduction(min : first) if (matrix->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < matrix->nnz; at++)
        if ((uint64_t)index_get(matrix->index, indices, at) >= (uint64_t)limit)
            first = min64(first, at);
    return first;
}

static int64_t as_given(int64_t index, int base) {
    return (int64_t)((uint64_t)index + base);
}

/* Messages name the two axes, which CSC has the other way round. */
typedef struct {
    const char *major, *minor;
} axis_names;

static spb_status check_offsets(const spb_matrix *csr, int base, axis_names axes,
                                spb_error *error) {
    int64_t first = matrix_offset(csr, 0), last = matrix_offset(csr, csr->rows);
    if (first != 0)
        return FAIL(error, SPB_BAD_INPUT, "the first offset is %" PRId64 ", but the base is %d",
                    as_given(first, base), base);
    for (int64_t row = 0; row < csr->rows; row++)
        if (matrix_offset(csr, row + 1) < matrix_offset(csr, row))
            return FAIL(error, SPB_BAD_INPUT,
                        "%s %" PRId64 " ends before it starts: the offsets are out of order",
                        axes.major, row + base);
    if (last != csr->nnz)
        return FAIL(error, SPB_BAD_INPUT,
                    "the offsets hold %" PRId64 " entries, but `nnz` is %" PRId64, last, csr->nnz);
    return SPB_OK;
}

static spb_status check_compressed(spb_matrix csr, int base, axis_names axes, bool *is_sorted,
                                   spb_error *error) {
    RETURN_IF_FAILED(check_offsets(&csr, base, axes, error));
    bool rises = true, is_within = true;
#pragma omp parallel for schedule(dynamic, 1024) firstprivate(csr) reduction(&& : rises, is_within) if (csr.nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr.rows; row++) {
        int64_t last = -1;
        bool row_rises = true;
        for (int64_t at = matrix_offset(&csr, row), end = matrix_offset(&csr, row + 1); at < end;
             at++) {
            row_rises &= matrix_col(&csr, at) > last;
            last = matrix_col(&csr, at);
        }
        rises = rises && row_rises;
        is_within = is_within && last < csr.cols;
    }
    *is_sorted = rises;
    /* The last column of a rising row bounds all of them. */
    int64_t outlier = rises && is_within ? csr.nnz : first_outside(&csr, csr.col_index, csr.cols);
    if (outlier == csr.nnz)
        return SPB_OK;
    int64_t row = index_search(csr.index, csr.offsets, 0, csr.rows, outlier + 1) - 1;
    return FAIL(error, SPB_BAD_INPUT,
                "%s %" PRId64 " has %s %" PRId64 ", but there are %" PRId64
                ", counted from %d: the index is out of range",
                axes.major, row + base, axes.minor, as_given(matrix_col(&csr, outlier), base),
                csr.cols, base);
}

spb_status csr_check(const spb_matrix *csr, int base, bool *is_sorted, spb_error *error) {
    return check_compressed(*csr, base, (axis_names){.major = "row", .minor = "column"}, is_sorted,
                            error);
}

spb_status coo_check(const spb_matrix *coo, spb_error *error) {
    int64_t outlier = min64(first_outside(coo, coo->row_index, coo->rows),
                            first_outside(coo, coo->col_index, coo->cols));
    if (outlier == coo->nnz)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "an entry has row %" PRId64 " and column %" PRId64
                ", counted from 0, but the matrix is %" PRId64 " x %" PRId64
                ": the index is out of range",
                matrix_row(coo, outlier), matrix_col(coo, outlier), coo->rows, coo->cols);
}

static spb_status csc_become_coo(spb_matrix *matrix, spb_error *error) {
    spb_matrix transpose = csc_as_transpose(matrix);
    RETURN_IF_FAILED(csr_become_coo(&transpose, error));
    matrix->format = SPB_COO;
    matrix->offsets = NULL;
    matrix->col_index = transpose.row_index;
    return SPB_OK;
}

spb_status compressed_accept(spb_matrix *matrix, int base, spb_error *error) {
    bool is_sorted;
    if (matrix->format == SPB_CSC) {
        axis_names axes = {.major = "column", .minor = "row"};
        RETURN_IF_FAILED(check_compressed(csc_as_transpose(matrix), base, axes, &is_sorted, error));
        return csc_become_coo(matrix, error);
    }
    RETURN_IF_FAILED(csr_check(matrix, base, &is_sorted, error));
    return is_sorted ? SPB_OK : csr_become_coo(matrix, error);
}
