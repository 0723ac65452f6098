/* C = alpha op(A) B, where all three are CSR. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/value.h"
#include "device/place.h"
#include "io/load.h"
#include "matrix/formats/csc.h"
#include "matrix/matrix.h"
#include "matrix/product.h"
#include "ops/operation.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* Without --b, B is A, or A's transpose where the sizes need that. */
static spb_status complete_inputs(op_inputs *inputs, const observer *watcher, spb_error *error) {
    (void)watcher;
    int64_t inner = op_inner_size(inputs);
    if (op_inputs_b(inputs)->rows == inner)
        return SPB_OK;
    if (inputs->b_name)
        return FAIL(error, SPB_BAD_INPUT,
                    "%s: B has %" PRId64 " rows, but %s%s has %" PRId64 " columns", inputs->b_name,
                    inputs->b.rows, inputs->trans == SPB_N ? "" : "the transpose of ",
                    inputs->a_name, inner);
    spb_status status = csr_transpose(inputs->a, &inputs->b, error);
    if (status != SPB_OK)
        error_prefix(error, "the transpose of %s", inputs->a_name);
    return status;
}

static spb_status make_operands(const op_inputs *inputs, spb_problem *host, spb_matrix *b,
                                spb_error *error) {
    bool b_is_a = op_inputs_b(inputs) == inputs->a;
    host->b = b_is_a ? host->a : b;
    return b_is_a ? SPB_OK : matrix_cast(&inputs->b, host->a->type, host->a->index, b, error);
}

/* The pattern is known, so a table of its columns takes each product to its entry of C. */
static void sum_row(const spb_problem *problem, int64_t row, reference *expected) {
    const spb_matrix a = *problem->a, b = *problem->b, *c = &expected->c;
    int64_t *entry_of_column = expected->scratch + omp_get_thread_num() * b.cols;
    reference sums = {.re = expected->re, .im = expected->im, .scale = expected->scale};
    int64_t *terms = expected->terms;
    for (int64_t to = matrix_offset(c, row), end = matrix_offset(c, row + 1); to < end; to++)
        entry_of_column[matrix_col(c, to)] = to;
    for (int64_t at = matrix_offset(&a, row); at < matrix_offset(&a, row + 1); at++) {
        int64_t inner = matrix_col(&a, at), end = matrix_offset(&b, inner + 1);
        spb_scalar factor = value_get(a.type, a.values, at);
        for (int64_t from = matrix_offset(&b, inner); from < end; from++) {
            int64_t to = entry_of_column[matrix_col(&b, from)];
            wide_sum sum = reference_load(&sums, to);
            wide_add_term(&sum, sums.im, factor, value_get(b.type, b.values, from));
            reference_store(&sums, to, sum);
            terms[to]++;
        }
    }
}

/* Each entry of C is held in the reference, in the kernel, and in two fetched results. */
static double bytes_to_verify(spb_type type, spb_index index) {
    return (type_is_complex(type) ? 48.0 : 32.0) +
           3.0 * (double)(type_size(type) + index_size(index));
}

/* A product that is too large to verify is refused later, so its count need not be finished. */
static spb_status result_index(const spb_matrix *op_a, const spb_matrix *b, spb_index *index,
                               spb_error *error) {
    double most_entries = machine_available_memory() / bytes_to_verify(SPB_F32, SPB_I32);
    return product_index(op_a, b, (int64_t)most_entries, index, error);
}

static spb_status find_pattern(const spb_problem *problem, reference *expected, spb_error *error) {
    double entry_bytes = bytes_to_verify(expected->y.type, problem->a->index);
    double available = machine_available_memory();
    spb_status status = product_pattern(problem->a, problem->b, (int64_t)(available / entry_bytes),
                                        &expected->c, error);
    if (status != SPB_OK) {
        error_prefix(error,
                     "verifying the product needs %.0f bytes for each entry, and %s is available",
                     entry_bytes, text_bytes(available).text);
        return status;
    }
    expected->count = expected->c.nnz;
    return ALLOC_ZEROED(expected->terms, expected->count, error);
}

/* The reference is trusted where it would show the loss of a term far below the mean. */
static bool could_hide_a_term(const reference *expected) {
    static const double SMALL_TERM = 1e-3;
    bool could_hide = false;
#pragma omp parallel for reduction(|| : could_hide)
    for (int64_t at = 0; at < expected->count; at++) {
        double scale = expected->scale[at], mean_term = scale / (double)expected->terms[at];
        if (scale > 0 || expected->alpha_size == 0)
            could_hide |=
                error_bound(expected, expected->terms[at], scale) > SMALL_TERM * mean_term;
    }
    return could_hide;
}

static spb_status compute_reference(const spb_problem *host, reference *expected,
                                    spb_error *error) {
    const spb_matrix *b = host->b;
    reference_begin(host, product_measure(host->a, b).products, expected);
    reference_check_factor(expected, "B", b->type, b->values, b->nnz);
    if (expected->unverifiable[0])
        return SPB_OK;
    RETURN_IF_FAILED(find_pattern(host, expected, error));
    RETURN_IF_FAILED(ALLOC(expected->scratch, omp_get_max_threads() * b->cols, error));
    spb_status status = reference_sum(sum_row, expected, error);
    free(expected->scratch);
    expected->scratch = NULL;
    expected->needs_probe = status == SPB_OK && could_hide_a_term(expected);
    return status;
}

/* In the probe, an entry of C is alpha times its own sign times the number of its terms. */
static void judge_row(const reference *expected, double alpha, const spb_matrix *c, int64_t row,
                      verdict *outcome) {
    for (int64_t at = matrix_offset(c, row); at < matrix_offset(c, row + 1); at++) {
        int64_t col = matrix_col(c, at), terms = expected->terms[at];
        double sum = alpha * (double)terms * probe_sign(row, col);
        spb_scalar value = value_get(c->type, c->values, at);
        if (outcome->kind != VERDICT_WRONG && (value.re != sum || value.im != 0))
            probe_report_inexact(c->type, terms,
                                 text_printf("row %" PRId64 ", column %" PRId64, row + 1, col + 1),
                                 value.re, sum, outcome);
    }
}

/* The threads only find the first row with a fault, so that the verdict does not depend on them. */
static void judge_counts(const reference *expected, double alpha, const spb_matrix *c,
                         verdict *outcome) {
    int64_t first_row = c->rows;
    verdict row_outcome = *outcome;
#pragma omp parallel for schedule(dynamic, 64) firstprivate(row_outcome) reduction(min : first_row)
    for (int64_t row = 0; row < c->rows; row++) {
        judge_row(expected, alpha, c, row, &row_outcome);
        if (row_outcome.kind != VERDICT_RIGHT)
            first_row = min64(first_row, row);
    }
    for (int64_t row = first_row; row < c->rows && outcome->kind != VERDICT_WRONG; row++)
        judge_row(expected, alpha, c, row, outcome);
}

static spb_status probe(const spb_problem *host, reference *expected, probed_kernel kernel,
                        verdict *outcome, spb_error *error) {
    if (!expected->needs_probe)
        return SPB_OK;
    spb_status status;
    spb_matrix a = {0}, b = {0};
    op_result result = {0};
    spb_problem exact = *host;
    exact.a = &a;
    exact.b = &b;
    exact.alpha = probe_alpha(host);
    TRY(probe_signs(host->a, &a, error));
    TRY(probe_signs(host->b, &b, error));
    TRY(kernel.run(kernel.context, &exact, &result, error));
    *outcome = verify_pattern(expected, &result.c);
    if (outcome->kind == VERDICT_RIGHT)
        judge_counts(expected, exact.alpha.re, &result.c, outcome);
done:
    free(a.values);
    free(b.values);
    op_result_free(&result);
    return status;
}

static spb_status place_operands(spb_problem *placed, spb_matrix *c, spb_error *error) {
    (void)error;
    *c = product_shaped(dense_y(placed).rows, placed->b);
    placed->c = c;
    return SPB_OK;
}

/* Overwrites C's arrays, so that a kernel cannot keep an earlier pattern without saying so. */
static spb_status reset_result(const spb_problem *host, const spb_problem *placed,
                               const spb_plan *plan, int byte, spb_error *error) {
    (void)host;
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(placed->c, arrays);
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        if (*arrays[i].data && (!plan->keeps_pattern || arrays[i].data == &placed->c->values))
            RETURN_IF_FAILED(place_fill(placed->c->place, *arrays[i].data, byte,
                                        arrays[i].count * arrays[i].item_size, error));
    return SPB_OK;
}

static value_span result_values(const spb_problem *placed) {
    const spb_matrix *c = placed->c;
    return (value_span){.place = c->place, .type = c->type, .data = c->values, .count = c->nnz};
}

static spb_status fetch_result(const spb_problem *placed, op_result *result, spb_error *error) {
    const spb_matrix *c = placed->c;
    if (!c->offsets || c->nnz < 0 || c->stored != c->nnz ||
        (c->nnz > 0 && (!c->col_index || !c->values)))
        return FAIL(error, SPB_FAILED, "the kernel did not give C its size and its arrays");
    return c->place == SPB_HOST ? matrix_cast(c, c->type, c->index, &result->c, error)
                                : matrix_transfer(c, &result->c, error);
}

static double bytes_beside_a(const spb_problem *placed) {
    spb_matrix b = *placed->b; /* Only the rows of B that A's columns name are read. */
    b.rows = min64(b.rows, placed->a->nnz);
    b.nnz = b.stored = min64(b.nnz, placed->products);
    return matrix_bytes(&b) + matrix_bytes(placed->c);
}

static void describe(const op_facts *facts, op_heading *heading) {
    const char *usual_b = facts->is_square || facts->trans != SPB_N ? "A" : "A^T";
    snprintf(heading->equation, sizeof heading->equation, "C = alpha A%s B, where B is %s",
             trans_mark(facts->trans), facts->b_name ? facts->b_name : usual_b);
    if (facts->has_counts)
        snprintf(heading->counts, sizeof heading->counts,
                 "C has %s entries, from %s products: %.2f for each entry",
                 text_count(facts->c_nnz).text, text_count(facts->products).text,
                 (double)facts->products / (double)max64(facts->c_nnz, 1));
}

/* B is the transpose of op(A) where that makes few enough products, and in turn a random matrix. */
static spb_status choose_b(op_inputs *inputs, int variation, spb_error *error) {
    enum { MOST_ENTRIES = 2000000, MOST_PRODUCTS = 300000 };
    const spb_matrix *a = inputs->a;
    spb_matrix *b = &inputs->b;
    if (a->nnz >= MOST_ENTRIES)
        return FAIL(error, SPB_UNSUPPORTED, "too many entries");
    RETURN_IF_FAILED(csr_transpose(a, b, error));
    bool is_plain = inputs->trans == SPB_N;
    int64_t products = (is_plain ? product_measure(a, b) : product_measure(b, a)).products;
    bool is_random = products > MOST_PRODUCTS || (variation % 4 == 1 && op_inner_size(inputs) > 0);
    if (is_random || !is_plain)
        matrix_free(b); /* Without a B, A stands in. */
    if (!is_random)
        return SPB_OK;
    loaded_matrix random;
    short_text recipe = text_printf("gen:uniform,rows=%" PRId64 ",cols=%d,degree=3",
                                    op_inner_size(inputs), variation % 3 ? 70 : 50000);
    RETURN_IF_FAILED(
        load_csr(recipe.text, &(load_options){.seed = variation}, NULL, &random, error));
    *b = random.matrix;
    return SPB_OK;
}

static const operand_handling sparse_operands = {
    .place = place_operands,
    .reset_result = reset_result,
    .result_values = result_values,
    .fetch_result = fetch_result,
    .bytes_beside_a = bytes_beside_a,
};

const operation spgemm_operation = {
    .takes = OP_TAKES_B,
    .formats = FORMATS_FROM_CSR,
    .types = SPB_ALL_TYPES,
    .waits_for_gpu = true, /* The host needs the size of C. */
    .operands = &sparse_operands,
    .complete_inputs = complete_inputs,
    .result_index = result_index,
    .make_operands = make_operands,
    .compute_reference = compute_reference,
    .verify = verify_sparse,
    .probe = probe,
    .flops = flops_of_products,
    .describe = describe,
    .conformance = {.full = {.small = {[USUAL_CASES] = 1, [VARIED_CASES] = 0.5},
                             .large = {[USUAL_CASES] = 1}},
                    .quick = {.small = {[VARIED_CASES] = 0.2}},
                    .choose_inputs = choose_b},
};
