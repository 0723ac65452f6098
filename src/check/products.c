/* Problems that are judged against the reference. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"
#include "base/value.h"
#include "bench/operands.h"
#include "check/trial.h"
#include "matrix/formats/csc.h"
#include "matrix/product.h"
#include "plan/audit.h"
#include "plan/plausibility.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const data_names[] = {"integers", "integers", "random values",
                                         "an infinity in x"};

typedef struct {
    data_kind kind;
    int64_t infinite_col;
    op_result accepted;   /* of an earlier kernel: the same bits need not be judged again */
    bool keeps_no_result; /* The trial has had two problems, whose results differ. */
} data_choice;

static data_choice *choice_of(const trial *with) {
    return with->context;
}

format_spec varied_spec(spb_format format, bool column_blocks, const test_shape *pattern,
                        int variation) {
    static const int64_t blocks[] = {2, 3, 4, 5, 6, 8, 16, 1, 7, 11, 33},
                         slices[] = {32, 1, 7, 64, 2};
    if (format == SPB_BSR)
        return (format_spec){.format = format,
                             .block = blocks[variation % (pattern->large ? 2 : COUNT_OF(blocks))],
                             .column_blocks = column_blocks};
    if (format == SPB_SELL)
        return (format_spec){.format = format,
                             .block = pattern->large ? 2 : slices[variation % COUNT_OF(slices)],
                             .column_blocks = false};
    return (format_spec){.format = format, .block = 0, .column_blocks = false};
}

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

/* The transpose of op(A) where that makes few enough products, and in turn a random matrix. */
static spb_status choose_b(const trial *with, spb_matrix *b, spb_error *error) {
    enum { MOST_PRODUCTS = 300000 };
    const spb_matrix *a = &with->pattern->csr;
    RETURN_IF_FAILED(csr_transpose(a, b, error));
    bool is_plain = with->of.trans == SPB_N;
    int64_t inner = is_plain ? a->cols : a->rows;
    int64_t products = (is_plain ? product_measure(a, b) : product_measure(b, a)).products;
    bool is_random = products > MOST_PRODUCTS || (with->variation % 4 == 1 && inner > 0);
    if (is_random || !is_plain)
        matrix_free(b); /* without one, B is A */
    short_text recipe = text_printf("uniform,rows=%" PRId64 ",cols=%d,degree=3", inner,
                                    with->variation % 3 ? 70 : 50000);
    return is_random ? shape_generate(recipe.text, with->variation, b, error) : SPB_OK;
}

/* Odd ones, those that fill a vector load, and those that take several passes or panels. */
static int64_t choose_nrhs(const trial *with) {
    enum { MOST_WORK = 1500000 };
    static const int64_t widths[] = {3,   8, 1,  13,  2,  33, 4,   64, 24,
                                     512, 7, 16, 137, 65, 32, 129, 257};
    const spb_matrix *a = &with->pattern->csr;
    int64_t nrhs = widths[with->variation % COUNT_OF(widths)];
    while (nrhs > 2 && nrhs * (a->nnz + a->rows + a->cols) > MOST_WORK)
        nrhs = max64(nrhs / 2, 2);
    return nrhs;
}

static spb_status make_operands(trial *with, bool is_scaled, spb_error *error) {
    combination of = with->of;
    double imaginary = type_is_complex(of.type);
    settings wanted = {.op = of.op, .trans = of.trans, .alpha = {1, 0}};
    if (is_scaled) {
        wanted.alpha = (spb_scalar){choice_of(with)->kind == ROUNDED ? 0.7 : -2, imaginary};
        if (of.op != SPB_SPGEMM)
            wanted.beta = (spb_scalar){choice_of(with)->kind == ROUNDED ? -1.3 : 3, -imaginary};
    }
    op_inputs inputs = {.a = &with->pattern->csr, .x_name = "zeros", .y_name = "zeros"};
    int64_t nrhs = of.op == SPB_SPMM && !with->tally->gives_one_column ? choose_nrhs(with) : 1;
    spb_status status = of.op == SPB_SPGEMM ? choose_b(with, &inputs.b, error) : SPB_OK;
    if (status == SPB_OK)
        status = operands_make(
            &inputs, &wanted,
            (operand_kind){.type = of.type, .index = of.index, .nrhs = nrhs, .layout = of.layout},
            NAN, NULL, &with->data, error);
    matrix_free(&inputs.b);
    return status;
}

static spb_status set_up(trial *with, bool is_scaled, spb_error *error) {
    RETURN_IF_FAILED(make_operands(with, is_scaled, error));
    spb_problem *problem = &with->data.problem;
    const spb_matrix *a = problem->a, *b = problem->b;
    dense_shape x = dense_x(problem), y = dense_y(problem);
    fill(a->type, a->values, a->nnz, choice_of(with)->kind, random_bits(with->variation, 0));
    if (with->pattern->values == SYMMETRIC_VALUES)
        mirror_values(a);
    for (int64_t at = 1; with->pattern->values == EQUAL_VALUES && at < a->nnz; at++)
        value_move(type_size(a->type), a->values, at, a->values, 0);
    if (b) {
        fill(b->type, b->values, b->nnz, choice_of(with)->kind, random_bits(with->variation, 1));
        return operands_expect(&with->data, error);
    }
    fill(x.type, (void *)problem->x, x.rows * x.cols, choice_of(with)->kind,
         random_bits(with->variation, 1));
    fill(y.type, problem->y, y.rows * y.cols, choice_of(with)->kind,
         random_bits(with->variation, 2));
    RETURN_IF_FAILED(operands_expect(&with->data, error));

    /* Column 0 is where padding tends to point. */
    const spb_matrix *op_a = with->data.expected.csr;
    choice_of(with)->infinite_col =
        with->variation % 2 || a->nnz == 0 ? 0 : matrix_col(op_a, a->nnz / 2);
    if (choice_of(with)->kind == INFINITE_X && x.rows > 0)
        value_set(x.type, (void *)problem->x, dense_at(&x, choice_of(with)->infinite_col, 0),
                  (spb_scalar){INFINITY, 0});
    return SPB_OK;
}

static spb_status set_up_unscaled(trial *with, spb_error *error) {
    op_result_free(&choice_of(with)->accepted);
    choice_of(with)->keeps_no_result = true;
    return set_up(with, false, error);
}

static bool touches(const spb_matrix *csr, int64_t row, int64_t col, int64_t block) {
    int64_t top = row - row % block, end = matrix_offset(csr, min64(top + block, csr->rows));
    for (int64_t at = matrix_offset(csr, top); at < end; at++)
        if (matrix_col(csr, at) / block == col / block)
            return true;
    return false;
}

/* In cuSPARSE 12.6.3, two algorithms of SpMM let an infinity reach rows that do not use it. */
static bool is_known_to_leak(const trial *with, const runnable *ready, int64_t row) {
    const spb_kernel *kernel = ready->kernel;
    if (kernel->op != SPB_SPMM || strcmp(kernel->backend, "cusparse") != 0 ||
        (kernel->format != SPB_CSR && kernel->format != SPB_CSC))
        return false;
    if (strcmp(ready->plan->variant, "alg3") == 0)
        return type_size(with->of.type) == 2;
    return strcmp(ready->plan->variant, "alg1") == 0 && choice_of(with)->infinite_col == 0 &&
           row == with->data.expected.csr->rows - 1;
}

/* Replaces the rows that the infinity may have reached by what they would be without it. */
static spb_status excuse_infinity(const trial *with, const runnable *ready, op_result *got,
                                  spb_error *error) {
    const reference *expected = &with->data.expected;
    const spb_matrix *a = ready->problem->a;
    int64_t block = a->format == SPB_BSR ? a->block : 1;
    for (int64_t row = 0; row < got->shape.rows; row++) {
        int64_t at = dense_at(&got->shape, row, 0);
        bool finite = isfinite(value_get(got->shape.type, got->y, at).re);
        if (finite && touches(expected->csr, row, choice_of(with)->infinite_col, 1))
            return FAIL(error, SPB_FAILED, "the infinity did not reach row %" PRId64, row + 1);
        if (!finite && (is_known_to_leak(with, ready, row) ||
                        touches(expected->csr, row, choice_of(with)->infinite_col, block)))
            value_set(got->shape.type, got->y, at,
                      (spb_scalar){(double)expected->re[at],
                                   expected->im ? (double)expected->im[at] : 0});
    }
    return SPB_OK;
}

static spb_status judge(const trial *with, const runnable *ready, op_result *got,
                        spb_error *error) {
    if (choice_of(with)->accepted.y && op_result_same(&choice_of(with)->accepted, got))
        return SPB_OK;
    if (choice_of(with)->kind == INFINITE_X)
        RETURN_IF_FAILED(excuse_infinity(with, ready, got, error));
    verdict found = with->data.op->verify(&with->data.expected, got);
    if (!found.correct)
        return FAIL(error, SPB_FAILED, "%s", found.reason);
    if (choice_of(with)->kind != ROUNDED && found.scaled_err != 0)
        return FAIL(error, SPB_FAILED, "not exact: the scaled error is %g", found.scaled_err);
    return SPB_OK;
}

/* As a benchmark would, so that it also shows whether a benchmark would accuse a sound kernel. */
static spb_status audit_as_timed(const trial *with, runnable *ready, const op_result *first,
                                 spb_error *error) {
    spb_status status;
    audit checks;
    bool as_graph = with->variation / 5 % 2 == 0 && !with->data.op->waits_for_gpu;
    workload work = runnable_workload(ready);
    timed_path path = {.work = &work,
                       .probes = &with->tally->machine.probes,
                       .mode = as_graph ? TIMING_WARM : TIMING_STREAM,
                       .batch = 2};
    TRY(audit_begin(ready, &with->data.expected, first, &checks, error));
    TRY(audit_timed_path(&checks, &path, error));
    /* On the GPU, these shapes take less time than a launch varies by. */
    if (ready->kernel->place == SPB_HOST && !backend_is_builtin(ready->kernel->backend))
        TRY(audit_kept_result(&checks, &path, 0, error));
    if (checks.fault[0])
        TRY(FAIL(error, SPB_FAILED, "%s", checks.fault));
done:
    timed_path_free(&path);
    return status;
}

/* spbench's own kernels are many, so for them a sample must do. */
static bool is_audited(const trial *with, const spb_kernel *kernel) {
    return choice_of(with)->kind != INFINITE_X && !with->pattern->large &&
           (!backend_is_builtin(kernel->backend) || with->variation % 5 == 0);
}

/* The second run shows what the first left behind, and tests any claim to repeat bit for bit. */
static spb_status multiply_twice(const trial *with, int kernel, runnable *ready, spb_error *error) {
    (void)kernel;
    spb_status status;
    op_result first = {0}, second = {0};
    TRY(runnable_multiply(ready, &first, error));
    if (is_audited(with, ready->kernel))
        TRY(audit_as_timed(with, ready, &first, error));
    TRY(runnable_multiply(ready, &second, error));
    const char *damage;
    TRY(runnable_find_damage(ready, &damage, error));
    if (damage)
        TRY(FAIL(error, SPB_FAILED, "%s", damage));
    bool repeats = ready->plan->deterministic && op_result_same(&first, &second);
    TRY(judge(with, ready, &first, error));
    if (repeats)
        goto done;
    TRY(judge(with, ready, &second, error));
    if (ready->plan->deterministic || ready->problem->deterministic)
        TRY(FAIL(error, SPB_FAILED, "it does not repeat bit for bit"));
done:
    if (status == SPB_OK && choice_of(with)->kind != INFINITE_X && first.y &&
        !choice_of(with)->accepted.y && !choice_of(with)->keeps_no_result) {
        choice_of(with)->accepted = first;
        first = (op_result){0};
    }
    op_result_free(&first);
    op_result_free(&second);
    return status;
}

void check_kernels(suite *tally, const test_shape *pattern, combination of, data_kind data,
                   int variation) {
    spb_error error;
    data_choice chosen = {.kind = data};
    trial with = {.tally = tally,
                  .pattern = pattern,
                  .of = of,
                  .variation = variation,
                  .data_name = text_printf("%s", data_names[data]),
                  .examine = multiply_twice,
                  .set_up_unscaled = set_up_unscaled,
                  .context = &chosen};
    if (trial_is_due(&with))
        trial_run(&with, set_up(&with, data == EXACT_WITH_BETA || data == ROUNDED, &error), &error);
    op_result_free(&chosen.accepted);
}
