/*
 * Fails the Nth allocation, for every N, in the library's public functions. Each call must give
 * the right result or SPB_NO_MEMORY with a message. Under ASan, a leak fails the program at its
 * end.
 */
#include "allocation/failing_allocator.h"
#include "base/arithmetic.h"
#include "spbench.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *matrix;
    const spb_csr_view *view;
    const spb_csr *csr;
    const char *const *options;
} arguments;

/* Calls the library, and on success sums up the result in `digest`, without allocating. */
typedef spb_status call(const arguments *with, uint64_t *digest, spb_error *error);

static void mix(uint64_t *digest, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        *digest = (*digest ^ ((const unsigned char *)data)[i]) * 1099511628211U + 1;
}

/* `expected` is the status when no allocation fails. */
static void fail_each_allocation(call *attempt, arguments with, spb_status expected) {
    uint64_t right = 0;
    spb_error error = {0};
    const char *option = with.options ? with.options[0] : "";
    if (attempt(&with, &right, &error) != expected)
        fail_msg("%s %s: with all its memory: %s", with.matrix, option, error.message);
    for (long number = 1;; number++) {
        uint64_t digest = 0;
        error.message[0] = 0;
        allocation_fail_at(number);
        spb_status status = attempt(&with, &digest, &error);
        bool reached = allocation_stop_failing();
        bool refused = reached && status == SPB_NO_MEMORY && error.message[0];
        if (!refused && (status != expected || digest != right))
            fail_msg("%s %s, failing allocation %ld: status %d, %s result, \"%s\"", with.matrix,
                     option, number, status, digest == right ? "the same" : "another",
                     error.message);
        if (!reached) {
            assert_true(number > 1 || expected != SPB_OK);
            return;
        }
    }
}

static spb_status digest_and_free(spb_status status, spb_csr *csr, uint64_t *digest) {
    static const size_t value_sizes[] = {[SPB_F64] = 8,  [SPB_F32] = 4, [SPB_F16] = 2,
                                         [SPB_BF16] = 2, [SPB_C64] = 8, [SPB_C128] = 16};
    if (status != SPB_OK) {
        assert_null(csr);
        return status;
    }
    const spb_matrix *a = spb_csr_arrays(csr);
    size_t index_size = a->index == SPB_I32 ? 4 : 8;
    mix(digest, &a->cols, sizeof a->cols);
    mix(digest, a->offsets, (a->rows + 1) * index_size);
    mix(digest, a->col_index, a->nnz * index_size);
    mix(digest, a->values, a->nnz * value_sizes[a->type]);
    spb_csr_free(csr);
    return status;
}

static spb_status read_csr(const arguments *with, uint64_t *digest, spb_error *error) {
    spb_csr *csr;
    spb_status status = spb_csr_read(with->matrix, with->options, NULL, &csr, error);
    return digest_and_free(status, csr, digest);
}

/* Broken files count too: an error path can leak as well. Returns how many files were readable. */
static int read_small_files(const char *pattern) {
    enum { MAX_BYTES = 16384 };
    glob_t found = {0};
    int readable = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat facts;
        arguments with = {.matrix = found.gl_pathv[i], .options = OPTIONS("--threads=2")};
        if (stat(with.matrix, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > MAX_BYTES)
            continue;
        spb_status usual = read_csr(&with, &(uint64_t){0}, &(spb_error){0});
        fail_each_allocation(read_csr, with, usual);
        readable += usual == SPB_OK;
    }
    globfree(&found);
    return readable;
}

static void reading_files(void **state) {
    (void)state;
    assert_true(read_small_files("tests/data/*") + read_small_files("tests/data/*/*") > 0);
    assert_true(read_small_files("tests/reader-cases/*") > 0);
    arguments larger = {.matrix = "matrices/example.mtx",
                        .options = OPTIONS("--tile=3", "--type=f16", "--index=64", "--threads=2")};
    fail_each_allocation(read_csr, larger, SPB_OK);
}

static void generating(void **state) {
    static const char *const recipes[] = {"gen:grid,n=4x4x4,dof=2,keep=0.8",
                                          "gen:rmat,scale=6,degree=4",
                                          "gen:uniform,rows=40,cols=30,degree=3",
                                          "gen:arrow,n=40,width=2",
                                          "gen:dense,n=9",
                                          NULL};
    (void)state;
    for (const char *const *recipe = recipes; *recipe; recipe++)
        fail_each_allocation(
            read_csr, (arguments){.matrix = *recipe, .options = OPTIONS("--threads=2")}, SPB_OK);
}

static spb_status wrap_csr(const arguments *with, uint64_t *digest, spb_error *error) {
    spb_csr *csr;
    spb_status status = spb_csr_wrap(with->view, with->options, &csr, error);
    return digest_and_free(status, csr, digest);
}

static void wrapping(void **state) {
    static const int32_t offsets[2][3] = {{0, 3, 4}, {1, 4, 5}};
    static const int32_t sorted[2][4] = {{0, 1, 2, 1}, {1, 2, 3, 2}};
    static const int32_t unsorted[2][4] = {{2, 0, 2, 1}, {3, 1, 3, 2}};
    (void)state;
    for (int base = 0; base < 2; base++) {
        spb_csr_view view = {.base = base,
                             .rows = 2,
                             .cols = 3,
                             .nnz = 4,
                             .offsets = offsets[base],
                             .columns = sorted[base],
                             .values = (double[]){1, 2, 3, 4}};
        fail_each_allocation(wrap_csr, (arguments){.matrix = "sorted", .view = &view}, SPB_OK);
        view.columns = unsorted[base];
        fail_each_allocation(wrap_csr, (arguments){.matrix = "unsorted", .view = &view}, SPB_OK);
    }
}

/* Three threads split its long first row. Its values are whole, so every layout gives one y. */
enum { ROWS = 2, COLS = 3000 };

static spb_status plan_and_multiply(const arguments *with, uint64_t *digest, spb_error *error) {
    double x[COLS], y[ROWS];
    for (int col = 0; col < COLS; col++)
        x[col] = col % 7;
    spb_spmv_plan *plan;
    spb_status status = spb_spmv_prepare(with->csr, with->options, &plan, error);
    if (status != SPB_OK) {
        assert_null(plan);
        return status;
    }
    status = spb_spmv_host(plan, (spb_scalar){.re = 1}, x, (spb_scalar){0}, y, error);
    if (status == SPB_OK)
        mix(digest, y, sizeof y);
    spb_spmv_free(plan);
    return status;
}

static void planning(void **state) {
    static int32_t columns[COLS + 1];
    static double values[COLS + 1];
    (void)state;
    for (int at = 0; at <= COLS; at++) {
        columns[at] = at % COLS;
        values[at] = 1 + at % 5;
    }
    spb_csr_view view = {.rows = ROWS,
                         .cols = COLS,
                         .nnz = COLS + 1,
                         .offsets = (int32_t[]){0, COLS, COLS + 1},
                         .columns = columns,
                         .values = values};
    spb_csr *csr;
    assert_int_equal(spb_csr_wrap(&view, NULL, &csr, NULL), SPB_OK);
    arguments with = {.matrix = "a long row", .csr = csr};
    with.options = OPTIONS("--format=tuned", "--threads=3");
    fail_each_allocation(plan_and_multiply, with, SPB_OK);
    with.options = OPTIONS("--format=csr", "--threads=3");
    fail_each_allocation(plan_and_multiply, with, SPB_OK);
    spb_csr_free(csr);
}

/* Only one allocation fails, so a call that lacked memory must succeed when it is repeated. */
#define PERSIST(call) assert_true((call) == SPB_OK || (error->message[0] && (call) == SPB_OK))

static spb_status update_and_multiply(const arguments *with, uint64_t *digest, spb_error *error) {
    enum { SIDE = 3, ENTRIES = 6, NRHS = 2 };
    static const double x[SIDE * NRHS] = {1, 2, 3, 4, 5, 6};
    const spb_scalar one = {.re = 1}, zero = {0};
    double values[ENTRIES] = {1, 2, 3, 4, 5, 6}, y[SIDE * NRHS];
    spb_sparse_view view = {.format = SPB_COO,
                            .rows = SIDE,
                            .cols = SIDE,
                            .nnz = ENTRIES,
                            .row_index = (int32_t[]){2, 0, 1, 2, 0, 2},
                            .col_index = (int32_t[]){0, 2, 1, 0, 0, 1},
                            .values = values};
    spb_csr *csr;
    spb_spmv_plan *plan, *transpose;
    PERSIST(spb_csr_assemble(&view, NULL, &csr, error));
    PERSIST(spb_spmv_prepare(csr, with->options, &plan, error));
    for (int step = 0; step < 2; step++) {
        values[step] += 10;
        PERSIST(spb_spmv_update(plan, values, ENTRIES, SPB_HOST, NULL, error));
        PERSIST(spb_spmm(plan, SPB_ROW_MAJOR, NRHS, one, x, 0, zero, y, 0, NULL, error));
        mix(digest, y, sizeof y);
        PERSIST(spb_spmv_for_trans(plan, SPB_T, &transpose, error));
        PERSIST(spb_spmv(transpose, one, x, zero, y, NULL, error));
        PERSIST(spb_spmv(plan, one, x, zero, y + SIDE, NULL, error));
        mix(digest, y, sizeof y);
    }
    spb_spmv_free(plan);
    spb_csr_free(csr);
    return SPB_OK;
}

static void updating(void **state) {
    static const char *const formats[] = {"--format=tuned", "--format=csc", "--format=coo",
                                          "--format=sell", "--format=bsr"};
    (void)state;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        arguments with = {.matrix = "duplicates",
                          .options = OPTIONS(formats[i], "--block=2", "--threads=2")};
        fail_each_allocation(update_and_multiply, with, SPB_OK);
    }
}

static spb_status update_and_sweep(const arguments *with, uint64_t *digest, spb_error *error) {
    enum { SIDE = 3 };
    const double x[SIDE] = {1, 2, 3}, values[SIDE * SIDE] = {4, 1, 2, 1, 8, 3, 2, 1, 16};
    double y[SIDE];
    spb_spmv_plan *plan, *transpose;
    PERSIST(spb_gauss_seidel_prepare(with->csr, with->options, &plan, error));
    PERSIST(spb_spmv_for_trans(plan, SPB_T, &transpose, error));
    PERSIST(spb_spmv_update(plan, values, COUNT_OF(values), SPB_HOST, NULL, error));
    PERSIST(spb_spsv(transpose, (spb_scalar){1, 0}, x, y, NULL, error));
    mix(digest, y, sizeof y);
    spb_spmv_free(plan);
    return SPB_OK;
}

static void sweeping(void **state) {
    spb_csr *a;
    (void)state;
    assert_int_equal(spb_csr_read("gen:dense,n=3", NULL, NULL, &a, NULL), SPB_OK);
    arguments with = {
        .matrix = "a sweep", .csr = a, .options = OPTIONS("--alg=levels", "--threads=2")};
    fail_each_allocation(update_and_sweep, with, SPB_OK);
    spb_csr_free(a);
}

/* The factors differ in their index widths, and the left one is transposed. */
static spb_status multiply_sparse(const arguments *with, uint64_t *digest, spb_error *error) {
    enum { ENTRIES = 4 };
    double values[ENTRIES] = {1, 2, 3, 4}, c_values[ENTRIES];
    spb_sparse_view view = {.format = SPB_COO,
                            .rows = 2,
                            .cols = 2,
                            .nnz = ENTRIES,
                            .row_index = (int32_t[]){1, 0, 1, 0},
                            .col_index = (int32_t[]){0, 1, 0, 0},
                            .values = values};
    spb_factor_values update = {.values = values, .count = ENTRIES};
    spb_csr *a;
    spb_spgemm_plan *plan;
    PERSIST(spb_csr_assemble(&view, NULL, &a, error));
    PERSIST(spb_spgemm_prepare(a, with->csr, with->options, &plan, error));
    for (int step = 0; step < 2; step++) {
        values[step] += 10;
        if (spb_spgemm_update(plan, &update, NULL, NULL, error) != SPB_OK) {
            const spb_csr *c;
            assert_int_equal(spb_spgemm_result(plan, &c, NULL), SPB_BAD_INPUT);
            assert_int_equal(spb_spgemm_update(plan, NULL, NULL, NULL, NULL), SPB_BAD_INPUT);
            assert_int_equal(spb_spgemm_update(plan, &update, NULL, NULL, NULL), SPB_OK);
        }
        PERSIST(spb_spgemm_copy_result(plan, NULL, NULL, c_values, SPB_HOST, NULL, error));
        mix(digest, c_values, sizeof c_values);
    }
    spb_spgemm_free(plan);
    spb_csr_free(a);
    return SPB_OK;
}

static void multiplying_sparse_matrices(void **state) {
    spb_csr *b;
    (void)state;
    assert_int_equal(spb_csr_read("gen:dense,n=2", OPTIONS("--index=64"), NULL, &b, NULL), SPB_OK);
    arguments with = {
        .matrix = "a product", .csr = b, .options = OPTIONS("--trans=t", "--threads=2")};
    fail_each_allocation(multiply_sparse, with, SPB_OK);
    with.options = OPTIONS("--trans=t", "--backend=ref");
    fail_each_allocation(multiply_sparse, with, SPB_OK);
    spb_csr_free(b);
}

static void a_product_that_does_not_fit(void **state) {
    enum { SIDE = 500 };
    int32_t columns[SIDE];
    spb_csr *row;
    spb_spgemm_plan *plan;
    spb_error error;
    (void)state;
    for (int col = 0; col < SIDE; col++)
        columns[col] = col;
    spb_csr_view view = {.rows = 1,
                         .cols = SIDE,
                         .nnz = SIDE,
                         .offsets = (int32_t[]){0, SIDE},
                         .columns = columns,
                         .values = (double[SIDE]){0}};
    assert_int_equal(spb_csr_wrap(&view, NULL, &row, NULL), SPB_OK);
    allocation_limit(3 << 19);
    spb_status status = spb_spgemm_prepare(row, row, OPTIONS("--trans=t"), &plan, &error);
    allocation_limit(SIZE_MAX);
    assert_int_equal(status, SPB_NO_MEMORY);
    assert_non_null(strstr(error.message, "C has 250,000 entries: cannot allocate 2"));
    spb_csr_free(row);
}

typedef struct {
    uint64_t *digest;
    int verified, faults;
    spb_error shortage; /* the reason of a case that lacked memory */
} run_summary;

static bool add_record(void *context, const spb_record *record) {
    run_summary *summary = context;
    bool verified = strcmp(record->status, "ok") == 0;
    summary->verified += verified;
    bool probe_lacked_memory =
        strcmp(record->status, "unverified") == 0 && strstr(record->reason, "did not run");
    if (strcmp(record->status, "no_memory") == 0 || probe_lacked_memory)
        snprintf(summary->shortage.message, sizeof summary->shortage.message, "%s", record->reason);
    else if (!verified && strcmp(record->status, "unsupported") != 0) {
        print_error("%s\n", record->json);
        summary->faults++;
    }
    mix(summary->digest, record->status, strlen(record->status));
    mix(summary->digest, record->format, strlen(record->format));
    for (const char *key = record->json; (key = strstr(key, "\":")); key++)
        mix(summary->digest, key - 1, 1); /* so that a lost field shows */
    return true;
}

/* A case that lacked memory counts as the whole call's SPB_NO_MEMORY. */
static spb_status run_cases(const arguments *with, uint64_t *digest, spb_error *error) {
    run_summary summary = {.digest = digest};
    spb_listener listener = {.on_record = add_record, .context = &summary};
    spb_status status = spb_run(with->matrix, NULL, with->options, &listener, error);
    if (summary.faults > 0)
        return SPB_FAILED;
    if (status != SPB_OK)
        return status;
    *error = summary.shortage;
    return error->message[0] ? SPB_NO_MEMORY : summary.verified > 0 ? SPB_OK : SPB_UNSUPPORTED;
}

static void converting_and_running(void **state) {
    static const char *const choices[][2] = {
        {"--format=csr", "--beta=2"},         {"--format=csc", "--trans=n"},
        {"--format=coo", "--index=64"},       {"--format=sell", "--type=f32"},
        {"--format=bsr", "--block=auto"},     {"--format=tuned", "--trans=t"},
        {"--op=spmm", "--format=csc,bsr"},    {"--op=spgemm", "--backend=ref,cpu"},
        {"--reorder=none,rcm", "--type=f16"}, {"--x=tests/data/four_x.mtx", "--backend=ref"},
        {"--op=spsv", "--backend=ref"}};
    (void)state;
    allocation_limit(24 << 20); /* or each run would spend its time on the bandwidth probe */
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        bool names_backend = strncmp(choices[i][1], "--backend", strlen("--backend")) == 0;
        arguments with = {.matrix = "tests/data/four.mtx",
                          .options =
                              OPTIONS(choices[i][0], choices[i][1], "--threads=2", "--loops=1",
                                      "--warmup=0", names_backend ? NULL : "--backend=cpu")};
        fail_each_allocation(run_cases, with, SPB_OK);
    }
    allocation_limit(SIZE_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_files),
        cmocka_unit_test(generating),
        cmocka_unit_test(wrapping),
        cmocka_unit_test(planning),
        cmocka_unit_test(updating),
        cmocka_unit_test(sweeping),
        cmocka_unit_test(converting_and_running),
        cmocka_unit_test(multiplying_sparse_matrices),
        cmocka_unit_test(a_product_that_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
