#include "bench/verify.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long double re, im, size; /* `size` is the sum of the terms' magnitudes */
} wide_sum;

typedef struct {
    double unit, smallest, largest;
} precision;

static precision precision_of(spb_type type) {
    if (type == SPB_F64 || type == SPB_C128)
        return (precision){DBL_EPSILON / 2, DBL_MIN, DBL_MAX};
    return (precision){FLT_EPSILON / 2, FLT_MIN, FLT_MAX};
}

static inline long double magnitude(long double re, long double im) {
    return im == 0 ? fabsl(re) : sqrtl(re * re + im * im);
}

static inline void add_product(wide_sum *sum, spb_scalar a, long double re, long double im) {
    long double product_re = a.re * re - a.im * im, product_im = a.re * im + a.im * re;
    sum->re += product_re;
    sum->im += product_im;
    sum->size += magnitude(product_re, product_im);
}

static wide_sum multiply_row(const spb_matrix *csr, const void *x, int64_t row) {
    wide_sum sum = {0};
    bool is_complex = type_is_complex(csr->type);
    for (int64_t at = matrix_offset(csr, row), end = matrix_offset(csr, row + 1); at < end; at++) {
        spb_scalar a = value_get(csr->type, csr->values, at);
        spb_scalar b = value_get(csr->type, x, matrix_col(csr, at));
        if (is_complex) {
            add_product(&sum, a, b.re, b.im);
        } else {
            sum.re += (long double)a.re * b.re;
            sum.size += fabsl((long double)a.re * b.re);
        }
    }
    return sum;
}

static bool all_finite(spb_type type, const void *values, int64_t count) {
    bool finite = true;
#pragma omp parallel for reduction(&& : finite)
    for (int64_t i = 0; i < count; i++) {
        spb_scalar value = value_get(type, values, i);
        finite = finite && isfinite(value.re) && isfinite(value.im);
    }
    return finite;
}

static const char *first_not_finite(const spb_problem *problem, bool reads_y) {
    const spb_matrix *csr = problem->a;
    if (!all_finite(csr->type, csr->values, csr->nnz))
        return "the matrix";
    if (!all_finite(csr->type, problem->x, csr->cols))
        return "x";
    if (reads_y && !all_finite(type_of_result(csr->type), problem->y, csr->rows))
        return "y";
    bool scalars_finite =
        all_finite(SPB_C128, &problem->alpha, 1) && all_finite(SPB_C128, &problem->beta, 1);
    return scalars_finite ? NULL : "alpha or beta";
}

/* Returns whether some order of summing could overflow. */
static bool compute_rows(const spb_problem *problem, bool reads_y, reference *expected) {
    const spb_matrix *csr = problem->a;
    spb_type result_type = type_of_result(csr->type);
    double largest = precision_of(csr->type).largest;
    bool overflows = false;
#pragma omp parallel for schedule(dynamic, 512) reduction(|| : overflows)
    for (int64_t row = 0; row < csr->rows; row++) {
        wide_sum ax = multiply_row(csr, problem->x, row), total = {0};
        add_product(&total, problem->alpha, ax.re, ax.im);
        total.size = expected->alpha_size * ax.size;
        if (reads_y) {
            spb_scalar y = value_get(result_type, problem->y, row);
            add_product(&total, problem->beta, y.re, y.im);
        }
        overflows = overflows || ax.size > largest || total.size > largest;
        expected->scale[row] = (double)total.size;
        expected->re[row] = total.re;
        if (expected->im)
            expected->im[row] = total.im;
    }
    return overflows;
}

spb_status reference_compute(const spb_problem *problem, reference *expected, spb_error *error) {
    const spb_matrix *csr = problem->a;
    *expected = (reference){.csr = csr, .alpha_size = hypot(problem->alpha.re, problem->alpha.im)};
    bool reads_y = problem->beta.re != 0 || problem->beta.im != 0;
    const char *culprit = first_not_finite(problem, reads_y);
    if (culprit) {
        snprintf(expected->unverifiable, sizeof expected->unverifiable,
                 "%s has values that are not finite, or that overflow %s", culprit,
                 type_names[csr->type]);
        return SPB_OK;
    }
    RETURN_IF_FAILED(ALLOC(expected->scale, csr->rows, error));
    RETURN_IF_FAILED(ALLOC(expected->re, csr->rows, error));
    if (type_is_complex(csr->type))
        RETURN_IF_FAILED(ALLOC(expected->im, csr->rows, error));
    if (compute_rows(problem, reads_y, expected))
        snprintf(expected->unverifiable, sizeof expected->unverifiable, "the sums overflow %s",
                 type_names[type_of_result(csr->type)]);
    return SPB_OK;
}

void reference_free(reference *expected) {
    free(expected->re);
    free(expected->im);
    free(expected->scale);
    *expected = (reference){0};
}

/*
 * Any order of summing n products, then scaling and adding y, stays within n + 3 rounding units of
 * the scale to first order; twice that covers the higher orders and complex products. Each step
 * may also flush a subnormal to zero.
 */
static double allowed_error(const reference *expected, precision limits, int64_t row) {
    double steps =
        (double)(matrix_offset(expected->csr, row + 1) - matrix_offset(expected->csr, row)) + 3;
    return 2 * steps *
           (limits.unit * expected->scale[row] + limits.smallest * fmax(1, expected->alpha_size));
}

verdict reference_judge(const reference *expected, const void *y) {
    spb_type type = type_of_result(expected->csr->type);
    precision limits = precision_of(type);
    double relative = 0, scaled = 0;
    int64_t rows_off = 0, first_off = INT64_MAX;
#pragma omp parallel for reduction(max : relative, scaled) reduction(+ : rows_off)                 \
    reduction(min : first_off)
    for (int64_t row = 0; row < expected->csr->rows; row++) {
        spb_scalar got = value_get(type, y, row);
        long double re = expected->re[row], im = expected->im ? expected->im[row] : 0;
        double distance = (double)magnitude(got.re - re, got.im - im);
        double size = (double)magnitude(re, im);
        if (isnan(distance))
            distance = INFINITY;
        if (size > 0)
            relative = fmax(relative, distance / size);
        if (distance > 0)
            scaled = fmax(scaled, distance / expected->scale[row]);
        if (distance > allowed_error(expected, limits, row)) {
            rows_off++;
            first_off = min64(first_off, row);
        }
    }
    verdict result = {rows_off == 0, relative, scaled, ""};
    if (rows_off)
        snprintf(result.reason, sizeof result.reason,
                 "%" PRId64 " of %" PRId64 " rows are off; row %" PRId64 " is %.17g, not %.17g",
                 rows_off, expected->csr->rows, first_off + 1, value_get(type, y, first_off).re,
                 (double)expected->re[first_off]);
    return result;
}
