/* The cpu kernels' paths that only a large or regular matrix reaches, against exact results. */
#include "base/random.h"
#include "kernels/cpu/common/portable.h"
#include "kernels/cpu/spmm/row_order.h"
#include "kernels/cpu/spmv/family.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>

static spb_error error;

/* A chain of nodes with `unknowns` rows each. A node is coupled to itself and its two neighbours.
 */
static spb_matrix chain(int64_t nodes, int64_t unknowns) {
    spb_matrix a = {.rows = nodes * unknowns, .cols = nodes * unknowns};
    a.nnz = a.stored = (3 * nodes - 2) * unknowns * unknowns;
    assert_int_equal(matrix_alloc(&a, &error), SPB_OK);
    int32_t *offsets = a.offsets, *columns = a.col_index, at = offsets[0] = 0;
    for (int64_t row = 0; row < a.rows; offsets[++row] = at) {
        int64_t first = (row / unknowns - 1) * unknowns;
        for (int64_t col = max64(first, 0); col < min64(first + 3 * unknowns, a.cols); col++) {
            ((double *)a.values)[at] = (double)(1 + col - first + 16 * (row % unknowns)) / 7;
            columns[at++] = (int32_t)col;
        }
    }
    return a;
}

/* With ones in every `period`th column of x, each row of y is one value of A, or 0. */
static void expect_values_back(const spb_matrix *a, int64_t period, int threads,
                               const char *label) {
    double *x = calloc(a->cols, sizeof *x), *y = calloc(a->rows, sizeof *y);
    for (const spb_kernel *kernel = cpu_kernels(); kernel->backend; kernel++) {
        if (kernel->format != SPB_PACKED || !isa_available(kernel->parameter))
            continue;
        spb_problem problem = {.a = a, .x = x, .y = y, .alpha = {1, 0}, .threads = threads};
        spb_plan plan = {0};
        assert_int_equal(kernel->prepare(kernel, &problem, &plan, &error), SPB_OK);
        assert_string_equal(plan.variant + strlen(kernel->alg), label);
        for (int64_t phase = 0; phase < period; phase++) {
            for (int64_t col = 0; col < a->cols; col++)
                x[col] = col % period == phase;
            assert_int_equal(kernel->run(&problem, plan.state, &error), SPB_OK);
            for (int64_t row = 0; row < a->rows; row++)
                for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++)
                    if (matrix_col(a, at) % period == phase)
                        assert_memory_equal(&y[row], (double *)a->values + at, sizeof *y);
        }
        kernel->release(plan.state);
    }
    free(x);
    free(y);
}

static void repeated_steps_come_back_with_their_noise(void **state) {
    (void)state;
    for (int unknowns = 1; unknowns <= 6; unknowns++) {
        spb_matrix a = chain(3000 / unknowns, unknowns);
        expect_values_back(&a, 3 * (int64_t)unknowns, 1 + unknowns % 3, "+steps");
        /* A few values lie beyond any residual, and their steps are stored apart. */
        for (int64_t at = 0; at < a.nnz; at++)
            ((int64_t *)a.values)[at] += at % 997 ? random_below(unknowns, at, 601) - 300 : 1 << 20;
        expect_values_back(&a, 3 * (int64_t)unknowns, 1 + unknowns % 3, "+steps");
        matrix_free(&a);
    }
}

/* On one thread every entry is mirrored, and no other part is left to overwrite the old y. */
static void pairs_need_no_diagonal(void **state) {
    enum { ROWS = 1000, ENTRIES = 2 * ROWS - 2 };
    (void)state;
    spb_matrix a = {.rows = ROWS, .cols = ROWS, .nnz = ENTRIES, .stored = ENTRIES};
    assert_int_equal(matrix_alloc(&a, &error), SPB_OK);
    for (int64_t row = 0; row <= ROWS; row++)
        index_set(a.index, a.offsets, row, min64(max64(2 * row - 1, 0), ENTRIES));
    for (int64_t at = 0; at < ENTRIES; at++) {
        index_set(a.index, a.col_index, at, at / 2 + 1 - at % 2);
        ((double *)a.values)[at] = (at % 2 ? -1 : 1) * (2 + random_value(1, at / 2)) / 7;
    }
    for (int threads = 1; threads <= 3; threads++)
        expect_values_back(&a, 3, threads, "+skew");
    matrix_free(&a);
}

/* A ring of nodes that are numbered in steps of STRIDE, so that neighbours lie far apart. */
static spb_matrix scattered_ring(spb_format format, int64_t nodes, int64_t side) {
    enum { STRIDE = 1237 };
    spb_matrix a = {.format = format, .rows = nodes * side, .cols = nodes * side, .block = side};
    a.nnz = a.stored = 3 * nodes * side * side;
    assert_int_equal(matrix_alloc(&a, &error), SPB_OK);
    int32_t *offsets = a.offsets, *columns = a.col_index, at = offsets[0] = 0;
    for (int32_t node = 0; node < nodes; offsets[++node] = at) {
        const int64_t candidates[] = {node + STRIDE - nodes, node - STRIDE, node, node + STRIDE,
                                      node - STRIDE + nodes};
        for (int i = 0; i < COUNT_OF(candidates); i++)
            if (candidates[i] >= 0 && candidates[i] < nodes)
                columns[at++] = (int32_t)candidates[i];
    }
    return a;
}

static void expect_product(const spb_problem *problem) {
    const spb_matrix *a = problem->a;
    const double *values = a->values, *x = problem->x, *y = problem->y;
    int64_t side = a->block, nrhs = problem->nrhs, mistakes = 0;
    for (int64_t row = 0; row < a->rows; row++)
        for (int64_t rhs = 0; rhs < nrhs; rhs++) {
            double sum = 0;
            for (int64_t at = matrix_offset(a, row / side); at < matrix_offset(a, row / side + 1);
                 at++)
                for (int64_t j = 0; j < side; j++)
                    sum += values[(at * side + row % side) * side + j] *
                           x[(matrix_col(a, at) * side + j) * nrhs + rhs];
            mistakes += y[row * nrhs + rhs] != sum;
        }
    assert_int_equal(mistakes, 0);
}

/* y is large enough to be streamed at 152 columns, and 151 leave a part of a vector. */
static void clustered_rows_follow_new_values(void **state) {
    enum { NODES = 4001, MOST_COLUMNS = 152, VALUES = 2 * NODES * MOST_COLUMNS };
    _Alignas(LINE_BYTES) static double x[VALUES], y[VALUES];
    (void)state;
    for (int64_t at = 0; at < VALUES; at++)
        x[at] = (double)random_below(1, at, 99);
    for (const spb_kernel *kernel = cpu_spmm_kernels(); kernel->backend; kernel++) {
        if (kernel->parameter == ISA_PORTABLE || !isa_available(kernel->parameter))
            continue;
        spb_matrix a = scattered_ring(kernel->format, NODES, kernel->format == SPB_BSR ? 2 : 1);
        row_order order = {0};
        assert_int_equal(row_order_build(&a, MOST_COLUMNS * sizeof *x, 1, &order, &error), SPB_OK);
        assert_non_null(order.values);
        row_order_free(&order);

        spb_problem problem = {.a = &a, .x = x, .y = y, .alpha = {1, 0}, .nrhs = MOST_COLUMNS};
        spb_plan plan = {0};
        problem.threads = (int)a.block;
        memcpy(a.values, x, a.stored * sizeof *x);
        assert_int_equal(kernel->prepare(kernel, &problem, &plan, &error), SPB_OK);
        for (; problem.nrhs >= MOST_COLUMNS - 1; problem.nrhs--) {
            assert_int_equal(kernel->run(&problem, plan.state, &error), SPB_OK);
            expect_product(&problem);
            memcpy(a.values, x + problem.nrhs, a.stored * sizeof *x);
            assert_int_equal(kernel->update(&problem, plan.state, &error), SPB_OK);
        }
        kernel->release(plan.state);
        matrix_free(&a);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_steps_come_back_with_their_noise),
        cmocka_unit_test(pairs_need_no_diagonal),
        cmocka_unit_test(clustered_rows_follow_new_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
