#include "ops/reference.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <stdio.h>
#include <stdlib.h>

double reference_check_finite(reference *expected, const char *operand, spb_type type,
                              const void *values, int64_t count) {
    bool is_finite = true;
    double largest = 0;
#pragma omp parallel for reduction(&& : is_finite) reduction(max : largest)
    for (int64_t i = 0; i < count; i++) {
        double size = value_magnitude(type, values, i);
        is_finite = is_finite && isfinite(size);
        largest = size > largest ? size : largest;
    }
    if (!is_finite && !expected->unverifiable[0])
        snprintf(expected->unverifiable, sizeof expected->unverifiable,
                 "%s has values that are not finite, or that overflow %s", operand,
                 type_names[expected->host.a->type]);
    return largest;
}

double reference_check_factor(reference *expected, const char *operand, spb_type type,
                              const void *values, int64_t count) {
    double largest = reference_check_finite(expected, operand, type, values, count);
    expected->largest_factor = fmax(expected->largest_factor, largest);
    if (expected->alpha_size * largest > precision_of(expected->y.type).largest &&
        !expected->unverifiable[0])
        snprintf(expected->unverifiable, sizeof expected->unverifiable,
                 "alpha times %s overflows %s", operand, type_names[expected->y.type]);
    return largest;
}

void reference_begin(const spb_problem *problem, int64_t products, reference *expected) {
    const spb_matrix *csr = problem->a;
    const spb_scalar scalars[] = {problem->alpha, problem->beta};
    dense_shape y = dense_y(problem);
    *expected = (reference){.host = *problem,
                            .y = y,
                            .count = y.rows * y.cols,
                            .products = products,
                            .alpha_size = hypot(problem->alpha.re, problem->alpha.im)};
    reference_check_finite(expected, "alpha or beta", SPB_C128, scalars, 2);
    expected->largest_entry =
        reference_check_factor(expected, "the matrix", csr->type, csr->values, csr->nnz);
}

wide_sum wide_scale(const reference *expected, wide_sum sum, int64_t at) {
    const spb_problem *problem = &expected->host;
    wide_sum total = {0};
    wide_add_product(&total, problem->alpha, sum.re, sum.im);
    total.size = expected->alpha_size * sum.size;
    if (!scalar_is_zero(problem->beta)) {
        spb_scalar y = value_get(expected->y.type, problem->y, at);
        wide_add_product(&total, problem->beta, y.re, y.im);
    }
    return total;
}

/* Applies alpha and beta. Returns whether some order of summing could overflow. */
static bool scale_sums(reference *expected) {
    double largest = precision_of(expected->y.type).largest;
    spb_scalar alpha = expected->host.alpha;
    bool is_scaled = alpha.re != 1 || alpha.im != 0 || !scalar_is_zero(expected->host.beta);
    bool overflows = false;
#pragma omp parallel for reduction(|| : overflows)
    for (int64_t at = 0; at < expected->count; at++) {
        overflows = overflows || expected->scale[at] > largest;
        if (!is_scaled)
            continue;
        wide_sum total = wide_scale(expected, reference_load(expected, at), at);
        overflows = overflows || total.size > largest;
        reference_store(expected, at, total);
    }
    return overflows;
}

spb_status reference_alloc(reference *expected, spb_error *error) {
    RETURN_IF_FAILED(ALLOC_ZEROED(expected->scale, expected->count, error));
    if (type_is_complex(expected->y.type))
        RETURN_IF_FAILED(ALLOC_ZEROED(expected->im, expected->count, error));
    return ALLOC_ZEROED(expected->re, expected->count, error);
}

spb_status reference_sum(row_summer *sum_row, reference *expected, spb_error *error) {
    RETURN_IF_FAILED(reference_alloc(expected, error));
    int64_t rows = expected->host.a->rows;
    /* Few rows may be long ones, so they are dealt out in small runs. */
#pragma omp parallel for schedule(dynamic, min64(1 + rows / 256, 256))
    for (int64_t row = 0; row < rows; row++)
        sum_row(&expected->host, row, expected);
    if (scale_sums(expected))
        snprintf(expected->unverifiable, sizeof expected->unverifiable, "the sums overflow %s",
                 type_names[expected->y.type]);
    return SPB_OK;
}

void reference_free(reference *expected) {
    free(expected->re);
    free(expected->im);
    free(expected->scale);
    free(expected->terms);
    free(expected->blind_rows);
    matrix_free(&expected->c);
    *expected = (reference){0};
}
