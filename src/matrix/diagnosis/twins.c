#include "matrix/diagnosis/twins.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <math.h>
#include <stdlib.h>

const char *const twin_kind_names[TWIN_KINDS] = {"symmetric", "skew-symmetric", "hermitian",
                                                 "skew-hermitian"};

/*
 * Assembly often sums two twins' terms in different orders. Where the terms cancel, the noise that
 * is left is small only beside the rest of the row, and one of the twins may not be stored at all.
 */
static const double ROUNDING = 1e-12;

typedef struct {
    int64_t off_diagonal, paired;
    int64_t matching[TWIN_KINDS], broken[TWIN_KINDS], broken_widely[TWIN_KINDS];
} tally;

/* -1 if it has none. */
static int64_t find_twin(const spb_matrix *csr, int64_t row, int64_t col) {
    int64_t end = matrix_offset(csr, col + 1);
    int64_t at = index_search(csr->index, csr->col_index, matrix_offset(csr, col), end, row);
    return at < end && matrix_col(csr, at) == row ? at : -1;
}

/* The largest finite magnitude in a row. */
static double row_size(const spb_matrix *csr, int64_t row) {
    double size = 0;
    for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
        spb_scalar value = value_get(csr->type, csr->values, at);
        double magnitude = fabs(value.re) + fabs(value.im);
        size = isfinite(magnitude) ? fmax(size, magnitude) : size;
    }
    return size;
}

static void count_entry(const spb_matrix *csr, const double *row_sizes, int64_t row, int64_t at,
                        tally *counts) {
    /* The smaller row counts, or a penalty on one diagonal entry would hide any difference. */
    double tolerance = ROUNDING * fmin(row_sizes[row], row_sizes[matrix_col(csr, at)]);
    bool is_off = matrix_col(csr, at) != row;
    int64_t twin_at = is_off ? find_twin(csr, row, matrix_col(csr, at)) : at;
    spb_scalar value = value_get(csr->type, csr->values, at);
    spb_scalar twin = twin_at < 0 ? (spb_scalar){0} : value_get(csr->type, csr->values, twin_at);
    counts->off_diagonal += is_off;
    counts->paired += is_off && twin_at >= 0;
    for (int kind = 0; kind < TWIN_KINDS; kind++) {
        double re = kind & TWIN_NEGATED ? -twin.re : twin.re;
        double im = kind == TWIN_NEGATED || kind == TWIN_CONJUGATE ? -twin.im : twin.im;
        bool is_equal = value.re == re && value.im == im;
        bool is_close = fabs(value.re - re) + fabs(value.im - im) < tolerance;
        counts->matching[kind] += is_off && is_equal;
        counts->broken[kind] += !is_equal;
        counts->broken_widely[kind] += !is_equal && !is_close;
    }
}

static void add_tally(tally *sum, const tally *part) {
    sum->off_diagonal += part->off_diagonal;
    sum->paired += part->paired;
    for (int kind = 0; kind < TWIN_KINDS; kind++) {
        sum->matching[kind] += part->matching[kind];
        sum->broken[kind] += part->broken[kind];
        sum->broken_widely[kind] += part->broken_widely[kind];
    }
}

spb_status twins_count(const spb_matrix *csr, twin_counts *counts, spb_error *error) {
    tally all = {0};
    double *row_sizes;
    RETURN_IF_FAILED(ALLOC(row_sizes, csr->rows, error));
#pragma omp parallel
    {
        tally part = {0};
#pragma omp for schedule(dynamic, 1024)
        for (int64_t row = 0; row < csr->rows; row++)
            row_sizes[row] = row_size(csr, row);
#pragma omp for schedule(dynamic, 1024)
        for (int64_t row = 0; row < csr->rows; row++)
            for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++)
                count_entry(csr, row_sizes, row, at, &part);
#pragma omp critical
        add_tally(&all, &part);
    }
    free(row_sizes);
    twin_kind best = TWIN_EQUAL;
    for (twin_kind kind = TWIN_NEGATED; kind < TWIN_KINDS; kind++)
        if (all.broken_widely[kind] < all.broken_widely[best] ||
            (all.broken_widely[kind] == all.broken_widely[best] &&
             all.broken[kind] < all.broken[best]))
            best = kind;
    *counts = (twin_counts){.off_diagonal = all.off_diagonal,
                            .paired = all.paired,
                            .kind = best,
                            .matching = all.matching[best],
                            .is_exact = all.broken[best] == 0,
                            .is_exact_to_rounding = all.broken_widely[best] == 0};
    return SPB_OK;
}
