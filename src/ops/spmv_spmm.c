/* y = alpha op(A) x + beta y, where x and y are dense: SpMV with one column, SpMM with several. */
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/dense_inputs.h"

#include <stdio.h>

static void sum_row(const spb_problem *problem, int64_t row, reference *expected) {
    const spb_matrix *a = problem->a;
    dense_shape x = dense_x(problem);
    for (int64_t rhs = 0; rhs < x.cols; rhs++) {
        wide_sum sum = {0};
        for (int64_t at = matrix_offset(a, row), end = matrix_offset(a, row + 1); at < end; at++)
            wide_add_term(&sum, expected->im, value_get(a->type, a->values, at),
                          value_get(a->type, problem->x, dense_at(&x, matrix_col(a, at), rhs)));
        reference_store(expected, dense_at(&expected->y, row, rhs), sum);
    }
}

static spb_status compute_reference(const spb_problem *host, reference *expected,
                                    spb_error *error) {
    dense_shape x = dense_x(host), y = dense_y(host);
    reference_begin(host, host->a->nnz * y.cols, expected);
    reference_check_factor(expected, "x", x.type, host->x, x.rows * x.cols);
    if (!scalar_is_zero(host->beta))
        reference_check_finite(expected, "y", y.type, host->y, y.rows * y.cols);
    return expected->unverifiable[0] ? SPB_OK : reference_sum(sum_row, expected, error);
}

static void describe_spmm(const op_facts *facts, op_heading *heading) {
    snprintf(heading->equation, sizeof heading->equation, "y = alpha A%s x + beta y",
             trans_mark(facts->trans));
}

/* Plain SpMV goes without saying. */
static void describe_spmv(const op_facts *facts, op_heading *heading) {
    if (facts->trans != SPB_N)
        describe_spmm(facts, heading);
}

#define SHARED_MEMBERS                                                                             \
    .formats = SPB_BIT(FORMAT_COUNT) - 1, .types = SPB_ALL_TYPES, .operands = &dense_operands,     \
    .complete_inputs = dense_inputs_read, .make_operands = dense_inputs_make,                      \
    .compute_reference = compute_reference, .verify = verify_dense, .probe = probe_dense,          \
    .flops = flops_of_products

const operation spmv_operation = {
    SHARED_MEMBERS,
    .takes = OP_TAKES_X | OP_TAKES_Y | OP_TAKES_STORAGE,
    .describe = describe_spmv,
    .conformance = {.full = {.small = {[USUAL_CASES] = 4, [VARIED_CASES] = 2},
                             .large = {[USUAL_CASES] = 1, [SINGLE_CASES] = 1, [VARIED_CASES] = 1}},
                    .quick = {.small = {[VARIED_CASES] = 1}, .large = {[USUAL_CASES] = 1}},
                    .infinity = INFINITY_CONFINED,
                    .packings = ALL_PACKINGS},
};

const operation spmm_operation = {
    SHARED_MEMBERS,
    .takes = OP_TAKES_X | OP_TAKES_Y | OP_TAKES_COLUMNS | OP_TAKES_STORAGE,
    .describe = describe_spmm,
    .conformance = {.full = {.small = {[USUAL_CASES] = 1, [VARIED_CASES] = 1},
                             .large = {[USUAL_CASES] = 1}},
                    .quick = {.small = {[VARIED_CASES] = 0.2}},
                    .infinity = INFINITY_CONFINED,
                    .packings = SAMPLED_PACKINGS},
};
