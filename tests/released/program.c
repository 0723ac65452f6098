/*
 * This program follows the manual of release 0.2.0, and calls each of its functions. It must go on
 * compiling as it is. Its arguments are a Matrix Market file and a plug-in.
 */
#include "spbench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static spb_error error;

static void require(spb_status status) {
    if (status != SPB_OK) {
        fprintf(stderr, "status %d: %s\n", status, error.message);
        exit(1);
    }
}

static void multiply(const spb_csr *a, const char *const *options) {
    const double x[3] = {1, 2, 3};
    double y[3] = {1, 1, 1};
    spb_spmv_plan *plan;
    require(spb_spmv_prepare(a, options, &plan, &error));
    require(spb_spmv(plan, (spb_scalar){2, 0}, x, (spb_scalar){1, 0}, y, NULL, &error));
    require(spb_spmv_host(plan, (spb_scalar){1, 0}, x, (spb_scalar){1, 0}, y, &error));
    printf("y: %g %g %g, %s\n", y[0], y[1], y[2], *spb_spmv_variant(plan) ? "named" : "nameless");
    spb_spmv_free(plan);
}

/* The matrix is {{1, 2}, {0, 3}}, with a duplicate. The update makes it {{2, 4}, {0, 6}}. */
static void update_and_transpose(const char *const *options) {
    const spb_scalar one = {1, 0}, zero = {0, 0};
    spb_sparse_view view = {.format = SPB_COO,
                            .place = SPB_HOST,
                            .type = SPB_F64,
                            .index = SPB_I32,
                            .base = 0,
                            .rows = 2,
                            .cols = 2,
                            .nnz = 4,
                            .row_index = (int32_t[]){1, 0, 0, 1},
                            .col_index = (int32_t[]){1, 1, 0, 1},
                            .values = (double[]){1, 2, 1, 2}};
    const double x[4] = {1, 2, 10, 20};
    double y[4], z[4];
    spb_csr *a;
    spb_spmv_plan *plan, *transpose;
    require(spb_csr_assemble(&view, NULL, &a, &error));
    require(spb_spmv_prepare(a, options, &plan, &error));
    const spb_spmv_info *info = spb_spmv_describe(plan);
    require(
        spb_spmv_update(plan, (double[]){2, 4, 2, 4}, info->value_count, SPB_HOST, NULL, &error));
    require(spb_spmm_prepare(plan, SPB_ROW_MAJOR, 2, &error));
    require(spb_spmm(plan, SPB_ROW_MAJOR, 2, one, x, 2, zero, y, 0, NULL, &error));
    require(spb_spmv_for_trans(plan, SPB_T, &transpose, &error));
    require(spb_spmm_host(transpose, SPB_COLUMN_MAJOR, 2, one, x, 0, zero, z, 2, &error));
    printf("%s %s: %g %g %g %g, transposed: %g %g %g %g\n", info->backend, info->format, y[0], y[1],
           y[2], y[3], z[0], z[1], z[2], z[3]);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

static bool print_record(void *context, const spb_record *record) {
    bool whole = record->time_us > 0 && record->gflops > 0 && strstr(record->json, "\"nnz\":4");
    printf("%s: %s %s %s %s [%s] %s\n", (const char *)context, record->backend, record->format,
           record->variant, record->status, record->reason, whole ? "whole" : "incomplete");
    return true;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    char version[32];
    printf("version: %s\n", *spb_version() ? "given" : "empty");
    printf("absent cuSPARSE: %d\n", spb_cusparse_version("absent", version, &error));

    spb_csr *a;
    require(spb_csr_read(argv[1], OPTIONS("--type=f32", "--index=64"), NULL, &a, &error));
    const spb_matrix *arrays = spb_csr_arrays(a);
    printf("read: %d x %d, %d entries, ending at %d, in f32: %d\n", (int)arrays->rows,
           (int)arrays->cols, (int)arrays->nnz,
           (int)((const int64_t *)arrays->offsets)[arrays->rows], arrays->type == SPB_F32);
    spb_csr_free(a);
    printf("absent file: %d\n", spb_csr_read("absent.mtx", NULL, NULL, &a, &error));

    spb_csr_view view = {.place = SPB_HOST,
                         .type = SPB_F64,
                         .index = SPB_I32,
                         .base = 1,
                         .rows = 3,
                         .cols = 3,
                         .nnz = 4,
                         .offsets = (int32_t[]){1, 3, 4, 5},
                         .columns = (int32_t[]){1, 3, 2, 1},
                         .values = (double[]){1, 2, 3, 4}};
    require(spb_csr_wrap(&view, OPTIONS("--threads=2"), &a, &error));
    multiply(a, NULL);
    multiply(a, OPTIONS("--backend=cpu", "--format=csr", "--alg=portable", "--deterministic"));

    spb_listener listener = {.on_record = print_record, .context = "record"};
    require(spb_run("mine", a, OPTIONS("--plugin", argv[2], "--backend=ref,released", "--loops=3"),
                    &listener, &error));
    spb_csr_free(a);

    update_and_transpose(OPTIONS("--format=bsr", "--block=2"));
    update_and_transpose(OPTIONS("--plugin", argv[2], "--backend=copier"));
    return 0;
}
