#include "library/harness.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const spb_scalar one = {1, 0}, zero = {0, 0};

static const char *backend(void) {
    return place == SPB_HOST ? "--backend=cpu" : "--backend=cuda";
}

static spb_csr *read_matrix(const char *matrix, const char *const *options) {
    spb_csr *a;
    EXPECT_OK(spb_csr_read(matrix, options, NULL, &a, &error));
    return a;
}

static void a_file_multiplies_in_another_type(void) {
    spb_csr *a = read_matrix("tests/data/four.mtx", OPTIONS("--type=f32", "--index", "64"));
    EXPECT(spb_csr_arrays(a)->type == SPB_F32 && spb_csr_arrays(a)->index == SPB_I64);
    spb_spmv_plan *plan;
    float x[] = {1, 2, 3, 4}, y[] = {1, 0, 0, 0};
    EXPECT_OK(spb_spmv_prepare(a, OPTIONS(backend(), "--format=csr"), &plan, &error));
    EXPECT_OK(spb_spmv_host(plan, one, x, one, y, &error));
    EXPECT(y[0] == 20 && y[1] == 8 && y[2] == 51 && y[3] == 52);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

/* Each turn has other vectors, off any boundary but an item's, and other scalars. */
static void expect_products(const spb_matrix *csr, spb_spmv_plan *plan) {
    const int32_t *offsets = csr->offsets, *columns = csr->col_index;
    size_t bytes = (csr->rows + 1) * sizeof(double);
    double *x = calloc(1, bytes), *y = calloc(1, bytes);
    for (int turn = 0; turn < 3 && x && y; turn++) {
        for (int64_t i = 0; i <= csr->rows; i++)
            x[i] = y[i] = (double)((i + turn) % 7);
        double *placed_y = placed(y, bytes), beta = turn % 2 ? 0 : 0.5;
        multiply(plan, turn + 1, (double *)placed(x, bytes) + 1, beta, placed_y + 1);
        fetch(y, placed_y, bytes);
        EXPECT(y[0] == x[0]);
        double worst = 0;
        for (int64_t row = 0; row < csr->rows; row++) {
            double rest = y[row + 1] - beta * x[row + 1];
            for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
                rest -= (turn + 1) * ((const double *)csr->values)[at] * x[columns[at] + 1];
            worst = fabs(rest) <= worst || isnan(worst) ? worst : fabs(rest);
        }
        EXPECT(worst < 1e-10);
    }
    EXPECT(x && y);
    free(x);
    free(y);
}

static void every_layout_serves_many_vectors(void) {
    static const char *const on_host[] = {"--alg=default", "--alg=portable", NULL};
    static const char *const on_gpu[] = {"--alg=default",
                                         "--alg=tile",
                                         "--alg=diagonal",
                                         "--alg=blocks",
                                         "--alg=vector",
                                         "--alg=panel",
                                         "--alg=patch",
                                         "--alg=supernode",
                                         "--alg=stripe",
                                         "--alg=stencil",
                                         NULL};
    spb_csr *a = read_matrix("gen:grid,n=12x11x10,points=27,dof=3", NULL);
    for (const char *const *alg = place == SPB_HOST ? on_host : on_gpu; *alg; alg++) {
        spb_spmv_plan *plan;
        EXPECT_OK(spb_spmv_prepare(a, OPTIONS(backend(), *alg, "--threads=3"), &plan, &error));
        const char *name = strchr(*alg, '=') + 1, *variant = spb_spmv_variant(plan);
        EXPECT(strcmp(name, "default") == 0 ? variant[0] != 0 : strcmp(name, variant) == 0);
        expect_products(spb_csr_arrays(a), plan);
        spb_spmv_free(plan);
    }
    spb_csr_free(a);
}

/* A symmetric stencil with few values suits every packing. */
static void every_packing_serves_many_vectors(void) {
    enum { ROWS = 5000 };
    static const char *const algs[] = {"--alg=default", "--alg=patch", "--alg=stripe",
                                       "--alg=uniform", "--alg=fold",  "--alg=mirror",
                                       "--alg=trimmed", NULL};
    static int32_t offsets[ROWS + 1], columns[3 * ROWS];
    static double values[3 * ROWS];
    int32_t nnz = 0;
    for (int32_t row = 0; row < ROWS; offsets[++row] = nnz)
        for (int32_t col = row - (row > 0); col <= row + (row < ROWS - 1); col++) {
            columns[nnz] = col;
            values[nnz++] = col == row ? 2.1 : -1.1;
        }
    spb_csr_view view = {.type = SPB_F64,
                         .rows = ROWS,
                         .cols = ROWS,
                         .nnz = nnz,
                         .offsets = offsets,
                         .columns = columns,
                         .values = values};
    spb_csr *a;
    EXPECT_OK(spb_csr_wrap(&view, NULL, &a, &error));
    spb_spmv_plan *plan;
    for (const char *const *alg = algs; *alg && (alg == algs || place == SPB_DEVICE); alg++) {
        EXPECT_OK(spb_spmv_prepare(a, OPTIONS(backend(), "--format=packed", *alg), &plan, &error));
        EXPECT(alg == algs || strchr(spb_spmv_variant(plan), '+'));
        expect_products(spb_csr_arrays(a), plan);
        spb_spmv_free(plan);
    }
    spb_csr_free(a);
}

static void the_callers_thread_count_stays(void) {
    int before = omp_get_max_threads();
    spb_csr *a = read_matrix("gen:dense,n=5", NULL);
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spmv_prepare(a, OPTIONS("--threads=37"), &plan, &error));
    EXPECT(omp_get_max_threads() == before);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

static void wrong_options_are_refused(void) {
    static const char *const cases[][2] = {
        {"--backend=cpu,ref", "one value"},
        {"--backend=cpu,cuda", "cannot choose between cpu and cuda"},
        {"--format=fastest,csr", "stands alone"},
        {"--block=2,3", "one value"},
        {"--type=f32", "its matrix's type, which is f64"},
        {"--index=64", "of 32 bits"},
        {"--plugin=absent.so", "absent.so"},
        {"--format=csr,tuned", "one value"},
        {"--alg=all", "one value"},
        {"--alg=none", "--alg"},
        {"--loops=3", "does not apply to a plan"},
        {"--format", "needs a value"},
        {"", "unknown option"},
    };
    spb_csr *a = read_matrix("gen:dense,n=5", NULL), *other;
    spb_spmv_plan *plan;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        EXPECT_ERROR(spb_spmv_prepare(a, OPTIONS(cases[i][0]), &plan, &error), SPB_BAD_INPUT,
                     cases[i][1]);
        EXPECT(!plan);
    }
    EXPECT_ERROR(spb_spmv_prepare(a, OPTIONS("--alg=loop"), &plan, &error), SPB_UNSUPPORTED,
                 "cpu has no tuned loop kernel");
    EXPECT_ERROR(spb_csr_read("absent.mtx", NULL, NULL, &other, &error), SPB_BAD_INPUT,
                 "absent.mtx");
    EXPECT_ERROR(spb_csr_read("a\033[2J\n.mtx", NULL, NULL, &other, &error), SPB_BAD_INPUT,
                 "a?[2J?.mtx");
    EXPECT_ERROR(spb_csr_read("gen:dense,n=5", OPTIONS("--type=f32,f64"), NULL, &other, &error),
                 SPB_BAD_INPUT, "one --type");
    EXPECT(!other);
    spb_csr_free(a);
}

static void wrong_vectors_are_refused(void) {
    spb_csr *a = read_matrix("gen:dense,n=5", NULL);
    spb_spmv_plan *plan;
    double on_host[10] = {0}, *x = placed(on_host, sizeof on_host);
    EXPECT_OK(spb_spmv_prepare(a, OPTIONS(backend()), &plan, &error));
    EXPECT_ERROR(spb_spmv(plan, one, x, zero, x + 4, NULL, &error), SPB_BAD_INPUT, "overlap");
    EXPECT_ERROR(spb_spmv(plan, one, NULL, zero, x, NULL, &error), SPB_BAD_INPUT, "NULL");
    EXPECT_ERROR(spb_spmv(plan, (spb_scalar){0, 1}, x, zero, x + 5, NULL, &error), SPB_BAD_INPUT,
                 "complex");
    if (place == SPB_DEVICE)
        EXPECT_ERROR(spb_spmv(plan, one, on_host, zero, x, NULL, &error), SPB_BAD_INPUT,
                     "x is not in the current GPU's memory");
    EXPECT(spb_spmv(NULL, one, x, zero, x + 5, NULL, NULL) == SPB_BAD_INPUT);
    EXPECT_OK(spb_spmv(plan, one, x, zero, x + 5, NULL, NULL));
    spb_spmv_free(plan);
    spb_csr_free(a);
}

const test plan_tests[] = {
    {"a file multiplies in another type", a_file_multiplies_in_another_type},
    {"every layout serves many vectors", every_layout_serves_many_vectors},
    {"only the GPU packs, and every packing serves many vectors",
     every_packing_serves_many_vectors},
    {"the caller's thread count stays", the_callers_thread_count_stays},
    {"wrong options are refused", wrong_options_are_refused},
    {"wrong vectors are refused", wrong_vectors_are_refused},
    {0},
};
