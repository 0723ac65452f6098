/* How the cpu kernels divide and lay out a matrix. The conformance suite checks their results. */
#include "kernels/cpu/common/loads.h"
#include "kernels/cpu/spmv/chunks.h"
#include "kernels/cpu/spmv/family.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>

static spb_error error;

/* Each row has ones in `length` columns, `step` apart, which start at `shift` times the row. */
static spb_matrix strided(int64_t rows, int64_t length, int64_t step, int64_t shift) {
    spb_matrix a = {.rows = rows, .cols = rows * shift + length * step + CHUNK_LANES};
    a.nnz = a.stored = rows * length;
    assert_int_equal(matrix_alloc(&a, &error), SPB_OK);
    for (int64_t row = 0; row <= rows; row++)
        index_set(a.index, a.offsets, row, row * length);
    for (int64_t at = 0; at < a.nnz; at++) {
        index_set(a.index, a.col_index, at, at / length * shift + at % length * step);
        ((double *)a.values)[at] = 1;
    }
    return a;
}

static void partitions_cover_the_matrix_evenly(void **state) {
    enum { THREADS = 7, ENTRIES = 700000 };
    static const int64_t row_counts[] = {1, 3, 1000, ENTRIES / 2};
    (void)state;
    for (int i = 0; i < COUNT_OF(row_counts); i++) {
        spb_matrix a = strided(row_counts[i], ENTRIES / row_counts[i], 1, 0);
        int64_t row = 0, entry = 0;
        for (int part = 0; part < THREADS; part++) {
            partition share = partition_of(&a, part, THREADS);
            assert_int_equal(share.owned.first_row, row);
            assert_int_equal(share.owned.first_entry, entry);
            row += share.owned.rows;
            entry += share.owned.entries;
            assert_int_equal(share.carry.first_row, row);
            assert_int_equal(share.carry.first_entry, entry);
            assert_int_equal(share.carry.rows, share.carry.entries > 0);
            entry += share.carry.entries;
            assert_in_range(share.owned.entries + share.carry.entries, 99000, 101000);
        }
        assert_int_equal(row, a.rows);
        assert_int_equal(entry, a.nnz);
        matrix_free(&a);
    }
}

static int64_t index_bits_per_entry(spb_matrix a) {
    submatrix sub = partition_of(&a, 0, 1).owned;
    assert_int_equal(chunks_build(&sub, a.values, &error), SPB_OK);
    submatrix_free(&sub);
    matrix_free(&a);
    return 8 * sub.bytes / a.nnz - 64;
}

static void chunks_take_the_shortest_coding(void **state) {
    (void)state;
    assert_in_range(index_bits_per_entry(strided(512, 64, 1, 3)), 5, 6);         /* runs */
    assert_in_range(index_bits_per_entry(strided(512, 64, 5000, 1)), 5, 6);      /* diagonals */
    assert_in_range(index_bits_per_entry(strided(512, 64, 9, 3)), 17, 18);       /* near */
    assert_in_range(index_bits_per_entry(strided(512, 64, 9, 2)), 5, 7);         /* shuffled */
    assert_in_range(index_bits_per_entry(strided(512, 64, 5000, 3)), 33, 34);    /* far */
    assert_in_range(index_bits_per_entry(strided(8, 2, 65535 - 21, 3)), 17, 30); /* just near */
    assert_in_range(index_bits_per_entry(strided(8, 2, 65536 - 21, 3)), 33, 46); /* just far */
}

static void prefetch_list_names_each_line_of_x_once(void **state) {
    enum { ROWS = 4096, ROWS_PER_LINE = LINE_BYTES / sizeof(double) };
    (void)state;
    spb_matrix a = strided(ROWS, 1, 1, 1);
    submatrix sub = partition_of(&a, 0, 1).owned;
    sub.x_size = sizeof(double);
    assert_int_equal(prefetch_list_build(&sub, NULL, &error), SPB_OK);
    const uint32_t *next = sub.prefetch_list;
    uint32_t line = next[1];
    for (uint32_t top = 0; top < ROWS; top += BATCH_ROWS)
        for (uint32_t count = *next++; count > 0; count--, line++) {
            assert_int_equal(*next++, line);
            assert_true(line * ROWS_PER_LINE >= top + WINDOW_ROWS);
        }
    assert_int_equal(line, ROWS / ROWS_PER_LINE);
    assert_ptr_equal(next, (char *)sub.prefetch_list + sub.bytes);
    submatrix_free(&sub);
    matrix_free(&a);
}

static void multiply(const spb_kernel *kernel, const spb_matrix *a, const void *x, void *y) {
    spb_problem problem = {.a = a, .x = x, .y = y, .alpha = {1, 0}, .threads = 2};
    spb_plan plan = {0};
    assert_int_equal(kernel->prepare(kernel, &problem, &plan, &error), SPB_OK);
    assert_int_equal(kernel->run(&problem, plan.state, &error), SPB_OK);
    kernel->release(plan.state);
}

static void blocks_may_be_taller_than_a_strip(void **state) {
    enum { SIDE = 75, VALUES = 2 * SIDE * SIDE };
    static double values[VALUES], x[2 * SIDE], expected[SIDE];
    (void)state;
    for (int at = 0; at < VALUES; at++) {
        int column = at / SIDE;
        values[at] = at % 13 + 1;
        x[column] = column % 7 + 1;
        expected[at % SIDE] += values[at] * x[column];
    }
    spb_matrix a = {.format = SPB_BSR,
                    .rows = SIDE,
                    .cols = COUNT_OF(x),
                    .nnz = VALUES,
                    .stored = VALUES,
                    .block = SIDE,
                    .column_blocks = true,
                    .offsets = (int32_t[]){0, 2},
                    .col_index = (int32_t[]){0, 1},
                    .values = values};
    for (const spb_kernel *kernel = cpu_kernels(); kernel->backend; kernel++) {
        if (kernel->format != SPB_BSR || !isa_available(kernel->parameter))
            continue;
        double y[SIDE] = {0};
        multiply(kernel, &a, x, y);
        assert_memory_equal(y, expected, sizeof y);
    }
}

/* Padding a row with zeros would turn its infinity into NaN. */
static void idle_lanes_leave_an_infinity_alone(void **state) {
    (void)state;
    spb_matrix a = strided(1, 11, 2, 0);
    double x[32] = {INFINITY, [16] = INFINITY};
    for (const spb_kernel *kernel = cpu_kernels(); kernel->backend; kernel++) {
        if (kernel->format == SPB_BSR || !isa_available(kernel->parameter))
            continue;
        double y = 0;
        multiply(kernel, &a, x, &y);
        assert_true(y == INFINITY);
    }
    matrix_free(&a);
}

static void reordered_values_are_read_back_in_their_own_order(void **state) {
    enum { ROWS = 40, LENGTH = 3 };
    double values[ROWS * LENGTH];
    (void)state;
    spb_matrix a = strided(ROWS, LENGTH, 2, 1);
    for (int at = 0; at < ROWS * LENGTH; at++)
        ((double *)a.values)[at] = at;
    const spb_kernel *kernel = cpu_kernels();
    while (kernel->format != SPB_TUNED || kernel->parameter != ISA_PORTABLE)
        kernel++;
    spb_problem problem = {.a = &a, .threads = 2};
    spb_plan plan = {0};
    assert_int_equal(kernel->prepare(kernel, &problem, &plan, &error), SPB_OK);
    assert_int_equal(kernel->read_values(&problem, plan.state, values, &error), SPB_OK);
    assert_memory_equal(values, a.values, sizeof values);
    kernel->release(plan.state);
    matrix_free(&a);
}

/* --alg=all leaves out only the first default, so that must be the one that runs. */
static void first_default_is_the_widest_isa(void **state) {
    (void)state;
    const spb_kernel *kernel = cpu_kernels();
    for (; !(kernel->flags & SPB_KERNEL_DEFAULT); kernel++)
        assert_false(isa_available(kernel->parameter));
    assert_true(isa_available(kernel->parameter));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partitions_cover_the_matrix_evenly),
        cmocka_unit_test(chunks_take_the_shortest_coding),
        cmocka_unit_test(prefetch_list_names_each_line_of_x_once),
        cmocka_unit_test(blocks_may_be_taller_than_a_strip),
        cmocka_unit_test(idle_lanes_leave_an_infinity_alone),
        cmocka_unit_test(reordered_values_are_read_back_in_their_own_order),
        cmocka_unit_test(first_default_is_the_widest_isa),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
