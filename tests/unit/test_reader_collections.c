/*
 * Other people's files, which are not part of the project: the folders suitesparse/,
 * peer-files/ and formats/ under $SPBENCH_SHARED, each with an index.tsv of check sums, and inputs/
 * with its expected.json. Skipped without them.
 */
#include "base/arithmetic.h"
#include "base/value.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/matrix.h"
#include "options/options.h"
#include "support/read_outcome.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_COLUMNS = 16, LONGEST_ROW = 1024 };

typedef struct {
    char text[LONGEST_ROW];
    const char *cells[MOST_COLUMNS];
} table_row;

typedef struct {
    table_row heading, row;
    char path[PATH_MAX];
} listed_file;

static bool read_row(FILE *index, table_row *row) {
    if (!fgets(row->text, sizeof row->text, index))
        return false;
    char *rest = row->text;
    for (int i = 0; i < MOST_COLUMNS; i++)
        row->cells[i] = rest ? strsep(&rest, "\t\n") : "";
    return true;
}

static const char *cell(const listed_file *file, const char *column) {
    for (int i = 0; i < MOST_COLUMNS; i++)
        if (strcmp(file->heading.cells[i], column) == 0)
            return file->row.cells[i];
    return "";
}

static double number(const listed_file *file, const char *column) {
    return strtod(cell(file, column), NULL);
}

static spb_scalar check_sum(const spb_matrix *csr) {
    long double re = 0, im = 0;
    for (int64_t row = 0; row < csr->rows; row++) {
        for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++) {
            long double weight = (long double)((1 + row % 13) * (1 + matrix_col(csr, at) % 17));
            re += weight * value_get(csr->type, csr->values, at).re;
            im += weight * value_get(csr->type, csr->values, at).im;
        }
    }
    return (spb_scalar){(double)re, (double)im};
}

static void assert_check_sum(const listed_file *file, const read_outcome *outcome) {
    if (outcome->status != SPB_OK)
        fail_msg("%s: %s", file->path, outcome->cause.message);
    spb_matrix csr = outcome->matrix, assembled = {0};
    spb_error error;
    if (csr.format == SPB_COO) {
        assert_int_equal(coo_to_csr(&outcome->matrix, &assembled, &error), SPB_OK);
        csr = assembled;
    }
    assert_int_equal(csr.rows, number(file, "rows"));
    assert_int_equal(csr.cols, number(file, "cols"));
    if (*cell(file, "nnz"))
        assert_int_equal(csr.nnz, number(file, "nnz"));
    spb_scalar sum = check_sum(&csr);
    double distance = hypot(sum.re - number(file, "check_re"), sum.im - number(file, "check_im"));
    if (!(distance <= 1e-12 * number(file, "check_scale")))
        fail_msg("%s: the check sum is off by %g", file->path, distance);
    matrix_free(&assembled);
}

static bool check_matrix(const listed_file *file, const read_outcome *outcome) {
    assert_check_sum(file, outcome);
    read_outcome by_mmio = outcome_of_path(file->path, (load_options){.reader = READER_MMIO});
    if (by_mmio.status != SPB_UNAVAILABLE && !outcomes_agree(outcome, &by_mmio))
        fail_msg("%s: mmio disagrees. %s", file->path, by_mmio.cause.message);
    matrix_free(&by_mmio.matrix);
    return true;
}

static bool check_peer_file(const listed_file *file, const read_outcome *outcome) {
    bool has_forbidden_diagonal =
        strstr(file->path, "/python/matrix_coordinate_complex_hermitian.mtx") ||
        strstr(file->path, "/python/matrix_coordinate_real_skew-symmetric.mtx");
    if (has_forbidden_diagonal)
        assert_non_null(strstr(outcome->cause.message, "diagonal"));
    else if (strstr(cell(file, "file"), "/invalid/"))
        assert_int_equal(outcome->status, SPB_BAD_INPUT);
    else if (strcmp(cell(file, "scipy"), "read") == 0)
        assert_check_sum(file, outcome);
    else
        return false;
    return true;
}

/* The index describes a refusal in its own words, which share these with the message. */
static bool check_format(const listed_file *file, const read_outcome *outcome) {
    static const char *const points[] = {"three-dimensional", "several sparse variables",
                                         "elemental", "names, not numbers"};
    const char *cause = cell(file, "refusal");
    if (outcome->status == SPB_UNAVAILABLE)
        return false;
    if (!*cause) {
        assert_check_sum(file, outcome);
        return true;
    }
    assert_int_equal(outcome->status, SPB_BAD_INPUT);
    for (int i = 0; i < COUNT_OF(points); i++)
        if (strstr(cause, points[i]))
            assert_non_null(strstr(outcome->cause.message, points[i]));
    return true;
}

static load_options options_of(const listed_file *file) {
    static char text[LONGEST_ROW]; /* the options point into it */
    const char *words[MOST_COLUMNS] = {0};
    snprintf(text, sizeof text, "%s", cell(file, "options"));
    char *rest = text;
    for (int i = 0; i < MOST_COLUMNS - 1 && rest && *rest; i++)
        words[i] = strsep(&rest, " ");
    invocation parsed;
    spb_error error;
    assert_int_equal(parse_options(words, CALL_READ, &parsed, &error), SPB_OK);
    return parsed.options.load;
}

static void check_folder(const char *folder,
                         bool (*check)(const listed_file *, const read_outcome *)) {
    const char *shared = getenv("SPBENCH_SHARED");
    listed_file file;
    snprintf(file.path, sizeof file.path, "%s/%s/index.tsv", shared ? shared : "", folder);
    FILE *index = shared ? fopen(file.path, "r") : NULL;
    if (!index) {
        skip();
        return;
    }
    int checked = 0;
    assert_true(read_row(index, &file.heading));
    while (read_row(index, &file.row)) {
        snprintf(file.path, sizeof file.path, "%s/%s/%s", shared, folder, cell(&file, "file"));
        read_outcome outcome = outcome_of_path(file.path, options_of(&file));
        assert_null(strstr(outcome.cause.message, "cannot open"));
        checked += check(&file, &outcome);
        matrix_free(&outcome.matrix);
    }
    fclose(index);
    assert_true(checked > 0);
    print_message("%d files checked\n", checked);
}

static void test_suitesparse(void **state) {
    (void)state;
    check_folder("suitesparse", check_matrix);
}

static void test_peer_files(void **state) {
    (void)state;
    check_folder("peer-files", check_peer_file);
}

static void test_formats(void **state) {
    (void)state;
    check_folder("formats", check_format);
}

/* The entries are listed by row and column, counted from 1. */
static bool has_entries(const spb_matrix *matrix, const json_t *expected) {
    spb_matrix csr = *matrix, assembled = {0};
    if (csr.format == SPB_COO) {
        assert_int_equal(coo_to_csr(matrix, &assembled, &(spb_error){""}), SPB_OK);
        csr = assembled;
    }
    const json_t *entries = json_object_get(expected, "entries");
    bool agrees = entries && csr.type == SPB_F64 && (size_t)csr.nnz == json_array_size(entries) &&
                  csr.rows == json_integer_value(json_object_get(expected, "rows")) &&
                  csr.cols == json_integer_value(json_object_get(expected, "cols"));
    for (int64_t row = 0; agrees && row < csr.rows; row++)
        for (int64_t at = matrix_offset(&csr, row); at < matrix_offset(&csr, row + 1); at++) {
            const json_t *entry = json_array_get(entries, (size_t)at);
            agrees &= json_integer_value(json_array_get(entry, 0)) == row + 1 &&
                      json_integer_value(json_array_get(entry, 1)) == matrix_col(&csr, at) + 1 &&
                      json_number_value(json_array_get(entry, 2)) == ((double *)csr.values)[at];
        }
    matrix_free(&assembled);
    return agrees;
}

/* A refusal is described in other words than the message's, but any option that it names is the
 * same. */
static bool is_expected_refusal(const read_outcome *outcome, const char *description) {
    if (outcome->status != SPB_BAD_INPUT || !description ||
        strstr(outcome->cause.message, "cannot open"))
        return false;
    const char *option = strstr(description, ": --");
    return !option || strstr(outcome->cause.message, option + 2);
}

static bool check_input(const char *path, const json_t *expected) {
    const char *words[MOST_COLUMNS] = {0};
    for (int i = 0; i < MOST_COLUMNS - 1; i++)
        words[i] = json_string_value(json_array_get(json_object_get(expected, "options"), i));
    invocation call;
    assert_int_equal(parse_options(words, CALL_READ, &call, &(spb_error){""}), SPB_OK);
    read_outcome outcome = outcome_of_path(path, call.options.load);
    bool is_right =
        outcome.status == SPB_OK
            ? has_entries(&outcome.matrix, expected)
            : outcome.status == SPB_UNAVAILABLE ||
                  is_expected_refusal(&outcome,
                                      json_string_value(json_object_get(expected, "refusal")));
    if (!is_right)
        print_error("%s: %s\n", path,
                    outcome.status == SPB_OK ? "a wrong matrix" : outcome.cause.message);
    matrix_free(&outcome.matrix);
    return is_right;
}

static void test_inputs(void **state) {
    (void)state;
    const char *shared = getenv("SPBENCH_SHARED"), *name;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/inputs/expected.json", shared ? shared : "");
    if (!shared || access(path, F_OK) != 0) {
        skip();
        return;
    }
    json_t *files = json_load_file(path, 0, NULL), *expected;
    size_t count = json_object_size(files), passes = 0;
    json_object_foreach(files, name, expected) {
        snprintf(path, sizeof path, "%s/inputs/%s", shared, name);
        passes += check_input(path, expected);
    }
    json_decref(files);
    assert_true(count > 0);
    assert_int_equal(passes, count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_suitesparse), cmocka_unit_test(test_peer_files),
        cmocka_unit_test(test_formats), cmocka_unit_test(test_inputs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
