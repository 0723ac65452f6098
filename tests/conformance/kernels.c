#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "bench/operands.h"
#include "bench/trial.h"
#include "conformance/suite.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const data_names[] = {"exact over NaN", "exact with beta", "rounded",
                                         "infinite x"};

typedef struct {
    const shape *pattern;
    operands data;
    data_kind kind;
    int64_t infinite_col;
    int turn;
} setting;

format_spec spec_for_turn(spb_format format, bool column_blocks, const shape *pattern, int turn) {
    static const int64_t blocks[] = {2, 3, 4, 5, 6, 8, 16, 1, 7, 11, 33},
                         slices[] = {32, 1, 7, 64, 2};
    if (format == SPB_BSR)
        return (format_spec){format, blocks[turn % (pattern->large ? 2 : COUNT_OF(blocks))],
                             column_blocks};
    if (format == SPB_SELL)
        return (format_spec){format, pattern->large ? 2 : slices[turn % COUNT_OF(slices)], false};
    return (format_spec){format, 0, false};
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

static spb_status set_up(setting *with, spb_type type, spb_index index, spb_error *error) {
    double imaginary = type_is_complex(type);
    settings wanted = {.x = "zeros", .y = "zeros", .alpha = {1, 0}};
    if (with->kind == EXACT_WITH_BETA || with->kind == ROUNDED) {
        wanted.alpha = (spb_scalar){with->kind == ROUNDED ? 0.7 : -2, imaginary};
        wanted.beta = (spb_scalar){with->kind == ROUNDED ? -1.3 : 3, -imaginary};
    }
    RETURN_IF_FAILED(operands_make(&(input){.csr = with->pattern->csr}, &wanted, type, index, NULL,
                                   &with->data, error));
    spb_problem *problem = &with->data.problem;
    const spb_matrix *csr = problem->a;
    fill(type, csr->values, csr->nnz, with->kind, random_bits(with->turn, 0));
    fill(type, (void *)problem->x, csr->cols, with->kind, random_bits(with->turn, 1));
    fill(type_of_result(type), problem->y, csr->rows, with->kind, random_bits(with->turn, 2));
    reference_free(&with->data.expected);
    RETURN_IF_FAILED(reference_compute(problem, &with->data.expected, error));

    /* Column 0 is where padding tends to point. */
    with->infinite_col = with->turn % 2 || csr->nnz == 0 ? 0 : matrix_col(csr, csr->nnz / 2);
    if (with->kind == INFINITE_X && csr->cols > 0)
        value_set(type, (void *)problem->x, with->infinite_col, (spb_scalar){INFINITY, 0});
    return SPB_OK;
}

static bool touches(const spb_matrix *csr, int64_t row, int64_t col, int64_t block) {
    int64_t top = row - row % block, end = matrix_offset(csr, min64(top + block, csr->rows));
    for (int64_t at = matrix_offset(csr, top); at < end; at++)
        if (matrix_col(csr, at) / block == col / block)
            return true;
    return false;
}

/* Replaces the rows that the infinity may have reached by what they would be without it. */
static spb_status excuse_infinity(const setting *with, const spb_matrix *a, void *y,
                                  spb_error *error) {
    const reference *expected = &with->data.expected;
    spb_type type = type_of_result(a->type);
    for (int64_t row = 0; row < a->rows; row++) {
        bool finite = isfinite(value_get(type, y, row).re);
        if (finite && touches(expected->csr, row, with->infinite_col, 1))
            return FAIL(error, SPB_FAILED, "the infinity did not reach row %" PRId64, row + 1);
        if (!finite &&
            touches(expected->csr, row, with->infinite_col, a->format == SPB_BSR ? a->block : 1))
            value_set(type, y, row,
                      (spb_scalar){(double)expected->re[row],
                                   expected->im ? (double)expected->im[row] : 0});
    }
    return SPB_OK;
}

static spb_status judge(const setting *with, const spb_matrix *a, void *y, spb_error *error) {
    if (with->kind == INFINITE_X)
        RETURN_IF_FAILED(excuse_infinity(with, a, y, error));
    verdict found = reference_judge(&with->data.expected, y);
    if (!found.correct)
        return FAIL(error, SPB_FAILED, "%s", found.reason);
    if (with->kind != ROUNDED && found.scaled_err != 0)
        return FAIL(error, SPB_FAILED, "not exact: the scaled error is %g", found.scaled_err);
    return SPB_OK;
}

/* The second run shows what the first left behind, and tests any claim to repeat bit for bit. */
static spb_status try_kernel(const suite *tally, setting *with, const spb_kernel *kernel,
                             format_spec spec, spb_error *error) {
    spb_status status;
    const staged_matrix *staged;
    trial ready = {0};
    char *first = NULL, *second = NULL;
    TRY(operands_stage(&with->data, spec, kernel->place, &staged, error));
    spb_problem problem = with->data.problem;
    problem.a = &staged->matrix;
    problem.threads = 1 + with->turn % 3;
    problem.stream = tally->machine.stream;
    problem.deterministic = (kernel->flags & SPB_KERNEL_DETERMINISTIC) && with->turn % 2;
    TRY(trial_begin(&ready, kernel, &problem, error));
    TRY(ALLOC(first, (int64_t)ready.y_bytes, error));
    TRY(ALLOC(second, (int64_t)ready.y_bytes, error));
    TRY(trial_multiply(&ready, first, error));
    TRY(trial_multiply(&ready, second, error));
    bool repeats = ready.plan.deterministic && memcmp(first, second, ready.y_bytes) == 0;
    if (!repeats && (ready.plan.deterministic || problem.deterministic))
        TRY(FAIL(error, SPB_FAILED, "it does not repeat bit for bit"));
    TRY(judge(with, problem.a, first, error));
    if (!repeats)
        TRY(judge(with, problem.a, second, error));
done:
    free(first);
    free(second);
    trial_end(&ready);
    return status;
}

void check_kernels(suite *tally, const shape *pattern, spb_type type, spb_index index,
                   data_kind data, int turn) {
    spb_error error;
    setting with = {.pattern = pattern, .kind = data, .turn = turn};
    spb_status ready = set_up(&with, type, index, &error);
    for (int i = 0; i < tally->kernels.count; i++) {
        const spb_kernel *kernel = tally->kernels.items[i];
        if (!(kernel->types & SPB_BIT(type)) || !(kernel->indices & SPB_BIT(index)))
            continue;
        format_spec spec =
            spec_for_turn(kernel->format, kernel->flags & SPB_KERNEL_COLUMN_BLOCKS, pattern, turn);
        spb_status status =
            ready == SPB_OK ? try_kernel(tally, &with, kernel, spec, &error) : ready;
        tally->checks++;
        if (status == SPB_OK && pattern->csr.nnz > 0)
            tally->passed[i] |= SPB_BIT(2 * type + index);
        bool must_accept =
            (kernel->flags & SPB_KERNEL_DEFAULT) && strcmp(kernel->backend, "cuda") == 0;
        tally->declined += status == SPB_UNSUPPORTED;
        if (status == SPB_OK || (status == SPB_UNSUPPORTED && !must_accept))
            continue;
        tally->failures++;
        printf("FAIL %s %s %" PRId64 " %s, %s/%d, %s, %s: %s\n", kernel->backend,
               format_names[spec.format], spec.block, kernel->alg, type_names[type],
               index_bits(index), pattern->name.text, data_names[data], error.message);
    }
    operands_free(&with.data);
}
