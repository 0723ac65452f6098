/* Problems that are judged against the reference. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "check/test_case.h"
#include "plan/audit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    data_kind kind;
    int64_t infinite_col;
    spb_scalar spare_value; /* It has room for the value that x does not have there now. */
} data_choice;

/* The integers are never 0, so that every dropped entry shows. */
static void fill(spb_type type, void *values, int64_t count, data_kind kind, uint64_t key) {
#pragma omp parallel for if (count > 65536)
    for (int64_t i = 0; i < count; i++) {
        spb_scalar value = {random_value(key, 2 * i), random_value(key, 2 * i + 1)};
        if (kind != ROUNDED)
            value = (spb_scalar){copysign(ceil(2 * fabs(value.re)), value.re), round(value.im)};
        value_set(type, values, i, value);
    }
}

static void mirror_values(const spb_matrix *a) {
    for (int64_t row = 0; row < a->rows; row++)
        for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
            int64_t col = matrix_col(a, at);
            if (col < row)
                value_move(type_size(a->type), a->values, at, a->values,
                           index_search(a->index, a->col_index, matrix_offset(a, col),
                                        matrix_offset(a, col + 1), row));
        }
}

/* Some counts are odd, some fill a vector load, and some take several passes or panels. */
static int64_t choose_nrhs(const test_case *self) {
    enum { MOST_WORK = 1500000 };
    static const int64_t widths[] = {3,   8, 1,  13,  2,  33, 4,   64, 24,
                                     512, 7, 16, 137, 65, 32, 129, 257};
    const spb_matrix *a = &self->shape->csr;
    bool has_columns =
        (operations[self->setting.op]->takes & OP_TAKES_COLUMNS) && !self->has_one_column;
    int64_t nrhs = has_columns ? widths[self->variation % COUNT_OF(widths)] : 1;
    while (nrhs > 2 && nrhs * (a->nnz + a->rows + a->cols) > MOST_WORK)
        nrhs = max64(nrhs / 2, 2);
    return nrhs;
}

static void fill_operands(const test_case *self, data_kind kind) {
    const spb_problem *problem = &self->data.problem;
    const op_conformance *conformance = &operations[self->setting.op]->conformance;
    const spb_matrix *a = problem->a, *b = problem->b;
    dense_shape x = dense_x(problem), y = dense_y(problem);
    fill(a->type, a->values, a->nnz, kind, random_bits(self->variation, 0));
    if (b)
        fill(b->type, b->values, b->nnz, kind, random_bits(self->variation, 1));
    if (problem->x) {
        fill(x.type, (void *)problem->x, x.rows * x.cols, kind, random_bits(self->variation, 1));
        fill(y.type, problem->y, y.rows * y.cols, kind, random_bits(self->variation, 2));
    }
    if (conformance->adapt_values)
        conformance->adapt_values(problem, kind != ROUNDED);
    else if (self->shape->values == SYMMETRIC_VALUES)
        mirror_values(a);
    else if (self->shape->values == EQUAL_VALUES)
        for (int64_t at = 1; at < a->nnz; at++)
            value_move(type_size(a->type), a->values, at, a->values, 0);
}

/* Puts the infinity into x, or takes it out again. */
static void swap_infinity(const test_case *self, data_choice *choice) {
    dense_shape x = dense_x(&self->data.problem);
    if (choice->kind != INFINITE_X || x.rows == 0)
        return;
    int64_t at = dense_at(&x, choice->infinite_col, 0);
    spb_scalar incoming = choice->spare_value;
    value_move(type_size(x.type), &choice->spare_value, 0, self->data.problem.x, at);
    value_move(type_size(x.type), (void *)self->data.problem.x, at, &incoming, 0);
}

/* The reference is of the finite x. Column 0 is where padding tends to point. */
static void plant_infinity(const test_case *self, data_choice *choice) {
    const spb_matrix *op_a = self->data.expected.host.a;
    dense_shape x = dense_x(&self->data.problem);
    choice->infinite_col =
        self->variation % 2 || op_a->nnz == 0 ? 0 : matrix_col(op_a, op_a->nnz / 2);
    value_set(x.type, &choice->spare_value, 0, (spb_scalar){INFINITY, 0});
    /* A solve may mark the unknowns that it still waits for with this NaN. */
    if (operations[self->setting.op]->conformance.infinity == INFINITY_SPREADS &&
        self->variation / 4 % 2)
        memset(&choice->spare_value, POISON_BYTE, sizeof choice->spare_value);
    swap_infinity(self, choice);
}

static spb_status set_up(test_case *self, spb_error *error) {
    spb_status status;
    data_choice *choice = self->context;
    combination setting = self->setting;
    const operation *op = operations[setting.op];
    operand_kind kind = {.type = setting.type,
                         .storage = self->storage,
                         .index = setting.index,
                         .nrhs = choose_nrhs(self),
                         .layout = setting.layout};
    op_inputs inputs = {.op = setting.op,
                        .trans = setting.trans,
                        .alpha = {1, 0},
                        .a = &self->shape->csr,
                        .x_name = "zeros",
                        .y_name = "zeros"};
    double imaginary = type_is_complex(setting.type);
    if (self->is_scaled)
        inputs.alpha = (spb_scalar){choice->kind == ROUNDED ? 0.7 : -2, imaginary};
    if (self->is_scaled && (op->takes & OP_TAKES_Y))
        inputs.beta = (spb_scalar){choice->kind == ROUNDED ? -1.3 : 3, -imaginary};
    if (self->shape->b.offsets)
        TRY(matrix_cast(&self->shape->b, SPB_F64, self->shape->b.index, &inputs.b, error));
    else if (op->conformance.choose_inputs)
        TRY(op->conformance.choose_inputs(&inputs, self->variation, error));
    TRY(operands_make(&inputs, kind, CONVERT_AUTO, NAN, &self->data, error));
    fill_operands(self, choice->kind);
    TRY(operands_expect(&inputs, &self->data, error));
    if (choice->kind == INFINITE_X)
        plant_infinity(self, choice);
done:
    op_inputs_free(&inputs);
    return status;
}

/* Whether the block that holds this row and column has an entry. */
static bool touches(const spb_matrix *csr, int64_t row, int64_t col, int64_t block) {
    int64_t top = row - row % block, end = matrix_offset(csr, min64(top + block, csr->rows));
    for (int64_t at = matrix_offset(csr, top); at < end; at++)
        if (matrix_col(csr, at) / block == col / block)
            return true;
    return false;
}

/* Replaces the rows that the infinity may have reached by what they would be without it. */
static spb_status excuse_infinity(const reference *expected, int64_t col, const runnable *subject,
                                  op_result *result, spb_error *error) {
    const backend_traits *backend = backend_named(subject->kernel->backend);
    const spb_problem *problem = subject->problem;
    int64_t block = problem->a->format == SPB_BSR ? problem->a->block : 1;
    for (int64_t row = 0; row < result->shape.rows; row++) {
        int64_t at = dense_at(&result->shape, row, 0);
        bool is_finite = isfinite(value_get(result->shape.type, result->y, at).re);
        if (is_finite && touches(expected->host.a, row, col, 1))
            return FAIL(error, SPB_FAILED, "the infinity did not reach row %" PRId64, row + 1);
        bool may_leak =
            backend->leaks_infinity &&
            backend->leaks_infinity(subject->kernel, problem, subject->plan->variant, row, col);
        if (!is_finite && (may_leak || touches(expected->host.a, row, col, block)))
            value_set(result->shape.type, result->y, at, reference_value(expected, at));
    }
    return SPB_OK;
}

/* Does the same for a solve, in which a row depends on x through the rows that it uses. */
static spb_status excuse_spread(const reference *expected, int64_t first_row, op_result *result,
                                spb_error *error) {
    const spb_matrix *t = expected->host.a;
    spb_type type = result->shape.type;
    bool *is_reached;
    spb_status status = ALLOC_ZEROED(is_reached, t->rows, error);
    for (int64_t step = 0; step < t->rows && status == SPB_OK; step++) {
        int64_t row = triangle_row_at(t, expected->host.is_upper, step);
        is_reached[row] = row == first_row;
        for (int64_t at = matrix_offset(t, row); at < matrix_offset(t, row + 1); at++)
            is_reached[row] |= is_reached[matrix_col(t, at)];
        if (is_reached[row] && scalar_is_finite(value_get(type, result->y, row)))
            status = FAIL(error, SPB_FAILED, "the infinity did not reach row %" PRId64, row + 1);
        if (is_reached[row])
            value_set(type, result->y, row, reference_value(expected, row));
    }
    free(is_reached);
    return status;
}

static spb_status judge(const test_case *self, const runnable *subject, op_result *result,
                        spb_error *error) {
    data_choice *choice = self->context;
    if (self->right_result.y && op_result_same(&self->right_result, result))
        return SPB_OK;
    if (choice->kind == INFINITE_X)
        RETURN_IF_FAILED(
            subject->op->conformance.infinity == INFINITY_SPREADS
                ? excuse_spread(&self->data.expected, choice->infinite_col, result, error)
                : excuse_infinity(&self->data.expected, choice->infinite_col, subject, result,
                                  error));
    swap_infinity(self, choice); /* A solve is verified against x itself. */
    verdict outcome = subject->op->verify(&self->data.expected, result);
    swap_infinity(self, choice);
    if (outcome.kind != VERDICT_RIGHT)
        return FAIL(error, SPB_FAILED, "%s", outcome.reason);
    if (choice->kind != ROUNDED && outcome.scaled_err != 0)
        return FAIL(error, SPB_FAILED, "not exact: the scaled error is %g", outcome.scaled_err);
    return SPB_OK;
}

/* This audits as a benchmark does, so it also shows whether one would accuse a sound kernel. */
static spb_status audit_as_timed(const test_case *self, runnable *subject, const op_result *first,
                                 spb_error *error) {
    spb_status status;
    audit checks;
    bool as_graph = self->variation / 5 % 2 == 0 && !subject->op->waits_for_gpu;
    workload work = candidate_workload(subject->candidates.chosen);
    timed_path path = {.work = &work,
                       .probes = &self->owner->machine.probes,
                       .mode = as_graph ? TIMING_WARM : TIMING_STREAM,
                       .batch = 2};
    TRY(audit_begin(subject, &self->data.expected, first, &checks, error));
    TRY(audit_timed_path(&checks, &path, error));
    /* On the GPU, these shapes take less time than a launch varies by. */
    if (subject->kernel->place == SPB_HOST && kernel_is_plugin(subject->kernel))
        TRY(audit_kept_result(&checks, &path, 0, error));
    if (!audit_is_open(&checks))
        TRY(FAIL(error, SPB_FAILED, "%s", checks.outcome.reason));
done:
    timed_path_free(&path);
    return status;
}

/* The second run shows what the first left behind, and tests any claim to repeat bit for bit. */
static spb_status run_twice(test_case *self, int kernel, runnable *subject, spb_error *error) {
    (void)kernel;
    spb_status status;
    bool is_finite = ((const data_choice *)self->context)->kind != INFINITE_X;
    op_result first = {0}, second = {0};
    TRY(runnable_run(subject, &first, error));
    /* spbench's own kernels are many, so only a sample of their cases is audited. */
    if (is_finite && !self->shape->large &&
        (kernel_is_plugin(subject->kernel) || self->variation % 5 == 0))
        TRY(audit_as_timed(self, subject, &first, error));
    TRY(runnable_run(subject, &second, error));
    const char *damage;
    TRY(runnable_find_damage(subject, &damage, error));
    if (damage)
        TRY(FAIL(error, SPB_FAILED, "%s", damage));
    bool repeats = op_result_same(&first, &second);
    TRY(judge(self, subject, &first, error));
    if (!repeats)
        TRY(judge(self, subject, &second, error));
    if (subject->plan->deterministic ? !repeats : subject->problem->deterministic)
        TRY(FAIL(error, SPB_FAILED, "it does not repeat bit for bit"));
    if (is_finite && first.y && !self->right_result.y) {
        self->right_result = first;
        first = (op_result){0};
    }
done:
    op_result_free(&first);
    op_result_free(&second);
    return status;
}

void test_against_reference(test_case self, data_kind kind) {
    static const char *const data_names[] = {"integers", "integers", "random values",
                                             "an infinity in x"};
    self.is_scaled = kind == EXACT_SCALED || kind == ROUNDED;
    self.data_name = text_printf("%s", data_names[kind]);
    self.set_up = set_up;
    self.examine = run_twice;
    self.context = &(data_choice){.kind = kind};
    test_case_run(&self);
}
