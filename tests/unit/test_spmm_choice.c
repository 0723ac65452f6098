/* The choice of a GPU layout for SpMM. */
#include "base/random.h"
#include "base/value.h"
#include "kernels/cuda/layout/choice.h"
#include "kernels/cuda/spmm/estimates.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static matrix_survey square(int64_t rows, int64_t mean_row, int64_t nrhs) {
    gpu_limits h100 = {.multiprocessors = 132, .cache_bytes = 50 << 20, .shared_bytes = 227 << 10};
    return (matrix_survey){.gpu = h100,
                           .op = SPB_SPMM,
                           .format = SPB_TUNED,
                           .type = SPB_F64,
                           .rows = rows,
                           .cols = rows,
                           .nnz = rows * mean_row,
                           .longest_row = mean_row,
                           .nrhs = nrhs,
                           .scatter = 0.1,
                           .supernode_columns = {0, 1, 1, 1}};
}

static layout_kind first_choice(matrix_survey survey) {
    return rank_layouts(&survey, false).kinds[0];
}

static void each_structure_gets_its_layout(void **state) {
    (void)state;
    matrix_survey plain = square(2000000, 20, 16), mesh = plain, unordered = plain;
    matrix_survey few_columns = square(60000, 600, 16), halves = square(2000000, 20, 64);
    mesh.supernode_columns[2] = 0.66;
    mesh.supernode_columns[3] = 0.34;
    unordered.scatter = 0.75;
    few_columns.cols = 30000;
    halves.type = SPB_F16;
    halves.window_density = 0.8;
    assert_int_equal(first_choice(plain), LAYOUT_spmm_rows);
    assert_int_equal(first_choice(mesh), LAYOUT_spmm_supernodes);
    mesh.layout = LAYOUT_spmm_supernodes;
    assert_int_equal(choose_tile_settings(&mesh).height, 3);
    assert_int_equal(first_choice(unordered), LAYOUT_spmm_clusters);
    assert_int_equal(first_choice(few_columns), LAYOUT_spmm_stripes);
    assert_int_equal(first_choice(halves), LAYOUT_spmm_rows);
    halves.gpu.code_capability = FIRST_TENSOR_CAPABILITY;
    assert_int_equal(first_choice(halves), LAYOUT_spmm_tensor);
}

static void a_column_major_x_is_transposed_unless_the_rows_are_short_and_alike(void **state) {
    (void)state;
    matrix_survey stencil = square(4000000, 7, 16);
    stencil.is_column_major = true;
    matrix_survey graph = stencil;
    stencil.scatter = 0.11;
    graph.scatter = 0.55;
    assert_int_equal(first_choice(stencil), LAYOUT_spmm_columns);
    assert_int_equal(first_choice(graph), LAYOUT_spmm_rows);
}

static void rays_through_an_image_get_square_stripes(void **state) {
    (void)state;
    matrix_survey rays = square(69120, 459, 16);
    rays.cols = (int64_t)384 * 384;
    assert_int_equal(first_choice(rays), LAYOUT_spmm_rows);
    rays.run_stride = 384;
    assert_int_equal(first_choice(rays), LAYOUT_spmm_stripes);
    stripe_settings stripes = choose_stripe_settings(&rays);
    assert_in_range(stripes.image.band_width, 38, 48);
    assert_in_range(stripes.width / stripes.image.band_width, 38, 48);

    matrix_survey stencil = square(rays.cols * 16, 9, 16);
    stencil.run_stride = 4 * 384;
    assert_int_equal(first_choice(stencil), LAYOUT_spmm_rows);
}

static matrix_survey random_survey(uint64_t seed) {
    static const spb_format formats[] = {SPB_CSR, SPB_BSR, SPB_TUNED, SPB_PACKED};
    uint64_t draws = 0;
#define BELOW(limit) ((int64_t)(random_bits(seed, draws++) % (uint64_t)(limit)))
    matrix_survey survey = square(1, 1, 1 + BELOW(512));
    int row_bits = (int)BELOW(31), column_bits = (int)BELOW(31), length_bits = (int)BELOW(12);
    survey.rows = 1 + BELOW(1 << row_bits);
    survey.cols = BELOW(2) ? survey.rows : 1 + BELOW(1 << column_bits);
    survey.nnz = 1 + BELOW(survey.rows << length_bits);
    survey.format = formats[BELOW(4)];
    survey.type = (spb_type)BELOW(TYPE_COUNT);
    survey.gpu.shared_bytes = (int)(48 + BELOW(180)) << 10;
    survey.gpu.code_capability = BELOW(2) ? 75 : 90;
    survey.scatter = (double)BELOW(101) / 100;
    survey.supernode_columns[2] = (double)(50 + BELOW(51)) / 100;
    survey.supernode_columns[3] = (double)(33 + BELOW(68)) / 100;
    survey.values.coding = survey.format == SPB_PACKED ? (value_coding)BELOW(3) : CODING_FULL;
    survey.is_column_major = BELOW(2);
    survey.window_density = (double)BELOW(101) / 100;
    survey.run_stride = BELOW(2) ? 0 : (int)BELOW(2000);
#undef BELOW
    return survey;
}

static void assert_can_be_built(const matrix_survey *survey) {
    const layout_row *row = &layout_rows[survey->layout];
    assert_true(row->formats & SPB_BIT(survey->format == SPB_PACKED ? SPB_TUNED : survey->format));
    assert_true(row->types & SPB_BIT(survey->type));
    assert_true(survey->values.coding == CODING_FULL || (row->traits & CODES_VALUES));
    assert_true(survey->layout != LAYOUT_spmm_clusters || survey->rows == survey->cols);

    tile_settings tiles = choose_tile_settings(survey);
    int64_t item_bytes = 4 + tiles.height * (int64_t)type_size(survey->type);
    int64_t buffered_bytes =
        tiles.buffered_columns * (int64_t)type_size(type_of_result(survey->type));
    assert_true(tiles.height == 1 || (SUPERNODE_TYPES & SPB_BIT(survey->type)));
    assert_true(survey->is_column_major || buffered_bytes == 0);
    assert_int_equal(tiles.buffered_columns * type_size(survey->type) % WIDE_BYTES, 0);
    assert_in_range(tiles.tile_bytes + LONGEST_TILE_SUBROW * item_bytes +
                        tiles.height * buffered_bytes,
                    1, 47 << 10);
    if (survey->layout == LAYOUT_spmm_stripes) {
        stripe_settings stripes = choose_stripe_settings(survey);
        column_bands image = stripes.image;
        assert_in_range((stripes.width + 1) * stripes.row_bytes, 1, survey->gpu.shared_bytes);
        assert_true(image.bands * image.band_width >= image.stride);
        assert_true((int64_t)image.lines * image.stride >= survey->cols);
        assert_in_range(stripes.count * stripes.width,
                        (int64_t)image.bands * image.band_width * image.lines, UINT32_MAX);
    }
}

static void every_ranked_layout_can_be_built(void **state) {
    (void)state;
    bool was_candidate[LAYOUT_COUNT] = {0};
    for (uint64_t seed = 0; seed < 20000; seed++) {
        matrix_survey survey = random_survey(seed);
        layout_ranking ranking = rank_layouts(&survey, false);
        assert_in_range(ranking.candidates, 1, survey.format == SPB_CSR ? 1 : ranking.count);
        assert_int_equal(rank_layouts(&survey, true).candidates, 1);
        for (int rank = 0; rank < ranking.count; rank++) {
            matrix_survey choice = survey_for(ranking.kinds[rank], &survey);
            assert_can_be_built(&choice);
            was_candidate[choice.layout] |= rank < ranking.candidates;
        }
    }
    for (layout_kind kind = 0; kind < LAYOUT_COUNT; kind++)
        assert_int_equal(was_candidate[kind], layout_rows[kind].op == SPB_SPMM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_structure_gets_its_layout),
        cmocka_unit_test(a_column_major_x_is_transposed_unless_the_rows_are_short_and_alike),
        cmocka_unit_test(rays_through_an_image_get_square_stripes),
        cmocka_unit_test(every_ranked_layout_can_be_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
