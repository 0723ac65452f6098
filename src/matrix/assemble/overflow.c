/* Finds sums of duplicates that overflowed. */
#include "matrix/assemble/coo_to_csr.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

int64_t first_not_finite(const spb_matrix *matrix) {
    const double *parts = matrix->values;
    int64_t per_value = type_is_complex(matrix->type) ? 2 : 1, count = matrix->nnz * per_value;
    int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < count; at++)
        if (__builtin_expect(!isfinite(parts[at]), false))
            first = min64(first, at);
    return first < count ? first / per_value : -1;
}

static bool is_finite_at(const spb_matrix *matrix, int64_t at) {
    return scalar_is_finite(value_get(matrix->type, matrix->values, at));
}

static int64_t position_in(const spb_matrix *csr, int64_t row, int64_t col) {
    return index_search(csr->index, csr->col_index, matrix_offset(csr, row),
                        matrix_offset(csr, row + 1), col);
}

spb_status overflow_check(const spb_matrix *coo, const spb_matrix *csr, spb_error *error) {
    int64_t at = csr->nnz < coo->nnz ? first_not_finite(csr) : -1;
    if (at < 0)
        return SPB_OK;
    bool *was_given; /* It marks each sum with a term that was not finite already. */
    RETURN_IF_FAILED(ALLOC_ZEROED(was_given, csr->nnz, error));
    for (int64_t i = 0; i < coo->nnz; i++)
        if (!is_finite_at(coo, i))
            was_given[position_in(csr, matrix_row(coo, i), matrix_col(coo, i))] = true;
    while (at < csr->nnz && (is_finite_at(csr, at) || was_given[at]))
        at++;
    free(was_given);
    if (at == csr->nnz)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the sum of the entries at row %" PRId64 ", column %" PRId64
                " (counted from 1) is too large for a double",
                index_search(csr->index, csr->offsets, 0, csr->rows, at + 1),
                matrix_col(csr, at) + 1);
}
