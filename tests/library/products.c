/* Products of every shape, by every method, between updates. */
#include "library/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const spb_scalar one = {1, 0}, zero = {0, 0};

typedef const char *const method[3];

/* Each takes every type and index width. */
static method own_on_host[] = {
    {"--backend=ref", "--format=csr", "--alg=default"},
    {"--backend=cpu", "--format=tuned", "--alg=default"},
    {"--backend=cpu", "--format=tuned", "--alg=portable"},
    {"--backend=cpu", "--format=packed", "--threads=2"},
    {"--backend=cpu", "--format=csr", "--threads=3"},
    {"--backend=cpu", "--format=csc", "--threads=2"},
    {"--backend=cpu", "--format=csc", "--transpose=native"},
    {"--backend=cpu", "--format=coo", "--threads=2"},
    {"--backend=cpu", "--format=sell", "--slice=5"},
    {"--backend=cpu", "--format=bsr", "--block=1"},
    {"--backend=cpu", "--format=bsr", "--block=2"},
    {"--backend=cpu", "--format=bsr", "--block=auto"},
};
static method own_on_gpu[] = {
    {"--backend=cuda", "--format=tuned", "--alg=default"},
    {"--backend=cuda", "--format=tuned", "--alg=patch"},
    {"--backend=cuda", "--format=tuned", "--alg=panel"},
    {"--backend=cuda", "--format=csr", "--deterministic"},
    {"--backend=cuda", "--format=packed", "--alg=default"},
    {"--backend=cuda", "--format=bsr", "--block=2"},
    {"--backend=cuda", "--format=bsr", "--block=auto"},
    {"--backend=cpu", "--format=tuned", "--alg=default"},
};

/* These may decline a type, an index width or a size. */
static method of_cusparse[] = {
    {"--backend=cusparse", "--format=csr", "--alg=default"},
    {"--backend=cusparse", "--format=csr", "--alg=alg2"},
    {"--backend=cusparse", "--format=csr", "--transpose=native"},
    {"--backend=cusparse", "--format=csr", "--deterministic"},
    {"--backend=cusparse", "--format=csc", "--alg=default"},
    {"--backend=cusparse", "--format=coo", "--alg=default"},
    {"--backend=cusparse", "--format=sell", "--slice=32"},
    {"--backend=cusparse", "--format=bsr", "--block=2"},
    {"--backend=cusparse", "--format=bsr", "--alg=bsrmv-row"},
};

static spb_place draw_place(void) {
    return draw(3) ? place : SPB_HOST;
}

static void take_random_steps(model *a, spb_spmv_plan *plan, spb_trans trans, size_t noted) {
    expect_spmv_of(a, plan, trans);
    for (int step = 0; step < 8; step++) {
        int64_t kind = draw(5);
        product_shape shape = draw_shape();
        snprintf(occasion + noted, sizeof occasion - noted,
                 ", step %d of kind %d, layout %d, nrhs %d, gaps %d %d", step, (int)kind,
                 shape.layout, (int)shape.nrhs, (int)shape.x_gap, (int)shape.y_gap);
        if (kind < 2)
            model_update(a, plan, draw_place());
        if (kind == 1)
            expect_spmv_of(a, plan, trans);
        else if (kind == 2)
            expect_sibling_of(a, plan, draw(3), shape);
        else
            expect_product_of(a, plan, trans, shape);
    }
}

/* Returns false if the method declined the matrix. */
static bool check_random_plan(int seed, method how) {
    static const char *const trans_options[] = {"--trans=n", "--trans=t", "--trans=h"};
    reseed(seed);
    spb_type type = draw(SPB_C128 + 1);
    spb_format format = draw(2) ? SPB_CSR : draw(SPB_COO + 1);
    spb_trans trans = draw(2) ? SPB_N : draw(3);
    spb_place home = draw_place();
    spb_index index = draw(2);
    model a = model_random(type, format, format == SPB_CSR && draw(3));
    spb_sparse_view view = model_view(&a, format, home, index, (int)draw(2));
    char given[16 * 1024], kept[sizeof given];
    overwrite(home, given, view.values, model_value_bytes(&a));
    int noted = snprintf(occasion, sizeof occasion,
                         "seed %d: %s %s %s %s, type %d, index %d, from format %d, %d x %d with %d",
                         seed, how[0], how[1], how[2], trans_options[trans], type, index, format,
                         (int)a.rows, (int)a.cols, (int)a.count);
    spb_csr *csr;
    spb_spmv_plan *plan;
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    spb_status status =
        spb_spmv_prepare(csr, OPTIONS(how[0], how[1], how[2], trans_options[trans]), &plan, &error);
    EXPECT(status == SPB_OK || status == SPB_UNSUPPORTED);
    if (plan) {
        EXPECT(strcmp(spb_spmv_describe(plan)->backend, strchr(how[0], '=') + 1) == 0);
        EXPECT(strcmp(spb_spmv_describe(plan)->format, strchr(how[1], '=') + 1) == 0);
        take_random_steps(&a, plan, trans, noted);
    }
    overwrite(home, kept, view.values, model_value_bytes(&a));
    EXPECT(memcmp(given, kept, model_value_bytes(&a)) == 0);
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
    return status == SPB_OK;
}

static void own_methods_are_exact(void) {
    size_t count = (place == SPB_HOST ? sizeof own_on_host : sizeof own_on_gpu) / sizeof(method);
    for (int seed = 0; seed < (place == SPB_HOST ? 660 : 240); seed++)
        EXPECT(
            check_random_plan(seed, (place == SPB_HOST ? own_on_host : own_on_gpu)[seed % count]));
}

static void cusparse_is_exact(void) {
    for (int i = 0; i < (int)(sizeof of_cusparse / sizeof(method)); i++) {
        int accepted = 0;
        for (int turn = 0; turn < 16; turn++)
            accepted += check_random_plan(1000 + 16 * i + turn, of_cusparse[i]);
        EXPECT(accepted > 0);
    }
}

/* The CPU's csc has room for the sums of as many columns as it was prepared for. */
static void columns_may_grow_and_shrink(void) {
    static const int64_t widths[] = {2, 5, 3, 70, 16, 1, 130};
    static const char *const formats[] = {"--format=csc", "--format=csr", "--format=bsr",
                                          "--format=tuned", "--format=packed"};
    reseed(9);
    for (int i = place == SPB_DEVICE; i < 4 + (place == SPB_DEVICE); i++)
        for (spb_type type = SPB_F64; type <= SPB_C128; type++) {
            model a = model_generated(type, "gen:grid,n=6x5x4,points=27,dof=2");
            spb_sparse_view view = model_view(&a, SPB_CSR, place, draw(2), 0);
            spb_csr *csr;
            spb_spmv_plan *plan;
            EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
            EXPECT_OK(spb_spmv_prepare(csr, OPTIONS(formats[i]), &plan, &error));
            for (size_t turn = 0; turn < sizeof widths / sizeof *widths; turn++) {
                product_shape shape = draw_shape();
                shape.nrhs = widths[turn];
                snprintf(occasion, sizeof occasion, "%s, type %d, layout %d, nrhs %d", formats[i],
                         type, shape.layout, (int)shape.nrhs);
                expect_product_of(&a, plan, SPB_N, shape);
                if (draw(2))
                    model_update(&a, plan, place);
            }
            spb_spmv_free(plan);
            spb_csr_free(csr);
            model_free(&a);
        }
}

/* Of a square matrix and an x whose sums are rounded. The caller frees it. */
static double *inexact_product(spb_spmv_plan *plan, int64_t nrhs) {
    int64_t count = spb_spmv_describe(plan)->rows * nrhs;
    double *y = malloc(2 * count * sizeof *y);
    EXPECT(y);
    double *x = y + count;
    for (int64_t at = 0; at < count; at++)
        x[at] = 1 / (double)(at + 3);
    EXPECT_OK(spb_spmm_host(plan, SPB_ROW_MAJOR, nrhs, one, x, 0, zero, y, 0, &error));
    return y;
}

/* A kernel for more columns has other threads or tiles, and so another order of sums. */
static void wider_products_change_no_bits(void) {
    enum { NARROW = 4, WIDE = 64 };
    bool on_host = place == SPB_HOST;
    spb_csr *a;
    spb_spmv_plan *plan;
    EXPECT_OK(spb_csr_read(on_host ? "gen:grid,n=4x4x4,points=27" : "gen:grid,n=64x64x64,points=27",
                           NULL, NULL, &a, &error));
    EXPECT_OK(
        spb_spmv_prepare(a,
                         OPTIONS(on_host ? "--backend=cpu" : "--backend=cuda",
                                 on_host ? "--format=csc" : "--format=csr", "--deterministic"),
                         &plan, &error));
    double *before = inexact_product(plan, NARROW);
    free(inexact_product(plan, WIDE));
    double *after = inexact_product(plan, NARROW);
    for (int64_t at = 0; at < spb_spmv_describe(plan)->rows * NARROW; at++)
        EXPECT(before[at] == after[at]);
    free(before);
    free(after);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

/* Beyond 65,535 x 16 columns, one call of cuSPARSE gives wrong values. */
static void a_million_columns_are_right(void) {
    enum { PANEL = 65280, COLUMNS = 17 * PANEL + 3 };
    static const char *const formats[] = {"--format=csr", "--format=csc", "--format=coo",
                                          "--format=bsr"};
    entry entries[] = {{0, 0, {2, 0}}, {0, 1, {-1, 0}}, {1, 1, {3, 0}}};
    model a = {.type = SPB_F32, .rows = 2, .cols = 2, .count = 3, .entries = entries};
    reseed(10);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        spb_sparse_view view = model_view(&a, SPB_CSR, SPB_HOST, SPB_I32, 0);
        spb_csr *csr;
        spb_spmv_plan *plan;
        EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
        EXPECT_OK(spb_spmv_prepare(csr, OPTIONS("--backend=cusparse", formats[i], "--block=2"),
                                   &plan, &error));
        for (spb_layout layout = SPB_ROW_MAJOR; layout <= SPB_COLUMN_MAJOR; layout++) {
            snprintf(occasion, sizeof occasion, "%s, layout %d", formats[i], layout);
            expect_product_of(&a, plan, SPB_N, (product_shape){.layout = layout, .nrhs = COLUMNS});
            model_update(&a, plan, place);
        }
        expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = COLUMNS});
        for (int64_t left_over = 0; left_over <= 1; left_over++)
            expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = 2L * PANEL + left_over});
        spb_spmv_free(plan);
        spb_csr_free(csr);
        free_copies();
    }
}

static spb_spmv_plan *plan_for_two_by_two(spb_csr **a) {
    static const int32_t offsets[] = {0, 2, 3}, columns[] = {0, 1, 1};
    static const double values[] = {1, 2, 3};
    spb_csr_view view = {
        .rows = 2, .cols = 2, .nnz = 3, .offsets = offsets, .columns = columns, .values = values};
    spb_spmv_plan *plan;
    EXPECT_OK(spb_csr_wrap(&view, NULL, a, &error));
    EXPECT_OK(spb_spmv_prepare(*a, OPTIONS(place == SPB_HOST ? "--backend=cpu" : "--backend=cuda"),
                               &plan, &error));
    return plan;
}

static void x_and_y_may_share_an_array(void) {
    spb_csr *a;
    spb_spmv_plan *plan = plan_for_two_by_two(&a);
    double both[] = {0, 0, 1, 2, 0, 0, 3, 4, 0}, *y = placed(both, sizeof both);
    EXPECT_OK(spb_spmm(plan, SPB_ROW_MAJOR, 2, one, y + 2, 4, zero, y, 4, NULL, &error));
    fetch(both, y, sizeof both);
    EXPECT(both[0] == 7 && both[1] == 10 && both[4] == 9 && both[5] == 12 && both[7] == 4);
    for (int start = 0; start < 4; start++)
        EXPECT((spb_spmm(plan, SPB_ROW_MAJOR, 2, one, y + start, 4, zero, y, 4, NULL, &error) ==
                SPB_OK) == (start == 2));
    EXPECT_ERROR(spb_spmm(plan, SPB_ROW_MAJOR, 2, one, y + 2, 3, zero, y, 4, NULL, &error),
                 SPB_BAD_INPUT, "overlap");
    spb_spmv_free(plan);
    spb_csr_free(a);
}

static void wrong_shapes_are_refused(void) {
    static const struct {
        spb_layout layout;
        int64_t nrhs, ldx, ldy;
        const char *message;
    } cases[] = {
        {SPB_ROW_MAJOR, 3, 2, 0, "`ldx` is 2, but a row of x has 3 values"},
        {SPB_COLUMN_MAJOR, 3, 0, 1, "`ldy` is 1, but a column of y has 2 values"},
        {SPB_ROW_MAJOR, 3, 0, -3, "`ldy` is -3"},
        {SPB_ROW_MAJOR, 3, INT64_MAX, 0, "too large"},
        {SPB_ROW_MAJOR, -1, 0, 0, "`nrhs` is negative"},
        {2, 3, 0, 0, "`layout` has no such value"},
    };
    spb_csr *a;
    spb_spmv_plan *plan = plan_for_two_by_two(&a), *sibling = plan;
    double on_host[12] = {0}, *x = placed(on_host, sizeof on_host);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        EXPECT_ERROR(spb_spmm(plan, cases[i].layout, cases[i].nrhs, one, x, cases[i].ldx, zero,
                              x + 6, cases[i].ldy, NULL, &error),
                     SPB_BAD_INPUT, cases[i].message);
    EXPECT_ERROR(spb_spmm_prepare(plan, SPB_ROW_MAJOR, -1, &error), SPB_BAD_INPUT, "`nrhs`");
    EXPECT_ERROR(spb_spmm_prepare(NULL, SPB_ROW_MAJOR, 1, &error), SPB_BAD_INPUT, "`plan` is NULL");
    EXPECT_ERROR(spb_spmv_for_trans(plan, 3, &sibling, &error), SPB_BAD_INPUT, "`trans`");
    EXPECT(!sibling && !spb_spmv_describe(NULL));
    if (place == SPB_DEVICE) {
        void *stream = capture_begin();
        EXPECT_ERROR(spb_spmm(plan, SPB_ROW_MAJOR, 3, one, x, 0, zero, x + 6, 0, stream, &error),
                     SPB_BAD_INPUT, "call spb_spmm_prepare");
        EXPECT(capture_end(stream) == 0);
        EXPECT_OK(spb_spmm_prepare(plan, SPB_ROW_MAJOR, 2, &error));
        stream = capture_begin();
        EXPECT_ERROR(spb_spmm(plan, SPB_ROW_MAJOR, 3, one, x, 0, zero, x + 6, 0, stream, &error),
                     SPB_BAD_INPUT, "call spb_spmm_prepare");
        EXPECT(capture_end(stream) == 0);
    }
    spb_spmv_free(plan);
    spb_csr_free(a);
}

const test product_tests[] = {
    {"random plans of spbench's kernels are exact", own_methods_are_exact},
    {"GPU: random plans of cuSPARSE's are exact", cusparse_is_exact},
    {"GPU: a million columns are right", a_million_columns_are_right},
    {"the columns may grow and shrink, between updates", columns_may_grow_and_shrink},
    {"a wider product changes no bit of a deterministic one", wider_products_change_no_bits},
    {"x and y may be columns of one array", x_and_y_may_share_an_array},
    {"wrong shapes are refused", wrong_shapes_are_refused},
    {0},
};
