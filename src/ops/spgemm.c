/* C = alpha op(A) B, where all three are CSR. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/value.h"
#include "device/place.h"
#include "matrix/formats/csc.h"
#include "matrix/matrix.h"
#include "matrix/product.h"
#include "ops/operation.h"

#include <inttypes.h>
#include <stdio.h>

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

/* Each product searches for its entry of C, so that the reference shares no method with a kernel.
 */
static void sum_row(const spb_problem *problem, int64_t row, reference *expected) {
    const spb_matrix *a = problem->a, *b = problem->b, *c = &expected->c;
    for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
        int64_t inner = matrix_col(a, at), to = matrix_offset(c, row);
        for (int64_t from = matrix_offset(b, inner); from < matrix_offset(b, inner + 1);
             from++, to++) {
            if (matrix_col(c, to) != matrix_col(b, from))
                to = index_search(c->index, c->col_index, to, matrix_offset(c, row + 1),
                                  matrix_col(b, from));
            wide_sum sum = reference_load(expected, to);
            wide_add_term(&sum, expected->im, value_get(a->type, a->values, at),
                          value_get(b->type, b->values, from));
            reference_store(expected, to, sum);
            expected->terms[to]++;
        }
    }
}

/* For each entry of C: the reference, and three copies, which are the kernel's and two results. */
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

static spb_status compute_reference(const spb_problem *host, reference *expected,
                                    spb_error *error) {
    const spb_matrix *b = host->b;
    reference_begin(host, product_measure(host->a, b).products, expected);
    reference_check_factor(expected, "B", b->type, b->values, b->nnz);
    if (expected->unverifiable[0])
        return SPB_OK;
    RETURN_IF_FAILED(find_pattern(host, expected, error));
    return reference_sum(host, sum_row, expected, error);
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
    snprintf(heading->product, sizeof heading->product, "C = alpha %s B, where B is %s",
             op_a_symbol(facts->trans), facts->b_name ? facts->b_name : usual_b);
    if (facts->has_counts)
        snprintf(heading->counts, sizeof heading->counts, "C has %s entries, from %s products",
                 text_count(facts->c_nnz).text, text_count(facts->products).text);
}

const operation spgemm_operation = {
    .equation = "C = alpha A B",
    .takes = OP_TAKES_B,
    .formats = SPB_BIT(SPB_CSR) | SPB_BIT(SPB_TUNED) | SPB_BIT(SPB_PACKED),
    .usual_nrhs = 1,
    .waits_for_gpu = true, /* for the size of C */
    .complete_inputs = complete_inputs,
    .result_index = result_index,
    .make_operands = make_operands,
    .compute_reference = compute_reference,
    .place_operands = place_operands,
    .reset_result = reset_result,
    .result_values = result_values,
    .fetch_result = fetch_result,
    .verify = verify_sparse,
    .probe = probe_sparse,
    .bytes_beside_a = bytes_beside_a,
    .describe = describe,
};
