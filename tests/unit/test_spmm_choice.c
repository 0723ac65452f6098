/* The choice of a GPU layout for SpMM. */
#include "base/random.h"
#include "base/value.h"
#include "kernels/cuda/spmm/choice/choice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static spmm_survey of(int64_t rows, int64_t mean_row, int64_t nrhs) {
    gpu_limits h100 = {.multiprocessors = 132, .cache_bytes = 50 << 20, .shared_bytes = 227 << 10};
    return (spmm_survey){.matrix = {.gpu = h100,
                                    .format = SPB_TUNED,
                                    .type = SPB_F64,
                                    .rows = rows,
                                    .cols = rows,
                                    .nnz = rows * mean_row,
                                    .longest_row = mean_row,
                                    .diagonal_use = 2,
                                    .scatter = 0.1,
                                    .supernode_columns = {0, 1, 1, 1}},
                         .nrhs = nrhs};
}

static spmm_choice first(spmm_survey found) {
    return list_spmm_candidates(&found, false).choices[0];
}

static void each_structure_gets_its_layout(void **state) {
    (void)state;
    spmm_survey plain = of(2000000, 20, 16), mesh = plain, unordered = plain;
    spmm_survey few_columns = of(60000, 600, 16), halves = of(2000000, 20, 64);
    mesh.matrix.supernode_columns[2] = 0.66;
    mesh.matrix.supernode_columns[3] = 0.34;
    unordered.matrix.scatter = 0.75;
    few_columns.matrix.cols = 30000;
    halves.matrix.type = SPB_F16;
    halves.window_density = 0.8;
    assert_int_equal(first(plain).layout, SPMM_ROWS);
    assert_int_equal(first(mesh).layout, SPMM_SUPERNODES);
    assert_int_equal(first(mesh).height, 3);
    assert_int_equal(first(unordered).layout, SPMM_CLUSTERS);
    assert_int_equal(first(few_columns).layout, SPMM_STRIPES);
    assert_int_equal(first(halves).layout, SPMM_ROWS);
    halves.has_tensor_cores = true;
    assert_int_equal(first(halves).layout, SPMM_TENSOR);
}

static void a_column_major_x_is_transposed_unless_the_rows_are_short_and_alike(void **state) {
    (void)state;
    spmm_survey stencil = of(4000000, 7, 16);
    stencil.by_columns = true;
    spmm_survey graph = stencil;
    stencil.matrix.diagonal_use = 30;
    stencil.matrix.scatter = 0.11;
    graph.matrix.scatter = 0.55;
    assert_int_equal(first(stencil).layout, SPMM_COLUMNS);
    assert_int_equal(first(graph).layout, SPMM_ROWS);
}

static spmm_survey random_survey(uint64_t seed) {
    static const spb_format formats[] = {SPB_CSR, SPB_BSR, SPB_TUNED, SPB_PACKED};
    uint64_t draws = 0;
#define BELOW(limit) ((int64_t)(random_bits(seed, draws++) % (uint64_t)(limit)))
    spmm_survey found = of(1, 1, 1 + BELOW(512));
    survey *matrix = &found.matrix;
    int row_bits = (int)BELOW(31), column_bits = (int)BELOW(31), length_bits = (int)BELOW(12);
    matrix->rows = 1 + BELOW(1 << row_bits);
    matrix->cols = BELOW(2) ? matrix->rows : 1 + BELOW(1 << column_bits);
    matrix->nnz = 1 + BELOW(matrix->rows << length_bits);
    matrix->format = formats[BELOW(4)];
    matrix->type = (spb_type)BELOW(TYPE_COUNT);
    matrix->gpu.shared_bytes = (int)(48 + BELOW(180)) << 10;
    matrix->scatter = (double)BELOW(101) / 100;
    matrix->diagonal_use = (double)BELOW(33);
    matrix->supernode_columns[2] = (double)(50 + BELOW(51)) / 100;
    matrix->supernode_columns[3] = (double)(33 + BELOW(68)) / 100;
    matrix->values.coding = (value_coding)BELOW(3);
    found.by_columns = BELOW(2);
    found.has_tensor_cores = BELOW(2);
    found.window_density = (double)BELOW(101) / 100;
#undef BELOW
    return found;
}

static void assert_can_be_built(const spmm_survey *found, const spmm_choice *how) {
    const spmm_layout_row *row = &spmm_layout_rows[how->layout];
    const survey *matrix = &found->matrix;
    assert_true(row->formats & SPB_BIT(matrix->format));
    assert_true(row->types & SPB_BIT(matrix->type));
    assert_true(how->coding == CODING_FULL || (matrix->format == SPB_PACKED && row->codes_values));
    assert_true(how->height == 1 || (SUPERNODE_TYPES & SPB_BIT(matrix->type)));
    assert_true(how->layout != SPMM_CLUSTERS || matrix->rows == matrix->cols);
    assert_true(found->by_columns || !how->stages_y);
    int64_t item_bytes = 4 + how->height * (int64_t)type_size(matrix->type);
    int64_t buffered_bytes =
        how->buffered_columns * (int64_t)type_size(type_of_result(matrix->type));
    assert_true(found->by_columns || buffered_bytes == 0);
    assert_int_equal(how->buffered_columns * type_size(matrix->type) % 16, 0);
    assert_in_range(how->tile_bytes + how->longest_piece * item_bytes +
                        how->height * buffered_bytes,
                    1, 47 << 10);
    if (how->layout == SPMM_STRIPES) {
        int64_t width = (matrix->cols + how->stripes - 1) / how->stripes;
        assert_in_range((width + 1) * how->stripe_row_bytes, 1, matrix->gpu.shared_bytes);
    }
}

static void every_candidate_can_be_built(void **state) {
    (void)state;
    unsigned seen = 0;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        spmm_survey found = random_survey(seed);
        spmm_candidates list = list_spmm_candidates(&found, false);
        assert_in_range(list.count, 1, found.matrix.format == SPB_CSR ? 1 : MOST_SPMM_CANDIDATES);
        assert_int_equal(list_spmm_candidates(&found, true).count, 1);
        for (int i = 0; i < list.count; i++) {
            assert_can_be_built(&found, &list.choices[i]);
            seen |= SPB_BIT(list.choices[i].layout);
        }
    }
    assert_int_equal(seen, SPB_BIT(SPMM_LAYOUT_COUNT) - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_structure_gets_its_layout),
        cmocka_unit_test(a_column_major_x_is_transposed_unless_the_rows_are_short_and_alike),
        cmocka_unit_test(every_candidate_can_be_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
