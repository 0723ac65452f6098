/*
 * op(T) y = alpha x, where T is a triangle of A with every diagonal entry stored. The error in y
 * grows with T's condition, so a result is judged by its backward error: substitution in any order
 * leaves each row's residual within the bound of a sum of that row's terms.
 */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/dense_inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The row that substitution solves at this step. */
static int64_t row_at_step(const spb_problem *problem, int64_t step) {
    return triangle_row_at(problem->a, problem->is_upper, step);
}

static spb_status complete_inputs(op_inputs *inputs, const observer *watcher, spb_error *error) {
    const spb_matrix *a = inputs->a;
    if (a->rows != a->cols)
        return FAIL(error, SPB_BAD_INPUT,
                    "%s: --op=spsv needs a square matrix, and this is %s x %s", inputs->a_name,
                    text_count(a->rows).text, text_count(a->cols).text);
    if (triangle_needs_pivots(triangle_spec_named(inputs->triangle, inputs->diagonal)) &&
        refuse_pivot_fault(csr_find_pivot_fault(a), "use --diagonal=unit or --diagonal=dominant",
                           error) != SPB_OK) {
        error_prefix(error, "%s", inputs->a_name);
        return SPB_BAD_INPUT;
    }
    return dense_inputs_read(inputs, watcher, error);
}

static void add_to(spb_type type, void *values, int64_t at, spb_scalar term) {
    spb_scalar sum = value_get(type, values, at);
    value_set(type, values, at, (spb_scalar){sum.re + term.re, sum.im + term.im});
}

/* Each pivot becomes 1 plus the magnitudes of the other entries in its row of op(T). */
static void make_dominant(const spb_matrix *t, spb_trans trans) {
    for (int64_t row = 0; row < t->rows; row++)
        value_set(t->type, t->values, csr_pivot_at(t, row), (spb_scalar){1, 0});
    for (int64_t row = 0; row < t->rows; row++)
        for (int64_t at = matrix_offset(t, row); at < matrix_offset(t, row + 1); at++)
            if (matrix_col(t, at) != row)
                add_to(t->type, t->values,
                       csr_pivot_at(t, trans == SPB_N ? row : matrix_col(t, at)),
                       (spb_scalar){value_magnitude(t->type, t->values, at), 0});
}

/* T is derived from A as it was read, so every type gets a rounding of the same system. */
static spb_status make_operands(const op_inputs *inputs, spb_problem *host, spb_matrix *t,
                                spb_error *error) {
    spb_status status;
    triangle_spec spec = triangle_spec_named(inputs->triangle, inputs->diagonal);
    spb_matrix wide;
    TRY(triangle_take_pattern(inputs->a, spec.is_upper, &wide, error));
    triangle_take_values(inputs->a, spec, &wide);
    if (spec.diagonal == DIAGONAL_DOMINANT && host->trans != SPB_N)
        make_dominant(&wide, host->trans);
    TRY(matrix_cast(&wide, host->a->type, host->a->index, t, error));
    host->a = t;
    host->is_upper = spec.is_upper == (host->trans == SPB_N);
    TRY(dense_inputs_make(inputs, host, NULL, error));
done:
    matrix_free(&wide);
    return status;
}

static wide_sum right_hand_side(const spb_problem *problem, int64_t row) {
    wide_sum side = {0};
    wide_add_term(&side, true, problem->alpha, value_get(problem->a->type, problem->x, row));
    return side;
}

/*
 * Substitutes in long double. A row's own unknown is still 0 when its terms are subtracted. The
 * solution serves only for `max_rel_err` and `storage_err`, which are never judged.
 */
static spb_status compute_reference(const spb_problem *host, reference *expected,
                                    spb_error *error) {
    const spb_matrix *t = host->a;
    reference_begin(host, t->nnz, expected);
    reference_check_factor(expected, "x", t->type, host->x, t->rows);
    RETURN_IF_FAILED(triangle_count_levels(t, host->is_upper, &expected->levels, error));
    RETURN_IF_FAILED(reference_alloc(expected, error));
    for (int64_t step = 0; step < t->rows; step++) {
        int64_t row = row_at_step(host, step);
        wide_sum rest = right_hand_side(host, row), y = {0};
        for (int64_t at = matrix_offset(t, row); at < matrix_offset(t, row + 1); at++) {
            wide_sum unknown = reference_load(expected, matrix_col(t, at));
            wide_add_product(&rest, value_get(t->type, t->values, at), -unknown.re, -unknown.im);
        }
        spb_scalar pivot = value_get(t->type, t->values, csr_pivot_at(t, row));
        long double size = magnitude(pivot.re, pivot.im);
        wide_add_product(&y, (spb_scalar){pivot.re, -pivot.im}, rest.re / size / size,
                         rest.im / size / size);
        reference_store(expected, row, y);
    }
    return SPB_OK;
}

/*
 * Rounding errors can grow until a sound kernel overflows where the reference does not. So a row
 * that fails is excused if its own step can overflow, given the unknowns that the kernel found. A
 * kernel may invert the pivot first, and may apply alpha last.
 */
static verdict_kind judge_row(const reference *expected, const void *y, int64_t row,
                              double *backward_error) {
    const spb_matrix *t = expected->host.a;
    int64_t start = matrix_offset(t, row), end = matrix_offset(t, row + 1);
    int64_t pivot = expected->host.is_upper ? start : end - 1;
    wide_sum residual = right_hand_side(&expected->host, row);
    double size_before_pivot = (double)residual.size;
    for (int64_t at = start; at < end; at++) {
        spb_scalar unknown = value_get(t->type, y, matrix_col(t, at));
        wide_add_product(&residual, value_get(t->type, t->values, at), -unknown.re, -unknown.im);
        if (at != pivot)
            size_before_pivot +=
                value_magnitude(t->type, t->values, at) * hypot(unknown.re, unknown.im);
    }
    double distance = (double)magnitude(residual.re, residual.im);
    *backward_error = isfinite(distance) ? (double)(distance / residual.size) : INFINITY;
    if (isfinite(distance) && isfinite((double)residual.size) &&
        distance <= error_bound(expected, end - start, (double)residual.size))
        return VERDICT_RIGHT;
    double unscaled =
        size_before_pivot / (expected->alpha_size > 0 ? fmin(expected->alpha_size, 1) : 1);
    double gain = fmax(1, 1 / value_magnitude(t->type, t->values, pivot));
    return (unscaled + 1) * gain < precision_of(t->type).largest / 4 ? VERDICT_WRONG
                                                                     : VERDICT_UNDECIDED;
}

static double forward_error(const reference *expected, const void *y, int64_t row) {
    wide_sum exact = reference_load(expected, row);
    spb_scalar value = value_get(expected->y.type, y, row);
    long double distance = magnitude(value.re - exact.re, value.im - exact.im);
    return exact.size > 0 ? (double)(distance / exact.size) : 0;
}

/* The first row that fails is the one to judge by, since later ones build on it. */
static verdict verify(const reference *expected, const op_result *result) {
    int64_t rows = expected->count, steps_left = 0; /* from the first step that fails */
    double max_rel_err = 0, scaled_err = 0;
#pragma omp parallel for reduction(max : max_rel_err, scaled_err, steps_left)
    for (int64_t step = 0; step < rows; step++) {
        int64_t row = row_at_step(&expected->host, step);
        double backward_error;
        if (judge_row(expected, result->y, row, &backward_error) != VERDICT_RIGHT)
            steps_left = max64(steps_left, rows - step);
        scaled_err = fmax(scaled_err, backward_error);
        max_rel_err = fmax(max_rel_err, forward_error(expected, result->y, row));
    }
    verdict outcome = {.max_rel_err = max_rel_err, .scaled_err = scaled_err};
    if (steps_left == 0)
        return outcome;
    int64_t row = row_at_step(&expected->host, rows - steps_left);
    double backward_error;
    if (judge_row(expected, result->y, row, &backward_error) == VERDICT_WRONG)
        verdict_set(&outcome, VERDICT_WRONG, "row %" PRId64 " is off: its backward error is %.2g",
                    row + 1, backward_error);
    else
        verdict_set(&outcome, VERDICT_UNDECIDED,
                    "the solution overflows %s in row %" PRId64 "; try --diagonal=dominant",
                    type_names[expected->y.type], row + 1);
    return outcome;
}

/*
 * With small integers in T and y, this makes a system that every kernel solves exactly: the pivots
 * become powers of two, and x becomes op(T) y. The solution is then alpha y.
 */
static void make_exact(const spb_problem *host) {
    const spb_matrix *t = host->a;
    memset((void *)host->x, 0, dense_bytes(dense_x(host)));
    for (int64_t row = 0; row < t->rows; row++) {
        value_set(t->type, t->values, csr_pivot_at(t, row), (spb_scalar){row % 3 ? 2 : -1, 0});
        for (int64_t at = matrix_offset(t, row); at < matrix_offset(t, row + 1); at++) {
            int64_t col = matrix_col(t, at);
            spb_scalar entry = value_get(t->type, t->values, at);
            entry.im = host->trans == SPB_H ? -entry.im : entry.im;
            wide_sum term = {0};
            wide_add_term(&term, true, entry,
                          value_get(t->type, host->y, host->trans == SPB_N ? col : row));
            add_to(t->type, (void *)host->x, host->trans == SPB_N ? row : col,
                   (spb_scalar){(double)term.re, (double)term.im});
        }
    }
}

static void judge_exact(const spb_problem *exact, const spb_matrix *op_t, const void *y,
                        verdict *outcome) {
    for (int64_t step = 0; step < op_t->rows; step++) {
        int64_t row = row_at_step(exact, step);
        double solution = exact->alpha.re * probe_sign(row, 0);
        spb_scalar value = value_get(op_t->type, y, row);
        if (value.re != solution || value.im != 0) {
            probe_report_inexact(op_t->type, matrix_row_length(op_t, row) + 1,
                                 text_printf("row %" PRId64, row + 1), value.re, solution, outcome);
            return;
        }
    }
}

/* The terms of a row all have one sign, so that no set of lost entries can cancel. */
static spb_status probe(const spb_problem *host, reference *expected, probed_kernel kernel,
                        verdict *outcome, spb_error *error) {
    spb_status status;
    spb_matrix t = {0};
    op_result result = {0};
    spb_problem exact = *host;
    exact.a = &t;
    exact.alpha = probe_alpha(host);
    exact.x = exact.y = NULL;
    TRY(probe_signs(host->a, &t, error));
    TRY(dense_inputs_make(&(op_inputs){.x_name = "zeros", .y_name = "zeros"}, &exact, NULL, error));
    for (int64_t row = 0; row < t.rows; row++)
        value_set(t.type, exact.y, row, (spb_scalar){probe_sign(row, 0), 0});
    make_exact(&exact);
    TRY(kernel.run(kernel.context, &exact, &result, error));
    judge_exact(&exact, expected->host.a, result.y, outcome);
done:
    free(t.values);
    free((void *)exact.x);
    free(exact.y);
    op_result_free(&result);
    return status;
}

/* A pivot takes one division, and every other entry a multiplication and a subtraction. */
static double flops(const spb_problem *problem) {
    return flops_of_products(problem) - (double)problem->a->rows;
}

static void describe(const op_facts *facts, op_heading *heading) {
    snprintf(heading->equation, sizeof heading->equation,
             "T%s y = alpha x, where T is A's %s triangle with a %s diagonal",
             trans_mark(facts->trans), facts->triangle, facts->diagonal);
}

/* A shape that is not square has most of its entries on one side of the diagonal. */
static spb_status choose_inputs(op_inputs *inputs, int variation, spb_error *error) {
    enum { MOST_ROWS = 2000000 };
    const spb_matrix *a = inputs->a;
    inputs->triangle = triangle_names[a->rows == a->cols ? variation / 2 % 2 : a->rows < a->cols];
    inputs->diagonal = "unit";
    return max64(a->rows, a->cols) > MOST_ROWS ? FAIL(error, SPB_UNSUPPORTED, "too many rows")
                                               : SPB_OK;
}

static void adapt_values(const spb_problem *host, bool is_exact) {
    if (is_exact)
        make_exact(host);
    else
        make_dominant(host->a, host->trans);
}

const operation spsv_operation = {
    .takes = OP_TAKES_X | OP_TAKES_TRIANGLE,
    .formats = FORMATS_FROM_CSR,
    .types = SPB_ALL_TYPES & ~SPB_BIT(SPB_F16) & ~SPB_BIT(SPB_BF16),
    .call_name = "solves",
    .tries_every_baseline = true,
    .flop_rule = "2 for each entry of T off the diagonal, and 1 for each row",
    .operands = &dense_operands,
    .complete_inputs = complete_inputs,
    .make_operands = make_operands,
    .compute_reference = compute_reference,
    .verify = verify,
    .probe = probe,
    .flops = flops,
    .describe = describe,
    .conformance = {.full = {.small = {[USUAL_CASES] = 1, [VARIED_CASES] = 1},
                             .large = {[USUAL_CASES] = 1}},
                    .quick = {.small = {[VARIED_CASES] = 0.2}},
                    .infinity = INFINITY_SPREADS,
                    .choose_inputs = choose_inputs,
                    .adapt_values = adapt_values},
};
