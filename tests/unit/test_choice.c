/* The choice of a GPU layout, and of a coding for the values. */
#include "base/arithmetic.h"
#include "base/random.h"
#include "base/value.h"
#include "kernels/cuda/layout/cache.h"
#include "kernels/cuda/layout/choice.h"
#include "kernels/cuda/spmv/estimates.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const gpu_limits H100 = {.multiprocessors = 132,
                                .cache_bytes = 50 << 20,
                                .shared_bytes = 227 << 10,
                                .bytes_per_cycle = 12.83};

static matrix_survey square(int64_t rows, int64_t mean_row, int64_t longest_row) {
    return (matrix_survey){.gpu = H100,
                           .op = SPB_SPMV,
                           .format = SPB_TUNED,
                           .type = SPB_F64,
                           .index = SPB_I32,
                           .rows = rows,
                           .cols = rows,
                           .nnz = rows * mean_row,
                           .longest_row = longest_row,
                           .block = 1,
                           .diagonal_use = 2,
                           .scatter = 0.1,
                           .run_starts = 0.7,
                           .supernode_columns = {0, 1, 1, 1}};
}

static matrix_survey stencil(void) {
    matrix_survey survey = square(4000000, 27, 27);
    survey.diagonal_use = 31.8;
    return survey;
}

static matrix_survey mesh_with_three_unknowns(void) {
    matrix_survey survey = square(800000, 48, 170);
    survey.supernode_columns[2] = 0.66;
    survey.supernode_columns[3] = 0.34;
    survey.scatter = 0.05;
    return survey;
}

static matrix_survey few_columns(void) {
    matrix_survey survey = square(60000, 600, 4000);
    survey.cols = 30000;
    survey.scatter = 0.6;
    return survey;
}

static layout_kind first_choice(matrix_survey survey) {
    return rank_layouts(&survey, false).kinds[0];
}

static matrix_survey in_format(spb_format format, matrix_survey survey, packing values) {
    survey.format = format;
    survey.values = values;
    return survey;
}

static void each_structure_gets_its_layout(void **state) {
    (void)state;
    matrix_survey ragged_stencil = stencil(), blocked = square(2400000, 35, 35);
    matrix_survey scattered = square(4000000, 16, 100000);
    ragged_stencil.diagonal_use = 22;
    blocked.block = 5;
    scattered.scatter = 0.9;
    assert_int_equal(first_choice(square(8000, 40, 600)), LAYOUT_spmv_vector);
    assert_int_equal(first_choice(square(3000000, 15, 700)), LAYOUT_spmv_patch);
    assert_int_equal(first_choice(stencil()), LAYOUT_spmv_stencil);
    assert_int_equal(first_choice(ragged_stencil), LAYOUT_spmv_diagonal);
    assert_int_equal(first_choice(blocked), LAYOUT_spmv_blocks);
    assert_int_equal(first_choice(scattered), LAYOUT_spmv_panel);
    assert_int_equal(first_choice(mesh_with_three_unknowns()), LAYOUT_spmv_supernode);
    assert_int_equal(first_choice(few_columns()), LAYOUT_spmv_stripe);
    assert_int_equal(first_choice(in_format(SPB_CSR, few_columns(), (packing){0})),
                     LAYOUT_spmv_segment);
    assert_int_equal(first_choice(in_format(SPB_CSR, stencil(), (packing){0})), LAYOUT_spmv_tile);
}

static void each_kind_of_values_gets_its_packing(void **state) {
    (void)state;
    packing symmetric = {.symmetric_share = 0.96},
            ones = {.coding = CODING_CONSTANT, .constant_share = 1, .tall_steps = 1.0 / 128};
    assert_int_equal(first_choice(in_format(SPB_PACKED, stencil(), ones)), LAYOUT_spmv_uniform);
    assert_int_equal(first_choice(in_format(SPB_PACKED, stencil(), symmetric)), LAYOUT_spmv_fold);
    assert_int_equal(first_choice(in_format(SPB_PACKED, square(3000000, 15, 700), ones)),
                     LAYOUT_spmv_patch);
    assert_int_equal(first_choice(in_format(SPB_PACKED, mesh_with_three_unknowns(), symmetric)),
                     LAYOUT_spmv_mirror);
    packing with_cancellations = {.symmetric_share = 0.75};
    assert_int_equal(
        first_choice(in_format(SPB_PACKED, mesh_with_three_unknowns(), with_cancellations)),
        LAYOUT_spmv_supernode);
    assert_int_equal(first_choice(in_format(SPB_PACKED, mesh_with_three_unknowns(), (packing){0})),
                     LAYOUT_spmv_supernode);
}

/* An exception costs `stripe` a trip to CSR, so a coding with none is worth its byte. */
static void each_layout_gets_the_coding_that_suits_it(void **state) {
    (void)state;
    packing mostly_ones = {.coding = CODING_CONSTANT,
                           .exceptions = {[CODING_CONSTANT] = 0.03},
                           .saving_codings = SPB_BIT(CODING_CONSTANT) | SPB_BIT(CODING_DICTIONARY)};
    packing mostly_single = {.coding = CODING_SINGLE,
                             .exceptions = {[CODING_SINGLE] = 0.1},
                             .saving_codings = SPB_BIT(CODING_SINGLE)};
    matrix_survey counts = in_format(SPB_PACKED, few_columns(), mostly_ones);
    matrix_survey weights = in_format(SPB_PACKED, few_columns(), mostly_single);
    assert_int_equal(first_choice(counts), LAYOUT_spmv_stripe);
    assert_int_equal(survey_for(LAYOUT_spmv_stripe, &counts).values.coding, CODING_DICTIONARY);
    counts.is_layout_named = true;
    assert_int_equal(survey_for(LAYOUT_spmv_stripe, &counts).values.coding, CODING_CONSTANT);
    assert_int_equal(survey_for(LAYOUT_spmv_stripe, &weights).values.coding, CODING_FULL);
}

static void a_few_very_long_rows_do_not_get_stripes(void **state) {
    (void)state;
    matrix_survey survey = square(4, 10000000, 10000000);
    survey.cols = 20000000;
    survey.scatter = 0.47;
    assert_int_not_equal(first_choice(survey), LAYOUT_spmv_stripe);
}

static void a_row_with_half_the_entries_is_shared_among_all_multiprocessors(void **state) {
    (void)state;
    for (int64_t rows = 100000; rows <= 100000000; rows *= 10) {
        matrix_survey survey = square(rows, 2, rows);
        survey.block = 4;
        survey.diagonal_use = 32;
        survey.scatter = 1;
        layout_kind kind = first_choice(survey);
        assert_true(kind == LAYOUT_spmv_tile || kind == LAYOUT_spmv_patch ||
                    kind == LAYOUT_spmv_vector);
    }
}

static void a_small_arrow_stays_in_one_short_launch(void **state) {
    (void)state;
    for (int64_t rows = 1000; rows <= 100000; rows *= 10)
        assert_int_equal(first_choice(square(rows, 5, rows)), LAYOUT_spmv_vector);
}

static void csr_leaves_vector_once_the_matrix_overflows_the_cache(void **state) {
    (void)state;
    matrix_survey fitting = square(45000, 43, 75), overflowing = square(98304, 43, 75);
    fitting.scatter = overflowing.scatter = 0.05;
    assert_int_equal(first_choice(in_format(SPB_CSR, fitting, (packing){0})), LAYOUT_spmv_vector);
    assert_int_equal(first_choice(in_format(SPB_CSR, overflowing, (packing){0})), LAYOUT_spmv_tile);
}

static void csr_takes_long_scattered_rows_in_stripes_however_many(void **state) {
    (void)state;
    matrix_survey survey = square(8192, 4096, 4096);
    survey.cols = 1 << 20;
    survey.scatter = 0.79;
    assert_int_equal(first_choice(in_format(SPB_CSR, survey, (packing){0})), LAYOUT_spmv_segment);
}

static layout_kind choice_for_bsr(int block, int64_t block_rows, int64_t mean, int64_t longest) {
    matrix_survey survey = square(block_rows * block, mean * block, longest);
    survey.block = block;
    survey.blocks = block_rows * mean;
    return first_choice(in_format(SPB_BSR, survey, (packing){0}));
}

static void only_even_block_rows_get_teams(void **state) {
    (void)state;
    assert_int_equal(choice_for_bsr(8, 100000, 7, 7), LAYOUT_spmv_teams);
    assert_int_equal(choice_for_bsr(3, 2000, 17, 18), LAYOUT_spmv_teams);
    assert_int_equal(choice_for_bsr(8, 100000, 7, 30000), LAYOUT_spmv_merge);
    assert_int_equal(choice_for_bsr(2, 3000, 6, 900), LAYOUT_spmv_merge);
    assert_int_equal(choice_for_bsr(4, 1000000, 1, 1), LAYOUT_spmv_merge);
    assert_int_equal(choice_for_bsr(LARGEST_MERGED_BLOCK + 1, 100, 3, 100), LAYOUT_spmv_teams);
}

static void halves_are_timed_only_for_a_large_scattered_x(void **state) {
    (void)state;
    matrix_survey survey = in_format(SPB_BSR, square(4000000, 16, 32), (packing){0});
    survey.block = 2;
    survey.blocks = survey.nnz;
    assert_int_equal(rank_layouts(&survey, false).candidates, 1);
    survey.scatter = 0.9;
    assert_int_equal(rank_layouts(&survey, false).candidates, 2);
    assert_int_equal(rank_layouts(&survey, false).kinds[1], LAYOUT_spmv_halves);
    survey.cols /= 4;
    assert_int_equal(rank_layouts(&survey, false).candidates, 1);
}

static matrix_survey random_survey(uint64_t seed) {
    static const spb_format formats[] = {SPB_CSR, SPB_TUNED, SPB_PACKED};
    int64_t mean_row = 1 + random_below(seed, 0, 100);
    matrix_survey survey = square(INT64_C(1) << random_below(seed, 1, 34), mean_row,
                                  mean_row << random_below(seed, 2, 12));
    survey.cols = random_below(seed, 3, 2) ? survey.rows : INT64_C(1) << random_below(seed, 4, 34);
    survey.format = formats[random_below(seed, 5, COUNT_OF(formats))];
    survey.type = random_below(seed, 6, TYPE_COUNT);
    survey.index = random_below(seed, 7, 2);
    survey.block = 1 + (int)random_below(seed, 8, 4);
    survey.diagonal_use = 32 * random_unit(seed, 9);
    survey.scatter = random_unit(seed, 10);
    survey.supernode_columns[3] = fmax(random_unit(seed, 11), 0.34);
    if (survey.format == SPB_PACKED)
        survey.values = (packing){.coding = random_below(seed, 12, CODING_DICTIONARY + 1),
                                  .symmetric_share = random_unit(seed, 13),
                                  .constant_share = random_unit(seed, 14),
                                  .noisy_symmetric_share = random_unit(seed, 15) / 100,
                                  .tall_steps = random_unit(seed, 16)};
    return survey;
}

static void every_ranked_layout_is_allowed_and_applies(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 5000; seed++) {
        matrix_survey survey = random_survey(seed);
        bool deterministic = seed % 2;
        layout_ranking ranking = rank_layouts(&survey, deterministic);
        assert_in_range(ranking.candidates, 1, deterministic ? 1 : ranking.count);
        for (int i = 0; i < ranking.count; i++) {
            const layout_row *row = &layout_rows[ranking.kinds[i]];
            layout_estimate estimate = row->estimate(&survey);
            assert_true(estimate.applies && isfinite(estimate.cycles) && estimate.cycles > 0);
            assert_true(!deterministic || !(row->traits & ADDS_ATOMICALLY));
            assert_true(survey.format == SPB_PACKED || (row->formats & SPB_BIT(survey.format)));
        }
        cache_policy cache = choose_cache_policy(&survey, 8 * survey.nnz);
        assert_in_range(cache.cached_parts, 0, CACHE_PARTS);
    }
}

static void with_nothing_to_pack_the_choice_is_tuneds(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        matrix_survey tuned = in_format(SPB_TUNED, random_survey(seed), (packing){0});
        matrix_survey packed = in_format(SPB_PACKED, tuned, (packing){0});
        layout_ranking expected = rank_layouts(&tuned, false),
                       ranking = rank_layouts(&packed, false);
        assert_false(ranking.can_pack);
        assert_int_equal(ranking.candidates, expected.candidates);
        assert_memory_equal(ranking.kinds, expected.kinds, sizeof ranking.kinds);
    }
}

static void close_estimates_are_timed_unless_the_result_must_repeat(void **state) {
    (void)state;
    matrix_survey close = square(30000000, 3, 36), clear = few_columns();
    close.scatter = 0.03;
    close.run_starts = 0.3; /* tiles code runs of columns in fewer bytes, but work longer */
    assert_true(rank_layouts(&close, false).candidates > 1);
    assert_int_equal(rank_layouts(&close, true).candidates, 1);
    assert_int_equal(rank_layouts(&clear, false).candidates, 1);
}

static void exponents_are_trimmed_only_where_memory_is_the_limit(void **state) {
    (void)state;
    matrix_survey large = in_format(SPB_PACKED, square(3000000, 15, 700), (packing){0});
    matrix_survey small = in_format(SPB_PACKED, square(100000, 15, 700), (packing){0});
    matrix_survey banded = in_format(SPB_PACKED, stencil(), (packing){0});
    large.exponents.bits = small.exponents.bits = banded.exponents.bits = 5;
    banded.scatter = 0.9;
    assert_int_equal(first_choice(large), LAYOUT_spmv_trimmed);
    assert_false(rank_layouts(&small, false).can_pack);
    assert_false(rank_layouts(&banded, false).can_pack);
    large.gpu.bytes_per_cycle *= 2;
    assert_int_equal(first_choice(large), LAYOUT_spmv_patch);
}

static void rows_are_sorted_only_within_the_budget(void **state) {
    (void)state;
    matrix_survey large = square(1000000, 25, 100), small = square(100000, 25, 100),
                  short_rows = square(10000000, 3, 5);
    assert_true(patches_may_sort_rows(&large));
    assert_false(patches_may_sort_rows(&small));
    assert_false(patches_may_sort_rows(&short_rows));
}

enum { SAMPLES = 4096 };

/* The patterns take turns, and the first is that of 1. */
static exponent_codes codes_for(int patterns) {
    static value_bits samples[SAMPLES];
    for (int position = 0; position < SAMPLES; position++)
        samples[position].low = (uint64_t)((0x3ff + position % patterns * 61) % 4096)
                                    << FRACTION_BITS |
                                random_bits(1, position) >> 12;
    return choose_exponent_codes(samples, SAMPLES);
}

static void exponents_get_the_shortest_codes_that_pay(void **state) {
    (void)state;
    for (int patterns = 1; patterns <= 64; patterns++) {
        exponent_codes codes = codes_for(patterns);
        assert_int_equal(codes.bits, patterns <= 16 ? 4 : patterns <= 32 ? 5 : 6);
        assert_int_equal(codes.patterns[0], 0x3ff);
        assert_true(codes.exceptions == 0);
    }
    assert_int_equal(codes_for(65).bits, 6);
    assert_true(codes_for(65).exceptions == 63.0 / SAMPLES);
    assert_int_equal(codes_for(100).bits, 0);
}

static packing coding_of(spb_type type, double (*value_at)(int position)) {
    static value_bits samples[SAMPLES];
    packing values = {0};
    spb_error error;
    for (int position = 0; position < SAMPLES; position++) {
        samples[position] = (value_bits){0};
        value_set(type, &samples[position], 0, (spb_scalar){.re = value_at(position)});
    }
    assert_int_equal(choose_coding(type, samples, SAMPLES, &values, &error), SPB_OK);
    return values;
}

static double any_value(int position) {
    return random_value(1, position);
}
static double constant_but_for_a_few(int position) {
    return position % 100 ? 0.1 : any_value(position);
}
static double both_zeros(int position) {
    return position % 2 ? 0.0 : -0.0;
}
static double one_too_many(int position) {
    return any_value(position % (DICTIONARY_SIZE + 1));
}
static double single(int position) {
    return (float)any_value(position);
}
static double small_integer(int position) {
    return position - 2048;
}
static double infinite(int position) {
    return position >= 0 ? INFINITY : 0;
}

static void values_get_the_shortest_coding_that_is_exact(void **state) {
    (void)state;
    assert_int_equal(coding_of(SPB_F64, any_value).coding, CODING_FULL);
    assert_int_equal(coding_of(SPB_F32, single).coding, CODING_FULL);
    assert_int_equal(coding_of(SPB_F64, single).coding, CODING_SINGLE);
    assert_int_equal(coding_of(SPB_C128, single).coding, CODING_SINGLE);
    assert_int_equal(coding_of(SPB_F64, small_integer).coding, CODING_F16);
    assert_int_equal(coding_of(SPB_F64, both_zeros).coding, CODING_DICTIONARY);
    assert_int_equal(coding_of(SPB_F64, infinite).dictionary_size, 0);
    for (int type = 0; type < TYPE_COUNT; type++)
        assert_int_equal(coding_of(type, constant_but_for_a_few).coding, CODING_CONSTANT);
    packing overfull = coding_of(SPB_F64, one_too_many);
    assert_int_equal(overfull.coding, CODING_DICTIONARY);
    assert_true(overfull.exceptions[CODING_DICTIONARY] == 1.0 / (DICTIONARY_SIZE + 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_structure_gets_its_layout),
        cmocka_unit_test(each_kind_of_values_gets_its_packing),
        cmocka_unit_test(each_layout_gets_the_coding_that_suits_it),
        cmocka_unit_test(exponents_are_trimmed_only_where_memory_is_the_limit),
        cmocka_unit_test(rows_are_sorted_only_within_the_budget),
        cmocka_unit_test(exponents_get_the_shortest_codes_that_pay),
        cmocka_unit_test(a_few_very_long_rows_do_not_get_stripes),
        cmocka_unit_test(a_row_with_half_the_entries_is_shared_among_all_multiprocessors),
        cmocka_unit_test(a_small_arrow_stays_in_one_short_launch),
        cmocka_unit_test(csr_leaves_vector_once_the_matrix_overflows_the_cache),
        cmocka_unit_test(csr_takes_long_scattered_rows_in_stripes_however_many),
        cmocka_unit_test(only_even_block_rows_get_teams),
        cmocka_unit_test(halves_are_timed_only_for_a_large_scattered_x),
        cmocka_unit_test(every_ranked_layout_is_allowed_and_applies),
        cmocka_unit_test(with_nothing_to_pack_the_choice_is_tuneds),
        cmocka_unit_test(close_estimates_are_timed_unless_the_result_must_repeat),
        cmocka_unit_test(values_get_the_shortest_coding_that_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
