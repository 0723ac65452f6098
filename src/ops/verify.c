#include "ops/verify.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    int64_t row, col;
} position;

static position position_of(const reference *expected, int64_t at) {
    const spb_matrix *c = &expected->c;
    const dense_shape *y = &expected->y;
    if (c->offsets)
        return (position){.row = index_search(c->index, c->offsets, 0, c->rows, at + 1) - 1,
                          .col = matrix_col(c, at)};
    return y->layout == SPB_ROW_MAJOR ? (position){.row = at / y->cols, .col = at % y->cols}
                                      : (position){.row = at % y->rows, .col = at / y->rows};
}

static int64_t terms_in(const reference *expected, int64_t at) {
    if (expected->terms)
        return expected->terms[at];
    int64_t row = position_of(expected, at).row;
    return matrix_offset(expected->csr, row + 1) - matrix_offset(expected->csr, row);
}

static short_text value_text(spb_scalar value) {
    return value.im == 0 ? text_printf("%.17g", value.re)
                         : text_printf("%.17g%+.17gi", value.re, value.im);
}

static void explain(const reference *expected, const void *values, int64_t off, int64_t first,
                    verdict *found) {
    bool is_vector = !expected->c.offsets && expected->y.cols == 1;
    position where = position_of(expected, first);
    spb_scalar wanted = {(double)expected->re[first],
                         expected->im ? (double)expected->im[first] : 0};
    snprintf(found->reason, sizeof found->reason,
             "%" PRId64 " of %" PRId64 " %s are off; row %" PRId64 "%.32s is %.50s, not %.50s", off,
             expected->count, is_vector ? "rows" : "values", where.row + 1,
             is_vector ? "" : text_printf(", column %" PRId64, where.col + 1).text,
             value_text(value_get(expected->y.type, values, first)).text, value_text(wanted).text);
}

static verdict judge_values(const reference *expected, const void *values) {
    precision limits = precision_of(expected->y.type);
    double relative = 0, scaled = 0;
    int64_t off = 0, first_off = INT64_MAX;
#pragma omp parallel for reduction(max : relative, scaled) reduction(+ : off) reduction(min : first_off)
    for (int64_t at = 0; at < expected->count; at++) {
        spb_scalar got = value_get(expected->y.type, values, at);
        long double re = expected->re[at], im = expected->im ? expected->im[at] : 0;
        double distance = (double)magnitude(got.re - re, got.im - im);
        double size = (double)magnitude(re, im), scale = expected->scale[at];
        if (isnan(distance))
            distance = INFINITY;
        /* SpMM has hundreds of millions of values, so the usual one gets no division or lookup. */
        if (size > 0 && distance > relative * size)
            relative = fmax(relative, distance / size);
        if (distance > 0 && !(distance <= scaled * scale))
            scaled = fmax(scaled, distance / scale);
        if (distance > 2 * EXTRA_STEPS * limits.unit * scale &&
            distance > error_bound(expected, terms_in(expected, at), scale)) {
            off++;
            first_off = min64(first_off, at);
        }
    }
    verdict found = {.correct = off == 0, .max_rel_err = relative, .scaled_err = scaled};
    if (off)
        explain(expected, values, off, first_off, &found);
    return found;
}

/* Trusts none of the offsets of `got`. */
static bool pattern_differs(const spb_matrix *wanted, const spb_matrix *got, char *how,
                            size_t size) {
    if (got->nnz != wanted->nnz || got->rows != wanted->rows)
        return snprintf(how, size, "C has %" PRId64 " entries, not %" PRId64, got->nnz,
                        wanted->nnz);
    for (int64_t row = 0; row <= wanted->rows; row++)
        if (matrix_offset(got, row) != matrix_offset(wanted, row))
            return snprintf(how, size,
                            "C has %" PRId64 " entries before row %" PRId64 ", not %" PRId64,
                            matrix_offset(got, row), row + 1, matrix_offset(wanted, row));
    for (int64_t row = 0; row < wanted->rows; row++)
        for (int64_t at = matrix_offset(wanted, row); at < matrix_offset(wanted, row + 1); at++)
            if (matrix_col(got, at) != matrix_col(wanted, at))
                return snprintf(how, size,
                                "row %" PRId64 " of C has column %" PRId64 " in place of %" PRId64,
                                row + 1, matrix_col(got, at) + 1, matrix_col(wanted, at) + 1);
    return false;
}

verdict verify_dense(const reference *expected, const op_result *result) {
    return judge_values(expected, result->y);
}

verdict verify_pattern(const reference *expected, const spb_matrix *c) {
    verdict outcome = {.max_rel_err = NAN, .scaled_err = NAN};
    outcome.correct = !pattern_differs(&expected->c, c, outcome.reason, sizeof outcome.reason);
    return outcome;
}

verdict verify_sparse(const reference *expected, const op_result *result) {
    verdict outcome = verify_pattern(expected, &result->c);
    return outcome.correct ? judge_values(expected, result->c.values) : outcome;
}
