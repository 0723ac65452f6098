/* y = alpha op(A) x + beta y, where x and y are dense: SpMV with one column, SpMM with several. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "device/place.h"
#include "matrix/matrix.h"
#include "ops/dense_input.h"
#include "ops/operation.h"

#include <stdio.h>

enum { USUAL_SPMM_NRHS = 8, ALLOCATION_ALIGNMENT = 256 };

static bool reads_y(const spb_problem *problem) {
    return !scalar_is_zero(problem->beta);
}

static spb_status complete_inputs(op_inputs *inputs, const observer *watcher, spb_error *error) {
    int64_t inner = op_inner_size(inputs), outer = inputs->a->rows + inputs->a->cols - inner;
    RETURN_IF_FAILED(vector_read(inputs->x_name, watcher, &inputs->x, error));
    RETURN_IF_FAILED(vector_read(inputs->y_name, watcher, &inputs->y, error));
    for (int i = 0; i < inputs->nrhs_count; i++) {
        RETURN_IF_FAILED(vector_check(inputs->x_name, &inputs->x, inner, inputs->nrhs[i], error));
        RETURN_IF_FAILED(vector_check(inputs->y_name, &inputs->y, outer, inputs->nrhs[i], error));
    }
    return SPB_OK;
}

static spb_status make_operands(const op_inputs *inputs, spb_problem *host, spb_matrix *b,
                                spb_error *error) {
    (void)b;
    RETURN_IF_FAILED(vector_make(inputs->x_name, &inputs->x, dense_x(host),
                                 random_bits(inputs->seed, RANDOM_X), (void **)&host->x, error));
    RETURN_IF_FAILED(vector_make(inputs->y_name, &inputs->y, dense_y(host),
                                 random_bits(inputs->seed, RANDOM_Y), &host->y, error));
    if (!inputs->order)
        return SPB_OK;
    RETURN_IF_FAILED(dense_permute(dense_x(host), inputs->order, (void **)&host->x, error));
    return dense_permute(dense_y(host), inputs->order, &host->y, error);
}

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
    if (reads_y(host))
        reference_check_finite(expected, "y", y.type, host->y, y.rows * y.cols);
    return expected->unverifiable[0] ? SPB_OK : reference_sum(host, sum_row, expected, error);
}

static spb_status alloc_zeros(spb_place place, size_t bytes, void **memory, spb_error *error) {
    RETURN_IF_FAILED(place_alloc(place, memory, bytes, error));
    return place_fill(place, *memory, 0, bytes, error);
}

static spb_status place_operands(spb_problem *placed, spb_matrix *c, spb_error *error) {
    (void)c;
    spb_place place = placed->a->place;
    RETURN_IF_FAILED(alloc_zeros(place, dense_bytes(dense_x(placed)), (void **)&placed->x, error));
    return alloc_zeros(place, dense_bytes(dense_y(placed)), &placed->y, error);
}

static spb_status place_scratch(spb_problem *placed, void **memory, spb_error *error) {
    size_t y_start = round_up((int64_t)dense_bytes(dense_x(placed)), ALLOCATION_ALIGNMENT);
    RETURN_IF_FAILED(
        alloc_zeros(placed->a->place, y_start + dense_bytes(dense_y(placed)), memory, error));
    placed->x = *memory;
    placed->y = (char *)*memory + y_start;
    return SPB_OK;
}

/* Between the host, which has no padding, and `place`. With no `from`, it fills with `byte`. */
static spb_status copy_dense(spb_place place, dense_shape padded, bool to_host, char *to,
                             const char *from, int byte, spb_error *error) {
    bool has_gaps = padded.layout == SPB_COLUMN_MAJOR && padded.stored_rows != padded.rows;
    size_t size = type_size(padded.type), stride = padded.stored_rows * size;
    size_t bytes = padded.rows * (has_gaps ? 1 : padded.cols) * size;
    for (int64_t col = 0; col < (has_gaps ? padded.cols : 1); col++) {
        char *target = to + col * (to_host ? bytes : stride);
        RETURN_IF_FAILED(
            from ? place_copy(place, target, from + col * (to_host ? stride : bytes), bytes, error)
                 : place_fill(place, target, byte, bytes, error));
    }
    return SPB_OK;
}

static spb_status fill_operands(const spb_problem *host, const spb_problem *placed,
                                spb_error *error) {
    return copy_dense(placed->a->place, dense_x(placed), false, (void *)placed->x, host->x, 0,
                      error);
}

static spb_status reset_result(const spb_problem *host, const spb_problem *placed,
                               const spb_plan *plan, int byte, spb_error *error) {
    (void)plan;
    return copy_dense(placed->a->place, dense_y(placed), false, placed->y,
                      reads_y(placed) ? host->y : NULL, byte, error);
}

static value_span result_values(const spb_problem *placed) {
    dense_shape y = dense_y(placed);
    return (value_span){.place = placed->a->place,
                        .type = y.type,
                        .data = placed->y,
                        .count = y.stored_rows * y.cols};
}

static spb_status fetch_result(const spb_problem *placed, op_result *result, spb_error *error) {
    dense_shape y = dense_y(placed);
    result->shape = dense_packed(y, y.layout);
    /* All threads take the page faults, which would take the copy longer than its own work. */
    result->y = memory_zeroed((int64_t)dense_bytes(result->shape), 1, error);
    if (!result->y)
        return SPB_NO_MEMORY;
    return copy_dense(placed->a->place, y, true, result->y, placed->y, 0, error);
}

static double bytes_beside_a(const spb_problem *placed) {
    dense_shape x = dense_x(placed), y = dense_y(placed);
    x.stored_rows = min64(x.rows, placed->a->nnz);
    y.stored_rows = y.rows;
    return (double)dense_bytes(x) + (double)dense_bytes(y) * (reads_y(placed) ? 2 : 1);
}

static void describe_spmm(const op_facts *facts, op_heading *heading) {
    snprintf(heading->product, sizeof heading->product, "y = alpha %s x + beta y",
             op_a_symbol(facts->trans));
}

/* Plain SpMV goes without saying. */
static void describe_spmv(const op_facts *facts, op_heading *heading) {
    if (facts->trans != SPB_N)
        describe_spmm(facts, heading);
}

#define SHARED_MEMBERS                                                                             \
    .equation = "y = alpha A x + beta y", .formats = SPB_BIT(FORMAT_COUNT) - 1,                    \
    .complete_inputs = complete_inputs, .make_operands = make_operands,                            \
    .compute_reference = compute_reference, .place_operands = place_operands,                      \
    .place_scratch = place_scratch, .fill_operands = fill_operands, .reset_result = reset_result,  \
    .result_values = result_values, .fetch_result = fetch_result, .verify = verify_dense,          \
    .probe = probe_dense, .bytes_beside_a = bytes_beside_a

const operation spmv_operation = {
    SHARED_MEMBERS,
    .takes = OP_TAKES_VECTORS,
    .usual_nrhs = 1,
    .describe = describe_spmv,
};

const operation spmm_operation = {
    SHARED_MEMBERS,
    .takes = OP_TAKES_VECTORS | OP_TAKES_COLUMNS,
    .usual_nrhs = USUAL_SPMM_NRHS,
    .describe = describe_spmm,
};
