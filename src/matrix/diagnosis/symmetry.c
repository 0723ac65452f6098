#include "matrix/diagnosis/diagnosis.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <math.h>
#include <stdlib.h>

const char *const symmetry_titles[SYMMETRY_KINDS] = {"symmetric", "skew-symmetric", "hermitian",
                                                     "skew-hermitian"};

/*
 * Assembly often sums the terms of a(i,j) and a(j,i) in different orders. Where the terms cancel,
 * the noise that is left is small only beside the rest of the row, and one of the two may not be
 * stored at
 */
static const double ROUNDING = 1e-12;

/* Returns the entry's position, or -1 if it is not stored. */
static int64_t find_entry(const spb_matrix *csr, int64_t row, int64_t col) {
    int64_t end = matrix_offset(csr, row + 1);
    int64_t at = index_search(csr->index, csr->col_index, matrix_offset(csr, row), end, col);
    return at < end && matrix_col(csr, at) == col ? at : -1;
}

/* Returns the largest finite magnitude in a row. */
static double row_size(const spb_matrix *csr, int64_t row) {
    double size = 0;
    for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
        spb_scalar value = value_get(csr->type, csr->values, at);
        double magnitude = fabs(value.re) + fabs(value.im);
        size = isfinite(magnitude) ? fmax(size, magnitude) : size;
    }
    return size;
}

spb_status symmetry_measure(const spb_matrix *csr, symmetry_counts *counts, spb_error *error) {
    int64_t off_diagonal = 0, paired = 0, matching[SYMMETRY_KINDS] = {0};
    int64_t broken[SYMMETRY_KINDS] = {0}, broken_widely[SYMMETRY_KINDS] = {0};
    double *row_sizes;
    RETURN_IF_FAILED(ALLOC(row_sizes, csr->rows, error));
#pragma omp parallel for schedule(dynamic, 1024)
    for (int64_t row = 0; row < csr->rows; row++)
        row_sizes[row] = row_size(csr, row);
#pragma omp parallel for schedule(dynamic, 1024)                                                   \
    reduction(+ : off_diagonal, paired, matching, broken, broken_widely)
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
            int64_t col = matrix_col(csr, at), mirror_at = find_entry(csr, col, row);
            spb_scalar value = value_get(csr->type, csr->values, at);
            spb_scalar mirror =
                mirror_at < 0 ? (spb_scalar){0} : value_get(csr->type, csr->values, mirror_at);
            /* The smaller row counts, or a penalty on one diagonal entry would hide any difference.
             */
            double tolerance = ROUNDING * fmin(row_sizes[row], row_sizes[col]);
            off_diagonal += col != row;
            paired += col != row && mirror_at >= 0;
            for (int kind = 0; kind < SYMMETRY_KINDS; kind++) {
                spb_scalar image = mirror_value(mirror, kind);
                bool is_equal = value.re == image.re && value.im == image.im;
                bool is_close = fabs(value.re - image.re) + fabs(value.im - image.im) < tolerance;
                matching[kind] += col != row && is_equal;
                broken[kind] += !is_equal;
                broken_widely[kind] += !is_equal && !is_close;
            }
        }
    free(row_sizes);
    symmetry_kind best = SYMMETRIC;
    for (symmetry_kind kind = SKEW_SYMMETRIC; kind < SYMMETRY_KINDS; kind++)
        if (broken_widely[kind] < broken_widely[best] ||
            (broken_widely[kind] == broken_widely[best] && broken[kind] < broken[best]))
            best = kind;
    *counts = (symmetry_counts){.off_diagonal = off_diagonal,
                                .paired = paired,
                                .kind = best,
                                .matching = matching[best],
                                .is_exact = broken[best] == 0,
                                .is_exact_to_rounding = broken_widely[best] == 0};
    return SPB_OK;
}
