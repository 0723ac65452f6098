/* Triangular solves and Gauss-Seidel sweeps, on systems that are exact in f64. */
#include "library/model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 90 };
typedef enum { LOWER, UPPER, SWEEP } inverse_kind;
static const spb_scalar ONE = {1, 0};

/* The first entries are the pivots. The others may be duplicates. */
static model draw_pattern(void) {
    int64_t rows = draw(MOST_ROWS + 1), count = rows > 1 ? rows + draw(4 * rows) : rows;
    model a = {SPB_F64, rows, rows, count, calloc(count + 1, sizeof(entry))};
    for (int64_t at = 0; at < count; at++) {
        int64_t row = at < rows ? at : draw(rows);
        a.entries[at] =
            (entry){.row = row, .col = at < rows ? at : (row + 1 + draw(rows - 1)) % rows};
    }
    return a;
}

static void draw_values(model *a) {
    model_draw_values(a);
    for (int64_t row = 0; row < a->rows; row++)
        a->entries[row].value.re = draw(2) ? 2 : -1;
}

/* Gives the part of op(A) on one side of the diagonal, with that, times y. */
static void multiply_side(const model *a, spb_trans trans, bool is_upper, const double *y,
                          double *x) {
    memset(x, 0, a->rows * sizeof *x);
    for (const entry *term = a->entries; term < a->entries + a->count; term++) {
        int64_t row = trans == SPB_N ? term->row : term->col, col = term->row + term->col - row;
        if (is_upper ? col >= row : col <= row)
            x[row] += term->value.re * y[col];
    }
}

static void expect_solution(const model *a, inverse_kind kind, spb_spmv_plan *plan,
                            spb_trans trans) {
    double solution[MOST_ROWS] = {0}, halfway[MOST_ROWS] = {0}, x[MOST_ROWS], y[MOST_ROWS];
    size_t bytes = a->rows * sizeof *x;
    for (int64_t row = 0; row < a->rows; row++)
        solution[row] = (double)(draw(9) - 4);
    multiply_side(a, trans, kind == SWEEP || (kind == UPPER) == (trans == SPB_N), solution, x);
    if (kind == SWEEP) {
        for (int64_t row = 0; row < a->rows; row++)
            halfway[row] = x[row] / a->entries[row].value.re;
        multiply_side(a, trans, false, halfway, x);
    }
    spb_spmv_plan *sibling;
    EXPECT_OK(spb_spmv_for_trans(plan, trans, &sibling, &error));
    memset(y, 0xff, sizeof y);
    if (draw(3) == 0) {
        EXPECT_OK(spb_spsv_host(sibling, (spb_scalar){-2, 0}, x, y, &error));
    } else {
        void *placed_x = placed(x, bytes), *placed_y = placed(y, bytes), *stream = capture_begin();
        EXPECT_OK(spb_spsv(sibling, (spb_scalar){-2, 0}, placed_x, placed_y, stream, &error));
        capture_end(stream);
        fetch(y, placed_y, bytes);
    }
    for (int64_t row = 0; row < a->rows; row++)
        EXPECT(y[row] == -2 * solution[row]);
}

static spb_csr *assembled(const model *a, spb_place where, spb_index index) {
    spb_csr *csr;
    spb_sparse_view view = model_view(a, SPB_COO, where, index, 0);
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    return csr;
}

static spb_spmv_plan *prepared(const spb_csr *csr, inverse_kind kind, const char *backend) {
    spb_spmv_plan *plan;
    EXPECT_OK(kind == SWEEP
                  ? spb_gauss_seidel_prepare(csr, OPTIONS(backend), &plan, &error)
                  : spb_spsv_prepare(
                        csr,
                        OPTIONS(kind == UPPER ? "--triangle=upper" : "--triangle=lower", backend),
                        &plan, &error));
    return plan;
}

static void random_systems_and_their_updates(void) {
    for (int seed = 0; seed < 36; seed++) {
        snprintf(occasion, sizeof occasion, "seed %d", seed);
        reseed(seed);
        inverse_kind kind = seed % 3;
        const char *backend = place == SPB_HOST ? seed % 4 ? "--backend=cpu" : "--backend=ref"
                              : seed % 4        ? "--backend=cuda"
                                                : "--backend=cusparse";
        model a = draw_pattern();
        draw_values(&a);
        spb_csr *csr = assembled(&a, draw(2) ? place : SPB_HOST, seed % 4 ? draw(2) : SPB_I32);
        spb_spmv_plan *plan = prepared(csr, kind, backend);
        for (int step = 0; step < 3; step++) {
            expect_solution(&a, kind, plan, SPB_N);
            if (step >= seed % 2)
                expect_solution(&a, kind, plan, SPB_T);
            draw_values(&a);
            model_send_values(&a, plan, draw(2) ? place : SPB_HOST);
        }
        spb_spmv_free(plan);
        spb_csr_free(csr);
        model_free(&a);
    }
}

/* Each unknown is 1 more than the one before, up to the NaN. */
static void a_chain_of_a_million_levels(void) {
    enum { ROWS = 1000000, NAN_ROW = 900000 };
    model a = model_generated(SPB_F64, "gen:grid,n=1000000x1x1");
    for (entry *term = a.entries; term < a.entries + a.count; term++)
        term->value.re = term->row == term->col ? 1 : -1;
    spb_csr *csr = assembled(&a, SPB_HOST, SPB_I32);
    spb_spmv_plan *plan =
        prepared(csr, LOWER, place == SPB_HOST ? "--backend=cpu" : "--backend=cuda");
    double *x = calloc(2 * (size_t)ROWS, sizeof *x), *y = x + ROWS;
    for (int row = 0; row < ROWS; row++)
        x[row] = 1;
    memset(&x[NAN_ROW], 0xff, sizeof *x);
    EXPECT_OK(spb_spsv_host(plan, ONE, x, y, &error));
    for (int row = 0; row < ROWS; row++)
        EXPECT(row < NAN_ROW ? y[row] == row + 1 : isnan(y[row]));
    free(x);
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

static void faulty_pivots_are_refused(void) {
    entry entries[] = {{0, 0, {2, 0}}, {1, 1, {0, 0}}, {2, 2, {-1, 0}}, {2, 0, {3, 0}}};
    model a = {SPB_F64, 3, 3, 4, entries}, gapped = {SPB_F64, 3, 3, 2, entries + 2};
    spb_spmv_plan *plan;
    spb_csr *csr = assembled(&gapped, place, SPB_I32);
    EXPECT_ERROR(spb_spsv_prepare(csr, NULL, &plan, &error), SPB_BAD_INPUT, "row 1 is missing");
    EXPECT(!plan && error_has("--diagonal=unit"));
    EXPECT_OK(spb_spsv_prepare(csr, OPTIONS("--diagonal=unit"), &plan, &error));
    spb_spmv_free(plan);
    spb_csr_free(csr);
    csr = assembled(&a, place, SPB_I32);
    EXPECT_ERROR(spb_gauss_seidel_prepare(csr, NULL, &plan, &error), SPB_BAD_INPUT, "row 2 is 0");
    spb_csr_free(csr);

    entries[1].value.re = 1;
    csr = assembled(&a, place, SPB_I32);
    EXPECT_OK(spb_gauss_seidel_prepare(csr, NULL, &plan, &error));
    double values[] = {1, 1, 0, 1}, y[3];
    EXPECT_ERROR(spb_spmv_update(plan, values, 4, SPB_HOST, NULL, &error), SPB_BAD_INPUT,
                 "row 3 is 0");
    EXPECT_ERROR(spb_spsv_host(plan, ONE, values, y, &error), SPB_BAD_INPUT, "update it again");
    EXPECT_OK(spb_spmv_update_from(plan, csr, &error));
    expect_solution(&a, SWEEP, plan, SPB_N);
    spb_spmv_free(plan);
    spb_csr_free(csr);
}

static void what_does_not_go_with_a_solve_is_refused(void) {
    spb_csr *csr;
    spb_spmv_plan *plan;
    double x[2] = {1, 1}, y[2];
    EXPECT_OK(spb_csr_read("gen:uniform,rows=3,cols=4,degree=2", NULL, NULL, &csr, &error));
    EXPECT_ERROR(spb_spsv_prepare(csr, NULL, &plan, &error), SPB_BAD_INPUT, "this is 3 x 4");
    spb_csr_free(csr);
    EXPECT_OK(spb_csr_read("gen:dense,n=2", OPTIONS("--type=f16"), NULL, &csr, &error));
    EXPECT_ERROR(spb_spsv_prepare(csr, NULL, &plan, &error), SPB_UNSUPPORTED, "does not take f16");
    spb_csr_free(csr);
    EXPECT_OK(spb_csr_read("gen:dense,n=2", NULL, NULL, &csr, &error));
    EXPECT_ERROR(spb_gauss_seidel_prepare(csr, OPTIONS("--triangle=upper"), &plan, &error),
                 SPB_BAD_INPUT, "does not apply to a Gauss-Seidel sweep");
    EXPECT_OK(spb_spmv_prepare(csr, NULL, &plan, &error));
    EXPECT_ERROR(spb_spsv_host(plan, ONE, x, y, &error), SPB_BAD_INPUT, "the plan multiplies");
    spb_spmv_free(plan);
    EXPECT_OK(spb_spsv_prepare(csr, NULL, &plan, &error));
    EXPECT_ERROR(spb_spmv_host(plan, ONE, x, ONE, y, &error), SPB_BAD_INPUT, "beta must be 0");
    EXPECT_ERROR(spb_spsv_host(plan, ONE, x, x, &error), SPB_BAD_INPUT, "overlap");
    EXPECT(spb_spsv(NULL, ONE, x, y, NULL, NULL) == SPB_BAD_INPUT);
    spb_spmv_free(plan);
    spb_csr_free(csr);
}

static void a_graph_captures_an_update(void) {
    reseed(1);
    model a = draw_pattern();
    draw_values(&a);
    spb_csr *csr = assembled(&a, place, SPB_I32);
    spb_spmv_plan *plan = prepared(csr, SWEEP, "--backend=cuda");
    model_send_values(&a, plan, place);
    draw_values(&a);
    void *values = model_values(&a, place), *stream = capture_begin();
    EXPECT_OK(spb_spmv_update(plan, values, a.count, place, stream, &error));
    EXPECT(capture_end(stream) > 0);
    expect_solution(&a, SWEEP, plan, SPB_N);
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

const test solve_tests[] = {
    {"SpSV and sweeps of random systems, and their updates", random_systems_and_their_updates},
    {"SpSV gets through a million levels and a NaN", a_chain_of_a_million_levels},
    {"SpSV refuses faulty pivots, also in an update", faulty_pivots_are_refused},
    {"SpSV refuses what does not go with it", what_does_not_go_with_a_solve_is_refused},
    {"GPU: SpSV's update can be captured", a_graph_captures_an_update},
    {0},
};
