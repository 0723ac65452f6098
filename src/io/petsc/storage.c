/*
 * PETSc's symmetric format, SBAIJ, keeps the blocks on and above the diagonal, and MatView writes
 * just those. Its file cannot be told from that of a matrix that really is triangular.
 */
#include "base/arithmetic.h"
#include "base/value.h"
#include "io/coo_room.h"
#include "io/petsc/petsc.h"
#include "io/symmetry.h"
#include "matrix/assemble/canonical.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

typedef enum { NOT_UPPER, BLOCK_DIAGONAL, BLOCK_UPPER } block_pattern;

/* The diagonal blocks are stored whole, so the entries below the diagonal give the blocks' size. */
static block_pattern find_block_pattern(const spb_matrix *csr) {
    int64_t block = 1;
    for (int64_t row = 0; row < csr->rows; row++)
        if (matrix_offset(csr, row) < matrix_offset(csr, row + 1))
            block = max64(block, row - matrix_col(csr, matrix_offset(csr, row)) + 1);
    if (csr->rows != csr->cols || csr->rows % block != 0)
        return NOT_UPPER;
    block_pattern pattern = BLOCK_DIAGONAL;
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t top = row - row % block, start = matrix_offset(csr, row);
        int64_t length = matrix_offset(csr, row + 1) - start;
        if (length % block != 0 || length != matrix_offset(csr, top + 1) - matrix_offset(csr, top))
            return NOT_UPPER;
        for (int64_t at = start; at < start + length; at++) {
            if (matrix_col(csr, at) < top)
                return NOT_UPPER;
            if (matrix_col(csr, at) >= top + block)
                pattern = BLOCK_UPPER;
        }
    }
    return pattern;
}

/* Drops the entries below the diagonal, as PETSc's own product does, and mirrors the rest. */
static spb_status mirror_upper_triangle(spb_matrix *matrix, spb_error *error) {
    RETURN_IF_FAILED(csr_become_coo(matrix, error));
    int64_t count = 0;
    for (int64_t at = 0; at < matrix->nnz; at++) {
        if (matrix_col(matrix, at) < matrix_row(matrix, at))
            continue;
        index_set(matrix->index, matrix->row_index, count, matrix_row(matrix, at));
        index_set(matrix->index, matrix->col_index, count, matrix_col(matrix, at));
        value_move(type_size(matrix->type), matrix->values, count++, matrix->values, at);
    }
    matrix->nnz = count;
    RETURN_IF_FAILED(symmetry_expand(matrix, SYMMETRIC, error));
    return coo_finish(matrix, error);
}

spb_status petsc_apply_storage(spb_matrix *matrix, storage_choice storage, spb_error *error) {
    bool is_sorted;
    RETURN_IF_FAILED(csr_check(matrix, 0, &is_sorted, error));
    if (storage == STORAGE_AUTO && find_block_pattern(matrix) == BLOCK_UPPER)
        return FAIL(error, SPB_BAD_INPUT,
                    "it stores only an upper triangle, as PETSc's symmetric format SBAIJ does: add "
                    "--petsc-storage=symmetric to fill in the lower one, or "
                    "--petsc-storage=general if the matrix is triangular");
    if (storage != STORAGE_SYMMETRIC)
        return is_sorted ? SPB_OK : csr_become_coo(matrix, error);
    if (find_block_pattern(matrix) == NOT_UPPER)
        return FAIL(error, SPB_BAD_INPUT,
                    "--petsc-storage=symmetric needs the upper triangle of a square matrix, and "
                    "this file holds more: leave the option out");
    return mirror_upper_triangle(matrix, error);
}
