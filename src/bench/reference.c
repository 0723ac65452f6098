#include "bench/reference.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "matrix/product.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long double re, im, size; /* `size` is the sum of the terms' magnitudes */
} wide_sum;

static inline void add_product(wide_sum *sum, spb_scalar a, long double re, long double im) {
    long double product_re = a.re * re - a.im * im, product_im = a.re * im + a.im * re;
    sum->re += product_re;
    sum->im += product_im;
    sum->size += magnitude(product_re, product_im);
}

static inline void add_term(wide_sum *sum, bool is_complex, spb_scalar a, spb_scalar b) {
    if (is_complex) {
        add_product(sum, a, b.re, b.im);
    } else {
        sum->re += (long double)a.re * b.re;
        sum->size += fabsl((long double)a.re * b.re);
    }
}

static bool all_finite(spb_type type, const void *values, int64_t count) {
    bool finite = true;
#pragma omp parallel for reduction(&& : finite)
    for (int64_t i = 0; i < count; i++) {
        spb_scalar value = value_get(type, values, i);
        finite = finite && scalar_is_finite(value);
    }
    return finite;
}

static bool reads_y(const spb_problem *problem) {
    return !scalar_is_zero(problem->beta);
}

static const char *first_not_finite(const spb_problem *problem) {
    const spb_matrix *csr = problem->a, *b = problem->b;
    dense_shape x = dense_x(problem), y = dense_y(problem);
    if (!all_finite(csr->type, csr->values, csr->nnz))
        return "the matrix";
    if (b ? !all_finite(b->type, b->values, b->nnz)
          : !all_finite(x.type, problem->x, x.rows * x.cols))
        return b ? "B" : "x";
    if (reads_y(problem) && !all_finite(y.type, problem->y, y.rows * y.cols))
        return "y";
    bool scalars_finite =
        all_finite(SPB_C128, &problem->alpha, 1) && all_finite(SPB_C128, &problem->beta, 1);
    return scalars_finite ? NULL : "alpha or beta";
}

static void store(reference *expected, int64_t at, wide_sum sum) {
    expected->scale[at] = (double)sum.size;
    expected->re[at] = sum.re;
    if (expected->im)
        expected->im[at] = sum.im;
}

static wide_sum load(const reference *expected, int64_t at) {
    return (wide_sum){expected->re[at], expected->im ? expected->im[at] : 0, expected->scale[at]};
}

static void sum_dense_row(const spb_problem *problem, int64_t row, reference *expected) {
    const spb_matrix *a = problem->a;
    dense_shape x = dense_x(problem);
    for (int64_t rhs = 0; rhs < x.cols; rhs++) {
        wide_sum sum = {0};
        for (int64_t at = matrix_offset(a, row), end = matrix_offset(a, row + 1); at < end; at++)
            add_term(&sum, expected->im, value_get(a->type, a->values, at),
                     value_get(a->type, problem->x, dense_at(&x, matrix_col(a, at), rhs)));
        store(expected, dense_at(&expected->y, row, rhs), sum);
    }
}

/* Each product looks its entry up, which no kernel here does. */
static void sum_sparse_row(const spb_problem *problem, int64_t row, reference *expected) {
    const spb_matrix *a = problem->a, *b = problem->b, *c = &expected->c;
    for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
        int64_t inner = matrix_col(a, at), to = matrix_offset(c, row);
        for (int64_t from = matrix_offset(b, inner); from < matrix_offset(b, inner + 1);
             from++, to++) {
            if (matrix_col(c, to) != matrix_col(b, from))
                to = index_search(c->index, c->col_index, to, matrix_offset(c, row + 1),
                                  matrix_col(b, from));
            wide_sum sum = load(expected, to);
            add_term(&sum, expected->im, value_get(a->type, a->values, at),
                     value_get(b->type, b->values, from));
            store(expected, to, sum);
            expected->terms[to]++;
        }
    }
}

/* Applies alpha and beta. Returns whether some order of summing could overflow. */
static bool scale_sums(const spb_problem *problem, reference *expected) {
    double largest = precision_of(expected->y.type).largest;
    bool overflows = false;
#pragma omp parallel for reduction(|| : overflows)
    for (int64_t at = 0; at < expected->count; at++) {
        wide_sum sum = load(expected, at), total = {0};
        add_product(&total, problem->alpha, sum.re, sum.im);
        total.size = expected->alpha_size * sum.size;
        if (reads_y(problem)) {
            spb_scalar y = value_get(expected->y.type, problem->y, at);
            add_product(&total, problem->beta, y.re, y.im);
        }
        overflows = overflows || sum.size > largest || total.size > largest;
        store(expected, at, total);
    }
    return overflows;
}

/* The first test spares a search for a pattern that cannot fit. */
static spb_status find_pattern(const spb_problem *problem, reference *expected, spb_error *error) {
    /* The reference, and three copies of C: the kernel's, and two runs' results. */
    double entry_bytes =
        (type_is_complex(expected->y.type) ? 48.0 : 32.0) +
        3.0 * (double)(type_size(expected->y.type) + index_size(problem->a->index));
    const char *what = "verifying the product";
    double fewest = (double)product_measure(problem->a, problem->b).fewest_entries;
    RETURN_IF_FAILED(memory_require(fewest * entry_bytes, what, error));
    RETURN_IF_FAILED(product_pattern(problem->a, problem->b, &expected->c, error));
    expected->count = expected->c.nnz;
    RETURN_IF_FAILED(memory_require((double)expected->count * entry_bytes, what, error));
    return ALLOC_ZEROED(expected->terms, expected->count, error);
}

static spb_status compute_values(const spb_problem *problem, reference *expected,
                                 spb_error *error) {
    if (problem->b)
        RETURN_IF_FAILED(find_pattern(problem, expected, error));
    RETURN_IF_FAILED(ALLOC_ZEROED(expected->scale, expected->count, error));
    RETURN_IF_FAILED(ALLOC_ZEROED(expected->re, expected->count, error));
    if (type_is_complex(expected->y.type))
        RETURN_IF_FAILED(ALLOC_ZEROED(expected->im, expected->count, error));
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t row = 0; row < problem->a->rows; row++)
        (problem->b ? sum_sparse_row : sum_dense_row)(problem, row, expected);
    if (scale_sums(problem, expected))
        snprintf(expected->unverifiable, sizeof expected->unverifiable, "the sums overflow %s",
                 type_names[expected->y.type]);
    return SPB_OK;
}

spb_status reference_compute(const spb_problem *problem, reference *expected, spb_error *error) {
    const spb_matrix *csr = problem->a;
    dense_shape y = dense_y(problem);
    *expected = (reference){.csr = csr,
                            .y = y,
                            .count = y.rows * y.cols,
                            .products = problem->b ? product_measure(csr, problem->b).products
                                                   : csr->nnz * y.cols,
                            .alpha_size = hypot(problem->alpha.re, problem->alpha.im)};
    const char *culprit = first_not_finite(problem);
    if (!culprit)
        return compute_values(problem, expected, error);
    snprintf(expected->unverifiable, sizeof expected->unverifiable,
             "%s has values that are not finite, or that overflow %s", culprit,
             type_names[csr->type]);
    return SPB_OK;
}

void reference_free(reference *expected) {
    free(expected->re);
    free(expected->im);
    free(expected->scale);
    free(expected->terms);
    matrix_free(&expected->c);
    *expected = (reference){0};
}
