#include "ops/verify.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void verdict_set(verdict *outcome, verdict_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    outcome->kind = kind;
    vsnprintf(outcome->reason, sizeof outcome->reason, format, arguments);
    va_end(arguments);
}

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
    return expected->terms ? expected->terms[at]
                           : matrix_row_length(expected->host.a, position_of(expected, at).row);
}

static short_text value_text(spb_scalar value) {
    return value.im == 0 ? text_printf("%.17g", value.re)
                         : text_printf("%.17g%+.17gi", value.re, value.im);
}

static void explain(const reference *expected, const void *values, int64_t misses, int64_t first,
                    verdict *outcome) {
    bool is_vector = !expected->c.offsets && expected->y.cols == 1;
    position place = position_of(expected, first);
    verdict_set(outcome, VERDICT_WRONG,
                "%" PRId64 " of %" PRId64 " %s are off; row %" PRId64 "%s is %s, not %s", misses,
                expected->count, is_vector ? "rows" : "values", place.row + 1,
                is_vector ? "" : text_printf(", column %" PRId64, place.col + 1).text,
                value_text(value_get(expected->y.type, values, first)).text,
                value_text(reference_value(expected, first)).text);
}

static verdict judge_values(const reference *expected, const void *values) {
    precision limits = precision_of(expected->y.type);
    double max_rel_err = 0, scaled_err = 0;
    int64_t misses = 0, first_miss = INT64_MAX;
#pragma omp parallel for reduction(max : max_rel_err, scaled_err) reduction(+ : misses) reduction(min : first_miss)
    for (int64_t at = 0; at < expected->count; at++) {
        spb_scalar value = value_get(expected->y.type, values, at);
        long double re = expected->re[at], im = expected->im ? expected->im[at] : 0;
        double distance = (double)magnitude(value.re - re, value.im - im);
        double size = (double)magnitude(re, im), scale = expected->scale[at];
        if (isnan(distance))
            distance = INFINITY;
        /* SpMM has hundreds of millions of values, so the usual one gets no division or lookup. */
        if (size > 0 && distance > max_rel_err * size)
            max_rel_err = fmax(max_rel_err, distance / size);
        if (distance > 0 && !(distance <= scaled_err * scale))
            scaled_err = fmax(scaled_err, distance / scale);
        if (distance > 2 * EXTRA_STEPS * limits.unit * scale &&
            distance > error_bound(expected, terms_in(expected, at), scale)) {
            misses++;
            first_miss = min64(first_miss, at);
        }
    }
    verdict outcome = {.max_rel_err = max_rel_err, .scaled_err = scaled_err};
    if (misses)
        explain(expected, values, misses, first_miss, &outcome);
    return outcome;
}

verdict verify_dense(const reference *expected, const op_result *result) {
    return judge_values(expected, result->y);
}

/* Returns the first position at which the indices of C and of its pattern differ, or `count`. */
static int64_t first_difference(spb_index index, const void *indices, spb_index pattern_index,
                                const void *pattern_indices, int64_t count) {
    int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < count; at++)
        if (index_get(index, indices, at) != index_get(pattern_index, pattern_indices, at))
            first = min64(first, at);
    return first;
}

/* The columns are read only once all of the offsets have proved right. */
verdict verify_pattern(const reference *expected, const spb_matrix *c) {
    const spb_matrix *pattern = &expected->c;
    verdict outcome = {.max_rel_err = NAN, .scaled_err = NAN};
    if (c->nnz != pattern->nnz || c->rows != pattern->rows) {
        verdict_set(&outcome, VERDICT_WRONG, "C has %" PRId64 " entries, not %" PRId64, c->nnz,
                    pattern->nnz);
        return outcome;
    }
    int64_t row =
        first_difference(c->index, c->offsets, pattern->index, pattern->offsets, c->rows + 1);
    if (row <= c->rows) {
        verdict_set(&outcome, VERDICT_WRONG,
                    "C has %" PRId64 " entries before row %" PRId64 ", not %" PRId64,
                    matrix_offset(c, row), row + 1, matrix_offset(pattern, row));
        return outcome;
    }
    int64_t at =
        first_difference(c->index, c->col_index, pattern->index, pattern->col_index, c->nnz);
    if (at < c->nnz)
        verdict_set(&outcome, VERDICT_WRONG,
                    "row %" PRId64 " of C has column %" PRId64 " in place of %" PRId64,
                    position_of(expected, at).row + 1, matrix_col(c, at) + 1,
                    matrix_col(pattern, at) + 1);
    return outcome;
}

verdict verify_sparse(const reference *expected, const op_result *result) {
    verdict outcome = verify_pattern(expected, &result->c);
    return outcome.kind == VERDICT_RIGHT ? judge_values(expected, result->c.values) : outcome;
}
