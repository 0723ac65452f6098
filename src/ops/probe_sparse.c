/*
 * The probe of C = alpha op(A) B. A kernel may have copied both factors, so it is prepared again,
 * for the same patterns with values of 1 and -1. Then every sum is exact in any order. Each index
 * has a random sign, and each entry the product of its row's and its column's, so that an entry of
 * C is its own sign times the number of its terms.
 */
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/probe.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The reference is trusted where it would show the loss of a term this far below the mean. */
static const double SMALL_TERM = 1e-3;

static bool is_blind(const reference *expected) {
    bool blind = false;
#pragma omp parallel for reduction(|| : blind)
    for (int64_t at = 0; at < expected->count; at++) {
        double scale = expected->scale[at], mean_term = scale / (double)expected->terms[at];
        blind =
            blind || ((scale > 0 || expected->alpha_size == 0) &&
                      error_bound(expected, expected->terms[at], scale) > SMALL_TERM * mean_term);
    }
    return blind;
}

static double sign_at(int64_t row, int64_t col) {
    return random_below(0, row, 2) == random_below(0, col, 2) ? 1 : -1;
}

/* `signs` borrows the pattern, and has values of its own. */
static spb_status make_signs(const spb_matrix *factor, spb_matrix *signs, spb_error *error) {
    *signs = *factor;
    signs->values = memory_alloc(factor->nnz, type_size(factor->type), error);
    if (!signs->values)
        return SPB_NO_MEMORY;
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t row = 0; row < signs->rows; row++)
        for (int64_t at = matrix_offset(signs, row); at < matrix_offset(signs, row + 1); at++)
            value_set(signs->type, signs->values, at,
                      (spb_scalar){sign_at(row, matrix_col(signs, at)), 0});
    return SPB_OK;
}

static void judge_counts(const reference *expected, double alpha, const spb_matrix *c,
                         verdict *outcome) {
    double most_exact = 1 / precision_of(c->type).unit;
    for (int64_t row = 0; row < c->rows; row++)
        for (int64_t at = matrix_offset(c, row); at < matrix_offset(c, row + 1); at++) {
            double terms = (double)expected->terms[at];
            double sum = alpha * terms * sign_at(row, matrix_col(c, at));
            spb_scalar value = value_get(c->type, c->values, at);
            if (terms <= most_exact && value.re == sum && value.im == 0)
                continue;
            *outcome = (verdict){.correct = false, .is_undecided = terms > most_exact};
            if (outcome->is_undecided) {
                snprintf(outcome->reason, sizeof outcome->reason,
                         "in %s, rounding could hide a lost term of row %" PRId64,
                         type_names[c->type], row + 1);
                continue;
            }
            snprintf(outcome->reason, sizeof outcome->reason,
                     "it is wrong in another product, which was chosen to show what this one "
                     "cannot: with values of 1 and -1, row %" PRId64 ", column %" PRId64
                     " is %.17g, not %.17g",
                     row + 1, matrix_col(c, at) + 1, value.re, sum);
            return;
        }
}

spb_status probe_sparse(const spb_problem *host, reference *expected, probed_kernel kernel,
                        verdict *outcome, spb_error *error) {
    if (!is_blind(expected))
        return SPB_OK;
    spb_status status;
    spb_matrix a = {0}, b = {0};
    op_result result = {0};
    spb_problem problem = *host;
    problem.a = &a;
    problem.b = &b;
    /* Kernels have a path of their own for an alpha of 1. */
    problem.alpha = (spb_scalar){host->alpha.re == 1 && host->alpha.im == 0 ? 1 : -2, 0};
    TRY(make_signs(host->a, &a, error));
    TRY(make_signs(host->b, &b, error));
    TRY(kernel.multiply(kernel.context, &problem, &result, error));
    *outcome = verify_pattern(expected, &result.c);
    if (outcome->correct)
        judge_counts(expected, problem.alpha.re, &result.c, outcome);
done:
    free(a.values);
    free(b.values);
    op_result_free(&result);
    return status;
}
