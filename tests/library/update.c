#include "library/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const spb_scalar one = {1, 0}, zero = {0, 0};

static spb_csr *assembled(spb_sparse_view view) {
    spb_csr *a;
    EXPECT_OK(spb_csr_assemble(&view, NULL, &a, &error));
    return a;
}

/* The transpose comes late, so its values are read back from the layout. */
static void check_model(model a, spb_format format, const char *option) {
    spb_csr *csr = assembled(model_view(&a, format, place, draw(2), 0));
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spmv_prepare(csr, OPTIONS(option), &plan, &error));
    const char *before = spb_spmv_variant(plan);
    model_update(&a, plan, place);
    expect_spmv_of(&a, plan, SPB_N);

    model_draw_values(&a);
    void *values = model_values(&a, place), *stream = capture_begin();
    EXPECT_OK(spb_spmv_update(plan, values, a.count, place, stream, &error));
    EXPECT(capture_end(stream) > 0);
    expect_spmv_of(&a, plan, SPB_N);
    EXPECT(place == SPB_HOST || strcmp(before, strchr(option, '=') + 1) == 0);

    expect_sibling_of(&a, plan, SPB_H, (product_shape){.nrhs = 2});
    model_update(&a, plan, SPB_HOST);
    expect_spmv_of(&a, plan, SPB_N);
    expect_sibling_of(&a, plan, SPB_H, (product_shape){.nrhs = 2});
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

static void check_layout(spb_type type, const char *matrix, const char *option) {
    snprintf(occasion, sizeof occasion, "%s %s, type %d", matrix, option, type);
    check_model(model_generated(type, matrix), SPB_CSR, option);
}

/* Neighbouring rows share no columns, so `patch` sorts them. */
static void check_scattered_rows(const char *grid) {
    snprintf(occasion, sizeof occasion, "%s with scattered rows", grid);
    model a = model_generated(SPB_F64, grid);
    for (int64_t at = 0; at < a.count; at++)
        a.entries[at].row = a.entries[at].row * 1009 % a.rows;
    check_model(a, SPB_COO, "--alg=patch");
}

/* The grids have over 2^16 entries, more than a half can number. */
static void every_layout_takes_new_values(void) {
    static const char blocks[] = "gen:grid,n=8x7x9,points=27,dof=3",
                      gaps[] = "gen:grid,n=17x19x21,points=27,keep=0.6", wide[] = "gen:dense,n=301";
    static const char *const on_host[][2] = {{blocks, "--threads=1"},
                                             {gaps, "--threads=3"},
                                             {"gen:dense,n=5", "--threads=7"},
                                             {wide, "--threads=4"},
                                             {0}};
    static const char *const on_gpu[][2] = {{gaps, "--alg=tile"},
                                            {blocks, "--alg=vector"},
                                            {gaps, "--alg=diagonal"},
                                            {blocks, "--alg=stencil"},
                                            {blocks, "--alg=blocks"},
                                            {gaps, "--alg=panel"},
                                            {wide, "--alg=panel"},
                                            {gaps, "--alg=patch"},
                                            {wide, "--alg=stripe"},
                                            {blocks, "--alg=stripe"},
                                            {0}};
    reseed(1);
    for (spb_type type = SPB_F64; type <= SPB_C128; type++) {
        for (const char *const(*row)[2] = place == SPB_HOST ? on_host : on_gpu; (*row)[0]; row++)
            check_layout(type, (*row)[0], (*row)[1]);
        if (place == SPB_DEVICE && type <= SPB_F32)
            check_layout(type, blocks, "--alg=supernode");
    }
    if (place == SPB_HOST)
        return;
    /* The patches of a very long row run in another order. */
    check_layout(SPB_F64, "gen:uniform,rows=2,cols=1700000,degree=17000", "--alg=patch");
    check_scattered_rows(gaps);
}

/* A capture would refuse the update, or the preparing after it, if either built a kernel. */
static void check_spmm_layout(spb_type type, const char *matrix, spb_index index, int64_t nrhs) {
    snprintf(occasion, sizeof occasion, "%s, type %d", matrix, type);
    model a = model_generated(type, matrix);
    spb_csr *csr = assembled(model_view(&a, SPB_CSR, place, index, 0));
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spmv_prepare(csr, OPTIONS("--deterministic"), &plan, &error));
    EXPECT_OK(spb_spmm_prepare(plan, SPB_ROW_MAJOR, nrhs, &error));
    model_update(&a, plan, place);

    model_draw_values(&a);
    void *values = model_values(&a, place), *stream = blocking_capture_begin();
    EXPECT_OK(spb_spmv_update(plan, values, a.count, place, stream, &error));
    EXPECT_OK(spb_spmm_prepare(plan, SPB_ROW_MAJOR, nrhs, &error));
    EXPECT(capture_end(stream) > 0);
    expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = nrhs});
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

/* The matrices get `supernodes`, `rows` with a copy, `tensor`, `stripes` and `clusters`. */
static void spmm_layouts_are_updated_in_place(void) {
    reseed(8);
    check_spmm_layout(SPB_F64, "gen:grid,n=8x7x9,points=27,dof=3", SPB_I32, 5);
    check_spmm_layout(SPB_C64, "gen:grid,n=17x19x21,keep=0.6", SPB_I64, 3);
    check_spmm_layout(SPB_F16, "gen:grid,n=7x6x5,dof=8", SPB_I32, 24);
    check_spmm_layout(SPB_F64, "gen:uniform,rows=2000,cols=3000,degree=500", SPB_I32, 16);
    check_spmm_layout(SPB_F64, "gen:uniform,rows=130000,cols=130000,degree=3", SPB_I32, 32);
}

static void set_constant_values(model *a, double diagonal) {
    for (entry *one_entry = a->entries; one_entry < a->entries + a->count; one_entry++)
        one_entry->value.re = one_entry->row == one_entry->col ? diagonal : -1;
}

/* Whole numbers that differ and are too long for a float leave nothing to pack. */
static void set_unpackable_values(model *a) {
    for (int64_t at = 0; at < a->count; at++)
        a->entries[at].value.re = (double)((INT64_C(1) << 32) + 2 * draw(1 << 30) + 1);
}

static void a_packed_plan_follows_any_values(void) {
    static const char *const algs[] = {"--alg=default", "--alg=patch", "--alg=stripe",
                                       "--alg=uniform", "--alg=fold",  "--alg=mirror"};
    reseed(2);
    for (size_t i = 0; i < (place == SPB_DEVICE ? sizeof algs / sizeof *algs : 1); i++) {
        snprintf(occasion, sizeof occasion, "%s", algs[i]);
        model a = model_generated(SPB_F64, "gen:grid,n=20x19x18,points=27");
        set_constant_values(&a, 26);
        spb_csr *csr = assembled(model_view(&a, SPB_CSR, place, SPB_I32, 0));
        spb_spmv_plan *plan;
        EXPECT_OK(spb_spmv_prepare(csr, OPTIONS("--format=packed", algs[i]), &plan, &error));
        set_constant_values(&a, 7);
        model_send_values(&a, plan, place);
        EXPECT((i == 0 && place == SPB_DEVICE) || strchr(spb_spmv_variant(plan), '+'));
        expect_spmv_of(&a, plan, SPB_N);
        model_update(&a, plan, place);
        expect_spmv_of(&a, plan, SPB_N);
        for (int turn = 0; turn < 2; turn++) {
            set_unpackable_values(&a);
            model_send_values(&a, plan, place);
            EXPECT(!strchr(spb_spmv_variant(plan), '+'));
            expect_spmv_of(&a, plan, SPB_N);
        }
        expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = 3});
        spb_spmv_free(plan);
        spb_csr_free(csr);
        model_free(&a);
    }
}

static void wrapped_values_may_change_in_place(void) {
    static const char *const formats[] = {"--format=tuned", "--format=csr", "--format=bsr"};
    reseed(3);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        model a = model_generated(SPB_F32, "gen:grid,n=5x6x7,points=7");
        spb_sparse_view view = model_view(&a, SPB_CSR, place, SPB_I32, 0);
        spb_csr *csr = assembled(view);
        spb_spmv_plan *plan;
        EXPECT(spb_csr_arrays(csr)->values == view.values);
        EXPECT_OK(spb_spmv_prepare(csr, OPTIONS(formats[i]), &plan, &error));
        for (int turn = 0; turn < 3; turn++) {
            model_draw_values(&a);
            overwrite(place, (void *)view.values, model_values(&a, SPB_HOST),
                      model_value_bytes(&a));
            EXPECT_OK(spb_spmv_update(plan, view.values, a.count, place, NULL, &error));
            expect_spmv_of(&a, plan, SPB_N);
            expect_product_of(&a, plan, SPB_N, draw_shape());
        }
        spb_spmv_free(plan);
        spb_csr_free(csr);
        model_free(&a);
    }
}

/* Added in f16, ones would stop at 2,048. */
static void duplicates_are_rounded_once(void) {
    static entry entries[3000];
    model a = {.type = SPB_F16, .rows = 1, .cols = 1, .count = 3000, .entries = entries};
    for (int at = 0; at < a.count; at++)
        entries[at].value.re = 1;
    spb_csr *csr = assembled(model_view(&a, SPB_COO, place, SPB_I32, 0));
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spmv_prepare(csr, NULL, &plan, &error));
    expect_spmv_of(&a, plan, SPB_N);
    entries[7].value.re = -3;
    model_send_values(&a, plan, place);
    expect_spmv_of(&a, plan, SPB_N);
    spb_spmv_free(plan);
    spb_csr_free(csr);
}

static void duplicates_must_not_overflow(void) {
    static const struct {
        spb_type type;
        spb_scalar large;
    } cases[] = {{SPB_F64, {1e308, 0}}, {SPB_F32, {3e38, 0}}, {SPB_F16, {-6e4, 0}},
                 {SPB_BF16, {3e38, 0}}, {SPB_C64, {0, 3e38}}, {SPB_C128, {1e308, 0}}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        spb_scalar large = cases[i].large;
        entry small_entries[] = {{0, 1, {1, 0}}, {0, 0, {2, 0}}, {0, 0, {3, 0}}};
        entry large_entries[] = {{0, 1, {1, 0}}, {0, 0, large}, {0, 0, large}};
        model a = {.type = cases[i].type, .rows = 1, .cols = 2, .count = 3}, huge = a;
        a.entries = small_entries;
        huge.entries = large_entries;
        spb_sparse_view view = model_view(&huge, SPB_COO, place, SPB_I32, 0);
        spb_csr *csr;
        spb_spmv_plan *plan;
        EXPECT_ERROR(spb_csr_assemble(&view, NULL, &csr, &error), SPB_BAD_INPUT,
                     "value 1 (counted from 0) and its duplicates overflows");
        csr = assembled(model_view(&a, SPB_COO, place, SPB_I32, 0));
        EXPECT_OK(spb_spmv_prepare(csr, NULL, &plan, &error));
        for (spb_place from = SPB_HOST; from <= place; from++)
            EXPECT_ERROR(spb_spmv_update(plan, model_values(&huge, from), 3, from, NULL, &error),
                         SPB_BAD_INPUT, "value 1 (counted from 0) and its duplicates overflows");
        expect_spmv_of(&a, plan, SPB_N);
        large_entries[1].value.re = INFINITY; /* which the program has asked for */
        EXPECT_OK(spb_spmv_update(plan, model_values(&huge, place), 3, place, NULL, &error));
        spb_spmv_free(plan);
        spb_csr_free(csr);
    }
}

static void a_matrix_in_another_order_updates_a_plan(void) {
    reseed(4);
    for (int turn = 0; turn < 24; turn++) {
        model a = model_random(draw(SPB_C128 + 1), SPB_COO, false);
        spb_csr *first = assembled(model_view(&a, SPB_COO, place, draw(2), 0));
        spb_spmv_plan *plan;
        EXPECT_OK(spb_spmv_prepare(first, NULL, &plan, &error));
        expect_sibling_of(&a, plan, SPB_H, draw_shape());
        model_draw_values(&a);
        model backward = a;
        backward.entries = malloc((a.count + 1) * sizeof(entry));
        EXPECT(backward.entries);
        for (int64_t at = 0; backward.entries && at < a.count; at++)
            backward.entries[at] = a.entries[a.count - 1 - at];
        spb_place home = turn % 2 ? place : SPB_HOST;
        spb_csr *second = assembled(model_view(&backward, SPB_COO, home, draw(2), 1));
        EXPECT_OK(spb_spmv_update_from(plan, second, &error));
        spb_csr_free(second);
        expect_spmv_of(&a, plan, SPB_N);
        expect_sibling_of(&a, plan, SPB_H, draw_shape());
        model_update(&a, plan, place);
        expect_product_of(&a, plan, SPB_N, draw_shape());
        spb_spmv_free(plan);
        spb_csr_free(first);
        model_free(&backward);
        model_free(&a);
    }
}

static void another_pattern_is_refused(void) {
    entry entries[] = {{0, 0, {2, 0}}, {1, 1, {3, 0}}, {1, 0, {4, 0}}, {0, 0, {5, 0}}};
    model a = {.rows = 2, .cols = 2, .count = 2, .entries = entries};
    model others[] = {a, a, a, a, a, a};
    others[0].count = 1;
    others[1].count = 3;
    others[2].entries += 1;
    others[3].entries += 2;
    others[4].cols = 3;
    others[5].type = SPB_F32;
    spb_csr *csr = assembled(model_view(&a, SPB_COO, place, SPB_I32, 0));
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spmv_prepare(csr, NULL, &plan, &error));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        spb_csr *other = assembled(model_view(&others[i], SPB_COO, place, SPB_I32, 0));
        EXPECT_ERROR(spb_spmv_update_from(plan, other, &error), SPB_BAD_INPUT,
                     others[i].type == a.type ? "another pattern" : "is f32");
        spb_csr_free(other);
    }
    EXPECT_ERROR(spb_spmv_update_from(plan, NULL, &error), SPB_BAD_INPUT, "`a` is NULL");
    expect_spmv_of(&a, plan, SPB_N);
    spb_spmv_free(plan);
    spb_csr_free(csr);
}

static void wrong_updates_change_nothing(void) {
    entry entries[] = {{0, 0, {2, 0}}, {0, 0, {3, 0}}};
    model a = {.rows = 1, .cols = 1, .count = 2, .entries = entries};
    spb_csr *csr = assembled(model_view(&a, SPB_COO, place, SPB_I64, 1));
    spb_spmv_plan *plan;
    double on_host[] = {7, 8}, *values = placed(on_host, sizeof on_host), x = 1, y;
    EXPECT_OK(spb_spmv_prepare(csr, NULL, &plan, &error));
    EXPECT_ERROR(spb_spmv_update(plan, values, 1, place, NULL, &error), SPB_BAD_INPUT,
                 "there are 1 values, but the matrix was made from 2");
    EXPECT_ERROR(spb_spmv_update(plan, NULL, 2, place, NULL, &error), SPB_BAD_INPUT, "NULL");
    EXPECT_ERROR(spb_spmv_update(plan, values, 2, 2, NULL, &error), SPB_BAD_INPUT, "`place`");
    EXPECT(spb_spmv_update(NULL, values, 2, place, NULL, NULL) == SPB_BAD_INPUT);
    EXPECT(spb_spmv_update(plan, on_host, 2, SPB_DEVICE, NULL, &error) != SPB_OK);
    if (place == SPB_DEVICE)
        EXPECT_ERROR(spb_spmv_update(plan, values, 2, SPB_HOST, NULL, &error), SPB_BAD_INPUT,
                     "not the host's");
    EXPECT_OK(spb_spmv_host(plan, one, &x, zero, &y, &error));
    EXPECT(y == 5);
    spb_spmv_free(plan);
    spb_csr_free(csr);
}

static void broken_entries_are_refused(void) {
    entry entries[] = {{0, 0, {1, 0}}, {1, 2, {1, 0}}};
    model a = {.rows = 2, .cols = 3, .count = 2, .entries = entries};
    spb_sparse_view coo = model_view(&a, SPB_COO, place, SPB_I32, 0);
    spb_sparse_view csc = model_view(&a, SPB_CSC, place, SPB_I64, 1);
    spb_sparse_view wrong[] = {coo, coo, coo, coo, csc, csc, csc};
    static const char *const messages[] = {"row 1 and column 2",  "row -1",
                                           "`row_index` is NULL", "SPB_CSR, SPB_CSC or SPB_COO",
                                           "column 3 has row 2",  "`offsets` is NULL",
                                           "`nnz` is 1"};
    wrong[0].cols = 2;
    wrong[1].base = 1;
    wrong[2].row_index = NULL;
    wrong[3].format = SPB_BSR;
    wrong[4].rows = 1;
    wrong[5].offsets = NULL;
    wrong[6].nnz = 1;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        spb_csr *made = (spb_csr *)&a;
        EXPECT_ERROR(spb_csr_assemble(&wrong[i], NULL, &made, &error), SPB_BAD_INPUT, messages[i]);
        EXPECT(!made);
    }
}

const test update_tests[] = {
    {"every layout takes new values, and gives them back", every_layout_takes_new_values},
    {"GPU: SpMM's layouts are updated in place", spmm_layouts_are_updated_in_place},
    {"a packed plan follows any values", a_packed_plan_follows_any_values},
    {"wrapped values may change in place", wrapped_values_may_change_in_place},
    {"duplicates are rounded once", duplicates_are_rounded_once},
    {"duplicates must not overflow", duplicates_must_not_overflow},
    {"a matrix in another order updates a plan", a_matrix_in_another_order_updates_a_plan},
    {"a matrix with another pattern is refused", another_pattern_is_refused},
    {"wrong updates change nothing", wrong_updates_change_nothing},
    {"broken CSC and COO are refused", broken_entries_are_refused},
    {0},
};
