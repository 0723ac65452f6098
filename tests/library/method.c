/* Which kernel a plan gets. */
#include "library/model.h"

#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char GRID[] = "gen:grid,n=6x5x4,points=27,dof=2";

static spb_csr *assembled(const model *a, spb_place where) {
    spb_sparse_view view = model_view(a, SPB_CSR, where, SPB_I32, 0);
    spb_csr *csr;
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    return csr;
}

/* The plug-ins lie beside this program. */
static const char *plugin_option(const char *name) {
    static char option[2 * PATH_MAX];
    char program[PATH_MAX] = "";
    EXPECT(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    snprintf(option, sizeof option, "--plugin=%s/%s.so", dirname(program), name);
    return option;
}

static void exercise(model *a, spb_spmv_plan *plan, spb_trans trans) {
    for (int turn = 0; turn < 8; turn++) {
        expect_spmv_of(a, plan, trans);
        expect_product_of(a, plan, trans, draw_shape());
        if (turn % 3 == 0)
            model_update(a, plan, SPB_HOST);
    }
    expect_sibling_of(a, plan, trans == SPB_N ? SPB_T : SPB_N, draw_shape());
}

typedef struct {
    model *a;
    const spb_csr *csr;
    int rows;
} table;

static const char *json_value(const char *json, const char *field, char value[48]) {
    char key[32];
    snprintf(key, sizeof key, "\"%s\":", field);
    const char *found = strstr(json, key);
    EXPECT(found);
    found = found ? found + strlen(key) : "";
    found += strspn(found, " \"");
    snprintf(value, 48, "%.*s", (int)strcspn(found, "\",}"), found);
    return value;
}

static bool plan_this_row(void *context, const spb_record *record) {
    static const char *const fields[] = {"backend", "format",    "alg",  "block", "slice",
                                         "trans",   "transpose", "type", "index"};
    enum { FIELDS = sizeof fields / sizeof *fields };
    table *of = context;
    char words[FIELDS][80], value[48];
    const char *options[FIELDS + 1] = {0};
    if (strcmp(record->status, "ok") != 0)
        return true;
    for (int i = 0, count = 0; i < FIELDS; i++)
        if (strcmp(json_value(record->json, fields[i], value), "null") != 0) {
            snprintf(words[i], sizeof words[i], "--%s=%s", fields[i], value);
            options[count++] = words[i];
        }
    snprintf(occasion, sizeof occasion, "%s %s %s", words[0], words[1], words[2]);
    spb_spmv_plan *plan;
    if (strcmp(record->backend, "cusparse") == 0) { /* which a listener may not load */
        EXPECT_ERROR(spb_spmv_prepare(of->csr, options, &plan, &error), SPB_BAD_INPUT,
                     "a listener");
        return true;
    }
    EXPECT_OK(spb_spmv_prepare(of->csr, options, &plan, &error));
    EXPECT(strcmp(spb_spmv_variant(plan), record->variant) == 0);
    EXPECT(strcmp(spb_spmv_describe(plan)->format, record->format) == 0);
    expect_spmv_of(of->a, plan, SPB_T);
    spb_spmv_free(plan);
    of->rows++;
    return true;
}

static void every_row_of_the_table_is_a_plan(void) {
    reseed(4);
    model a = model_generated(SPB_F64, GRID);
    table of = {.a = &a, .csr = assembled(&a, place)};
    spb_listener listener = {.on_record = plan_this_row, .context = &of};
    EXPECT_OK(spb_run("grid", of.csr,
                      OPTIONS(place == SPB_HOST ? "--backend=ref,cpu" : "--backend=cuda,cusparse",
                              "--format=all", "--alg=all", "--block=auto,7", "--trans=t",
                              "--loops=1", "--warmup=0"),
                      &listener, &error));
    EXPECT(of.rows >= 9);
    spb_csr_free((spb_csr *)of.csr);
    model_free(&a);
}

static void the_fastest_runs_where_its_matrix_is(void) {
    reseed(5);
    for (spb_trans trans = SPB_N; trans <= SPB_T; trans++) {
        model a = model_generated(trans == SPB_N ? SPB_F32 : SPB_C64, GRID);
        spb_csr *csr = assembled(&a, place);
        spb_spmv_plan *plan;
        EXPECT_OK(spb_spmv_prepare(csr,
                                   OPTIONS("--format=fastest", "--max-time=0.001",
                                           trans == SPB_N ? "--trans=n" : "--trans=t"),
                                   &plan, &error));
        EXPECT(spb_spmv_describe(plan)->place == place);
        exercise(&a, plan, trans);
        spb_spmv_free(plan);
        spb_csr_free(csr);
        model_free(&a);
    }
}

/* `idle` does nothing, which no kernel can beat, and `copying` is right. */
static void the_fastest_is_verified(void) {
    reseed(6);
    model a = model_generated(SPB_F64, GRID);
    spb_csr *csr = assembled(&a, SPB_HOST);
    spb_spmv_plan *plan;
    const char *plugin = plugin_option("plugin_plans");
    EXPECT_OK(spb_spmv_prepare(csr,
                               OPTIONS("--format=fastest", "--max-time=0.001", plugin,
                                       "--backend=plans", "--alg=idle,copying"),
                               &plan, &error));
    EXPECT(strcmp(spb_spmv_describe(plan)->alg, "copying") == 0);
    spb_spmv_free(plan);
    EXPECT_ERROR(spb_spmv_prepare(csr,
                                  OPTIONS("--format=fastest", "--max-time=0.001", plugin,
                                          "--backend=plans", "--alg=idle"),
                                  &plan, &error),
                 SPB_UNSUPPORTED, "no verified candidate; plans csr is wrong");
    spb_csr_free(csr);
    model_free(&a);
}

static void plugins_serve_plans(void) {
    static const char *const choices[][3] = {
        {"plugin_sample", "--backend=sample", "--alg=default"},
        {"plugin_plans", "--backend=plans", "--alg=copying"},
        {"plugin_plans", "--backend=plans", "--alg=updating"},
        {"plugin_plans", "--backend=plans", "--alg=aligned"},
        {"released_plugin", "--backend=released", "--alg=stateless"},
        {"released_plugin", "--backend=released", "--alg=backward"}};
    reseed(7);
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        model a = model_generated(SPB_F64, GRID);
        spb_csr *csr = assembled(&a, place);
        spb_spmv_plan *plan;
        EXPECT_OK(spb_spmv_prepare(
            csr, OPTIONS(plugin_option(choices[i][0]), choices[i][1], choices[i][2]), &plan,
            &error));
        exercise(&a, plan, SPB_N);
        for (int nrhs = 6; nrhs <= 8; nrhs++) /* `released` declines 7 */
            expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = nrhs, .x_gap = 1});
        spb_spmv_free(plan);
        spb_csr_free(csr);
        model_free(&a);
    }
}

static void a_plugin_that_keeps_its_operands_is_refused(void) {
    model a = model_generated(SPB_F64, GRID);
    spb_csr *csr = assembled(&a, SPB_HOST);
    spb_spmv_plan *plan;
    EXPECT_ERROR(
        spb_spmv_prepare(csr,
                         OPTIONS(plugin_option("plugin_plans"), "--backend=plans", "--alg=binding"),
                         &plan, &error),
        SPB_UNSUPPORTED, "plans binding cannot serve a plan");
    spb_csr_free(csr);
    model_free(&a);
}

static void a_failed_update_leaves_no_wrong_answer(void) {
    reseed(8);
    model a = model_generated(SPB_F64, GRID);
    spb_csr *csr = assembled(&a, SPB_HOST);
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spmv_prepare(
        csr, OPTIONS(plugin_option("plugin_plans"), "--backend=plans", "--alg=updating"), &plan,
        &error));
    double *values = model_values(&a, SPB_HOST);
    values[0] = NAN;
    EXPECT_ERROR(spb_spmv_update(plan, values, a.count, SPB_HOST, NULL, &error), SPB_FAILED, "NaN");
    EXPECT_ERROR(spb_spmv(plan, (spb_scalar){1, 0}, values, (spb_scalar){0, 0}, values + a.cols,
                          NULL, &error),
                 SPB_BAD_INPUT, "update it again");
    model_update(&a, plan, SPB_HOST);
    expect_spmv_of(&a, plan, SPB_N);
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

static void note_warning(void *context, const char *message) {
    snprintf(context, sizeof error.message, "%s", message);
}

static void underflow_is_warned_of(void) {
    spb_csr *a;
    spb_listener listener = {.on_warning = note_warning, .context = error.message};
    EXPECT_OK(
        spb_csr_read("tests/library/tiny_value.mtx", OPTIONS("--type=f16"), &listener, &a, NULL));
    EXPECT(error_has("1 of 3 values are too small for f16"));
    spb_csr_free(a);
}

const test method_tests[] = {
    {"every row of the table is a plan", every_row_of_the_table_is_a_plan},
    {"the fastest runs where its matrix is", the_fastest_runs_where_its_matrix_is},
    {"the fastest is a verified one", the_fastest_is_verified},
    {"plug-ins serve plans", plugins_serve_plans},
    {"a plug-in that keeps its operands is refused", a_plugin_that_keeps_its_operands_is_refused},
    {"a failed update leaves no wrong answer", a_failed_update_leaves_no_wrong_answer},
    {"reading warns of values that underflow", underflow_is_warned_of},
    {0},
};
