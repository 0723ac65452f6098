#include "library/model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    spb_type type, storage;
    const char *option;
    double noise; /* The type holds a value that is off by this share, and the storage does not. */
} precisions[] = {{SPB_F64, SPB_F32, "--storage=f32", 0x1p-27},
                  {SPB_F64, SPB_F16, "--storage=f16", 0x1p-14},
                  {SPB_F32, SPB_BF16, "--storage=bf16", 0x1p-11},
                  {SPB_C128, SPB_C64, "--storage=f32", 0x1p-27}};

/* These options choose each kernel that has a narrow form. */
static const char *const on_host[] = {"--format=tuned", "--format=csr", "--format=coo",
                                      "--backend=ref", NULL};
static const char *const on_gpu[] = {"--alg=patch",    "--alg=stripe",    "--alg=stencil",
                                     "--alg=diagonal", "--alg=supernode", NULL};

/* Rounding to the storage gives the model's values back, with which the products are exact. */
static spb_sparse_view view_with_noise(model *a, double noise, spb_place where) {
    for (int64_t at = 0; at < a->count; at++)
        a->entries[at].value.re *= 1 + noise;
    spb_sparse_view view = model_view(a, SPB_CSR, where, SPB_I32, 0);
    for (int64_t at = 0; at < a->count; at++)
        a->entries[at].value.re = round(a->entries[at].value.re);
    return view;
}

static void check_plan(size_t precision, const char *matrix, const char *option, bool is_narrow) {
    spb_type type = precisions[precision].type, storage = precisions[precision].storage;
    double noise = precisions[precision].noise;
    snprintf(occasion, sizeof occasion, "%s %s, precision %zu", matrix, option, precision);
    model a = model_generated(type, matrix);
    spb_sparse_view view = view_with_noise(&a, noise, place);
    spb_csr *csr;
    spb_spmv_plan *plan;
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    EXPECT_OK(spb_spmv_prepare(csr, OPTIONS(option, precisions[precision].option), &plan, &error));
    const spb_spmv_info *info = spb_spmv_describe(plan);
    EXPECT(info && info->storage == storage);
    EXPECT(info && info->storage_used == (is_narrow && type != SPB_C128 ? storage : type));
    expect_spmv_of(&a, plan, SPB_N);
    expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = 5});

    model_draw_values(&a);
    const void *values = view_with_noise(&a, noise, SPB_HOST).values;
    EXPECT_OK(spb_spmv_update(plan, values, a.count, SPB_HOST, NULL, &error));
    expect_spmv_of(&a, plan, SPB_N);

    model_draw_values(&a);
    values = view_with_noise(&a, noise, place).values;
    void *stream = capture_begin();
    EXPECT_OK(spb_spmv_update(plan, values, a.count, place, stream, &error));
    EXPECT(capture_end(stream) > 0);
    expect_spmv_of(&a, plan, SPB_N);
    expect_product_of(&a, plan, SPB_N, (product_shape){.nrhs = 5});
    expect_sibling_of(&a, plan, SPB_H, (product_shape){.nrhs = 1, .is_vector = true});
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

/* The matrix has over 2^14 entries, which is more than a half can number. */
static void every_layout_rounds_to_the_storage(void) {
    static const char matrix[] = "gen:grid,n=5x4x7,points=27,dof=3";
    reseed(9);
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++) {
        for (const char *const *option = place == SPB_HOST ? on_host : on_gpu; *option; option++)
            if (precisions[i].type != SPB_C128 || strcmp(*option, "--alg=supernode") != 0)
                check_plan(i, matrix, *option, true);
        check_plan(i, matrix, "--format=bsr", false);
    }
    if (place == SPB_DEVICE)
        check_plan(0, matrix, "--alg=panel", false);
}

/* Row i has edge i on its diagonal, and zeros elsewhere. */
static void check_edges(const char *option, const char *storage, double smallest, double largest) {
    enum { SIDE = 6 };
    const double edges[SIDE] = {NAN, INFINITY, smallest, -INFINITY, -largest, -3 * smallest};
    double x[SIDE] = {1, 1, 1, 1, 1, 1}, y[SIDE];
    snprintf(occasion, sizeof occasion, "%s %s", option, storage);
    model a = model_generated(SPB_F64, "gen:dense,n=6");
    for (entry *item = a.entries; item < a.entries + a.count; item++)
        item->value.re = item->row == item->col ? edges[item->row] : 0;
    spb_sparse_view view = model_view(&a, SPB_CSR, place, SPB_I32, 0);
    spb_csr *csr;
    spb_spmv_plan *plan;
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    EXPECT_OK(spb_spmv_prepare(csr, OPTIONS(option, storage), &plan, &error));
    EXPECT_OK(spb_spmv_host(plan, (spb_scalar){1, 0}, x, (spb_scalar){0, 0}, y, &error));
    for (int row = 0; row < SIDE; row++)
        EXPECT(row == 0 ? isnan(y[row]) : y[row] == edges[row]);
    spb_spmv_free(plan);
    spb_csr_free(csr);
    model_free(&a);
}

static void the_edges_of_each_storage_come_back(void) {
    for (const char *const *option = place == SPB_HOST ? on_host : on_gpu; *option; option++) {
        check_edges(*option, "--storage=f32", 0x1p-149, 0x1.fffffep127);
        check_edges(*option, "--storage=f16", 0x1p-24, 0x1.ffcp15);
        check_edges(*option, "--storage=bf16", 0x1p-133, 0x1.fep127);
    }
}

static void a_storage_must_hold_the_largest_value(void) {
    entry entries[] = {{0, 0, {1, 0}}, {0, 1, {-65520, 0}}};
    model a = {.rows = 1, .cols = 2, .count = 2, .entries = entries};
    spb_sparse_view view = model_view(&a, SPB_CSR, place, SPB_I32, 0);
    spb_csr *csr;
    spb_spmv_plan *plan;
    double x[] = {1, 1}, y;
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    EXPECT_ERROR(spb_spmv_prepare(csr, OPTIONS("--storage=f16"), &plan, &error), SPB_BAD_INPUT,
                 "overflows --storage=f16");
    EXPECT_ERROR(spb_spmv_prepare(csr, OPTIONS("--storage=f32,f16"), &plan, &error), SPB_BAD_INPUT,
                 "one storage");
    EXPECT_OK(spb_spmv_prepare(csr, OPTIONS("--storage=f32"), &plan, &error));
    static const double misfits[][2] = {{1, 1e39}, {1e-39, 0}};
    for (int i = 0; i < 2; i++) {
        const void *values = placed(misfits[i], sizeof misfits[i]);
        EXPECT_ERROR(spb_spmv_update(plan, values, 2, place, NULL, &error), SPB_BAD_INPUT,
                     i == 0 ? "overflows --storage=f32" : "underflows --storage=f32");
        EXPECT_ERROR(spb_spmv_host(plan, (spb_scalar){1, 0}, x, (spb_scalar){0, 0}, &y, &error),
                     SPB_BAD_INPUT, "update it again");
    }
    /* An infinity that the program gives is no overflow. */
    EXPECT_OK(spb_spmv_update(plan, (double[]){1, INFINITY}, 2, SPB_HOST, NULL, &error));
    EXPECT_OK(spb_spmv_host(plan, (spb_scalar){1, 0}, x, (spb_scalar){0, 0}, &y, &error));
    EXPECT(y == INFINITY);
    model_send_values(&a, plan, place);
    expect_spmv_of(&a, plan, SPB_N);
    spb_spmv_free(plan);
    spb_csr_free(csr);
}

const test storage_tests[] = {
    {"every layout rounds to the storage, also in updates", every_layout_rounds_to_the_storage},
    {"the edges of each storage come back", the_edges_of_each_storage_come_back},
    {"a storage must hold the largest value", a_storage_must_hold_the_largest_value},
    {0},
};
