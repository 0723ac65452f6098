/* The table, from records with made-up times. */
#include "base/text.h"
#include "options/options.h"
#include "report/table.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static record timed(const char *backend, const char *format, double time_us, double setup_us) {
    record made = record_blank();
    made.matrix = "a";
    made.rows = made.cols = made.nnz = 1;
    made.op = "spmv";
    made.trans = "n";
    made.type = "f64";
    made.timing = "warm";
    made.cpu = made.gpu = made.driver = "some";
    made.alg = "default";
    made.backend = backend;
    made.format = format;
    made.device = strncmp(backend, "cu", 2) == 0 ? 0 : NO_COUNT;
    made.time_us = time_us;
    made.parse_us = 1;
    made.to_csr_us = made.convert_us = 0;
    made.setup_us = setup_us;
    return made;
}

static record transposed(record made, const char *how) {
    made.trans = "t";
    made.transpose = how;
    return made;
}

/* Whether the table has `text_part`, with each run of spaces taken as one. */
static bool table_with_options_has(const record *results, int count, const settings *options,
                                   const char *text_part) {
    char *text = NULL;
    size_t size, kept = 0;
    FILE *out = open_memstream(&text, &size);
    print_table(out, results, count, options, &(table_key){0});
    fclose(out);
    for (size_t i = 0; i <= size; i++)
        if (text[i] != ' ' || text[i + 1] != ' ')
            text[kept++] = text[i];
    bool has_part = strstr(text, text_part) != NULL;
    free(text);
    return has_part;
}

static bool table_has(const record *results, int count, const char *text_part) {
    return table_with_options_has(results, count, &(settings){0}, text_part);
}

static bool table_over_has(const record *results, int count, const char *baseline,
                           const char *text_part) {
    static invocation call;
    short_text option = text_printf("--baseline=%s", baseline);
    assert_int_equal(
        parse_arguments(2, (char *[]){"spbench", option.text, NULL}, &call, &(spb_error){""}),
        SPB_OK);
    return table_with_options_has(results, count, &call.options, text_part);
}

static void a_noisy_time_is_marked(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 100, 0), timed("cpu", "csr", 20, 0)};
    results[0].noise = results[1].noise = 0.04;
    assert_false(table_has(results, 2, "?"));
    results[0].noise = 0.06;
    assert_true(table_has(results, 2, "100.00? "));
    assert_true(table_has(results, 2, "20.00 "));
    assert_true(table_has(results, 2, "5.00x as fast as the ref loop (uncertain)."));
}

static void break_even_is_against_csr_on_the_same_device(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 1000, 0), timed("cpu", "csr", 100, 500),
                        timed("cpu", "tuned", 90, 2500), timed("cusparse", "csr", 95, 100),
                        timed("cuda", "tuned", 45, 600)};
    assert_true(table_has(results, 3,
                          "takes 2.5 ms.\nWith cpu csr a call takes 100 us, which is 10 us more, "
                          "so the set-up pays off after 250\nmultiplications."));
    assert_true(table_has(
        results, 4,
        "With cpu csr a call takes 100 us, which is 10 us more, so the set-up pays off after 250"));
    assert_true(table_has(results, 5,
                          "With cuSPARSE CSR a call takes 95 us, which is 50 us more, so the "
                          "set-up pays off after 12"));
    assert_true(table_has(results, 2,
                          "With the ref loop a call takes 1 ms, which is 900 us more, so the "
                          "set-up pays off at once.\n"));
    assert_true(table_has(results, 1, "takes under 1 us.\n"));
    assert_false(table_has(results, 1, " 0 us"));
}

static void threads_are_not_taken_for_a_formats_gain(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 300, 0), timed("cpu", "tuned", 160, 900),
                        timed("cpu", "csr", 170, 0)};
    results[1].threads_used = 2;
    assert_true(table_has(results, 2, "The ref loop has one thread. Add csr to --format"));
    assert_false(table_has(results, 3, "Add csr"));
}

static void break_even_is_against_the_fastest_csr(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 1.5, 0),    timed("cpu", "csr", 2, 80),
                        timed("cpu", "tuned", 1, 85),   timed("cusparse", "csr", 0.9, 0),
                        timed("cuda", "csr", 0.75, 10), timed("cuda", "tuned", 0.5, 100)};
    assert_true(table_has(
        results, 3,
        "ref loop a call takes 1.5 us, which is 0.5 us more, so the set-up pays off after 170"));
    assert_true(table_has(
        results, 6,
        "cuda csr a call takes 0.75 us, which is 0.25 us more, so the set-up pays off after 400"));
}

static void only_a_case_that_read_memory_has_a_share_of_the_peak(void **state) {
    (void)state;
    record result = timed("cuda", "tuned", 10, 0);
    result.gbps = 50;
    result.peak_gbps = 200;
    result.cached = false;
    assert_true(table_has(&result, 1, " 500 kB 50.0 25% "));
    assert_true(table_has(&result, 1, "bandwidth: 200.0 GB/s for the GPU."));
    result.cached = true;
    assert_true(table_has(&result, 1, " 50.0 cache "));
    result.cached = false;
    result.gbps = 560;
    assert_true(table_has(&result, 1, " 560.0 cache "));
}

static void a_transposed_case_is_set_against_its_own_kind(void **state) {
    (void)state;
    record results[] = {transposed(timed("cuda", "tuned", 100, 0), "explicit"),
                        transposed(timed("cusparse", "coo", 600, 0), "native"),
                        transposed(timed("cusparse", "csr", 150, 0), "explicit"),
                        transposed(timed("cusparse", "csr", 300, 0), "native")};
    assert_true(table_has(results, 4, "tuned* default 100.00 - - - - 1.50x"));
    assert_true(table_has(results, 4, "coo' default 600.00 - - - - 0.50x"));
    assert_true(table_has(results, 4, "100 us, 1.50x as fast as cuSPARSE CSR."));
    assert_true(table_has(results, 3, "coo' default 600.00 - - - - - "));
}

static void a_wrong_case_shows_no_speed(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 100, 0), timed("cpu", "csr", 20, 0)};
    results[1].gflops = results[1].gbps = results[1].peak_gbps = results[1].noise = 7;
    results[1].max_rel_err = 0.5;
    results[1].status = CASE_WRONG;
    assert_true(table_has(results, 2, "cpu csr default - - - - - - 5.0e-01 wrong"));
    assert_false(table_has(results, 2, "?"));
}

static void without_a_baseline_the_first_verified_row_is_one(void **state) {
    (void)state;
    record results[] = {timed("cpu", "coo", 10, 0), timed("cpu", "csr", 60, 0),
                        timed("cpu", "tuned", 20, 0)};
    results[0].status = CASE_WRONG;
    assert_true(table_has(results, 3, "speed-up is over cpu csr\n"));
    assert_true(table_has(results, 3, "20 us, 3.00x as fast as cpu csr."));
}

static void a_named_baseline_is_the_fastest_case_of_that_name(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 900, 0),     timed("cusparse", "csr", 80, 0),
                        timed("cusparse", "csr", 70, 0), timed("cusparse", "bsr", 60, 0),
                        timed("cusparse", "bsr", 50, 0), timed("cpu", "csr", 400, 0),
                        timed("cpu", "csr", 300, 0),     timed("cuda", "tuned", 20, 0),
                        timed("cuda", "packed", 10, 0)};
    results[2].alg = "alg2";
    results[3].block = 2;
    results[4].block = 4;
    results[5].threads = 1;
    results[6].threads = 2;
    const char *const answers[][2] = {
        {"cusparse csr", "8.00x as fast as cusparse csr."},
        {"cusparse csr alg2", "7.00x as fast"},
        {"best cusparse csr", "7.00x as fast"},
        {"best cuSPARSE", "5.00x as fast as best cusparse."},
        {"cusparse bsr", "5.00x as fast"},
        {"cusparse bsr 2", "6.00x as fast as cusparse bsr block 2."},
        {"cpu csr", "30.00x as fast"},
        {"cpu csr threads 1", "40.00x as fast"},
        {"best cuda", "2.00x as fast"},
        {"cpu coo", "; no speed-ups, as cpu coo has no verified case"},
        {"cpu coo", "10 us.\n"}};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        assert_true(table_over_has(results, 9, answers[i][0], answers[i][1]));
}

static record reordered(record made, double reorder_us) {
    made.reorder = isnan(reorder_us) ? "none" : "rcm";
    made.reorder_us = reorder_us;
    return made;
}

static void reordering_pays_off_against_the_fastest_without_it(void **state) {
    (void)state;
    record results[] = {reordered(timed("cuda", "tuned", 80, 3000), 50000),
                        reordered(timed("cusparse", "csr", 166, 0), NAN),
                        reordered(timed("cuda", "tuned", 130, 1000), NAN),
                        reordered(timed("cuda", "csr", 79, 0), NAN)};
    assert_true(table_has(results, 1, "takes 50 ms; --reorder=none,rcm shows whether"));
    assert_true(table_has(results, 3, "takes 50 ms, and makes the fastest case 1.62x as fast."));
    assert_true(table_has(results, 3, "52 ms more to prepare, so it pays off after 1,040 "));
    assert_true(table_has(results, 4, "never pays off: the fastest without it takes 79 us."));
    assert_true(
        table_has(results, 3, "multiplications.\nTo run it again: --backend=cuda --format=tuned"));
    assert_true(table_has(results, 3, "plan: --reorder=rcm"));
    assert_true(
        table_has(results, 4, "takes 79 us.\nTo run it again: --backend=cuda --format=csr"));
    assert_false(table_has(results, 4, "--reorder=rcm"));
}

static void energy_and_storage_error_have_columns_only_where_known(void **state) {
    (void)state;
    record results[] = {timed("ref", "csr", 1000, 0), timed("cuda", "tuned", 100, 0)};
    assert_true(table_has(results, 2, "speed-up max rel err verdict"));
    results[1].gflops = 500;
    results[1].joules = 0.04;
    results[1].storage_err = 3e-4;
    assert_true(table_has(results, 2, "speed-up GFlop/J max rel err storage err verdict"));
    assert_true(table_has(results, 2, "10.00x 1.25 - 3.0e-04 ok"));
}

static void only_control_characters_are_masked(void **state) {
    (void)state;
    char text[] = "a\n\033\177 \302\233 \233 \302\265 \342\200\233 \342\233 \265\302";
    text_mask_controls(text);
    assert_string_equal(text, "a??? ? ? \302\265 \342\200\233 \342? \265\302");
    record result = timed("ref", "csr", 1, 0);
    snprintf(result.variant, sizeof result.variant, "a\033b");
    assert_false(table_has(&result, 1, "\033"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_noisy_time_is_marked),
        cmocka_unit_test(break_even_is_against_csr_on_the_same_device),
        cmocka_unit_test(break_even_is_against_the_fastest_csr),
        cmocka_unit_test(threads_are_not_taken_for_a_formats_gain),
        cmocka_unit_test(only_a_case_that_read_memory_has_a_share_of_the_peak),
        cmocka_unit_test(a_transposed_case_is_set_against_its_own_kind),
        cmocka_unit_test(a_wrong_case_shows_no_speed),
        cmocka_unit_test(without_a_baseline_the_first_verified_row_is_one),
        cmocka_unit_test(a_named_baseline_is_the_fastest_case_of_that_name),
        cmocka_unit_test(reordering_pays_off_against_the_fastest_without_it),
        cmocka_unit_test(energy_and_storage_error_have_columns_only_where_known),
        cmocka_unit_test(only_control_characters_are_masked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
