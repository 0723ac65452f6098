/* Takes the cheapest of three ways that the order allows. All give the same arrays. */
#include "matrix/assemble/coo_to_csr.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/assemble/sorting.h"
#include "matrix/matrix.h"

static entry_key key_at(const spb_matrix *coo, int64_t at) {
    return key_of(matrix_row(coo, at), matrix_col(coo, at));
}

/* Returns whether the entries are in CSR's order, with no duplicates. */
static bool is_canonical(const spb_matrix *coo) {
    bool is_rising = true;
#pragma omp parallel for reduction(&& : is_rising) if (coo->nnz > PARALLEL_ENTRIES)
    for (int64_t start = 1; start < coo->nnz; start += PARALLEL_ENTRIES)
        for (int64_t at = start; is_rising && at < min64(start + PARALLEL_ENTRIES, coo->nnz); at++)
            is_rising = key_at(coo, at - 1) < key_at(coo, at);
    return is_rising;
}

static void copy_sorted(const spb_matrix *coo, spb_matrix *csr) {
    memory_copy(csr->col_index, coo->col_index, (size_t)coo->nnz * index_size(coo->index));
    memory_copy(csr->values, coo->values, (size_t)coo->nnz * type_size(coo->type));
#pragma omp parallel for if (coo->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at <= coo->nnz; at++) {
        int64_t last = at < coo->nnz ? matrix_row(coo, at) : coo->rows;
        for (int64_t row = at > 0 ? matrix_row(coo, at - 1) + 1 : 0; row <= last; row++)
            index_set(csr->index, csr->offsets, row, at);
    }
}

spb_status coo_to_csr(const spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    spb_status status = SPB_OK;
    *csr = matrix_shaped(coo, (format_spec){.format = SPB_CSR}, coo->nnz);
    RETURN_IF_FAILED(matrix_alloc(csr, error));
    if (is_canonical(coo))
        copy_sorted(coo, csr);
    else if (!row_scatter(coo, csr))
        status = bucket_sort(coo, csr, error);
    if (status != SPB_OK)
        matrix_free(csr);
    return status;
}
