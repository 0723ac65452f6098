/* What spb_spmv_update and a new plan cost, in multiplications, as rows of a Markdown table. */
#include "spbench.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SPB_HAVE_CUDA
#include <cuda_runtime_api.h>
#define ON_GPU(call) require((call) == cudaSuccess, #call " failed")
#else
#define ON_GPU(call) require(false, "this was built without CUDA")
#endif

#define CHECKED(call) require((call) == SPB_OK, error.message)

enum { ROUNDS = 7, GPU_CALLS_IN_ROUND = 10 };

static const size_t VALUE_BYTES[] = {
    [SPB_F64] = 8, [SPB_F32] = 4, [SPB_F16] = 2, [SPB_BF16] = 2, [SPB_C64] = 8, [SPB_C128] = 16};

static spb_place place;
static spb_error error;
static int64_t nrhs = 1;

typedef struct {
    spb_csr_view view;
    spb_csr *a;
    spb_spmv_plan *plan;
    const char *const *options;
    void *x, *y, *new_values;
} subject;

static void require(bool holds, const char *message) {
    if (holds)
        return;
    fprintf(stderr, "update: %s\n", message);
    exit(EXIT_FAILURE);
}

/* A copy where the plan runs, or without `from`, small numbers of any type. */
static void *placed(const void *from, size_t bytes) {
    void *on_host = malloc(bytes + 1), *on_gpu = NULL;
    require(on_host, "out of memory");
    from ? memcpy(on_host, from, bytes) : memset(on_host, 0x3c, bytes);
    if (place == SPB_HOST)
        return on_host;
    ON_GPU(cudaMalloc(&on_gpu, bytes));
    ON_GPU(cudaMemcpy(on_gpu, on_host, bytes, cudaMemcpyDefault));
    free(on_host);
    return on_gpu;
}

static void release(const void *array) {
    if (place == SPB_HOST)
        free((void *)array);
    else
        ON_GPU(cudaFree((void *)array));
}

static void multiply(subject *of) {
    CHECKED(spb_spmm(of->plan, SPB_ROW_MAJOR, nrhs, (spb_scalar){1, 0}, of->x, 0,
                     (spb_scalar){0, 0}, of->y, 0, NULL, &error));
}

static void update(subject *of) {
    CHECKED(spb_spmv_update(of->plan, of->new_values, of->view.nnz, place, NULL, &error));
}

static void prepare(subject *of) {
    spb_spmv_free(of->plan);
    CHECKED(spb_spmv_prepare(of->a, of->options, &of->plan, &error));
    if (nrhs > 1)
        CHECKED(spb_spmm_prepare(of->plan, SPB_ROW_MAJOR, nrhs, &error));
}

static double microseconds(void (*work)(subject *), subject *of, int calls) {
    double start = omp_get_wtime();
    for (int i = 0; i < calls; i++)
        work(of);
    if (place == SPB_DEVICE)
        ON_GPU(cudaDeviceSynchronize());
    return (omp_get_wtime() - start) * 1e6 / calls;
}

static void print_costs(const char *name, subject *of) {
    int calls = place == SPB_DEVICE ? GPU_CALLS_IN_ROUND : 1;
    double multiply_us = INFINITY, update_us = INFINITY;
    update(of); /* so that the GPU has loaded its code */
    double prepare_us = microseconds(prepare, of, 1), first_us = microseconds(update, of, 1);
    for (int round = 0; round < ROUNDS; round++) {
        multiply_us = fmin(multiply_us, microseconds(multiply, of, calls));
        update_us = fmin(update_us, microseconds(update, of, calls));
    }
    printf("| `%s` | %s | %.0f | %.1f | %.0f | %.0f |\n", name, spb_spmv_variant(of->plan),
           multiply_us, update_us / multiply_us, first_us / multiply_us, prepare_us / multiply_us);
    fflush(stdout);
}

static void measure(const char *matrix, const char *type, const char *const *options) {
    spb_csr *read;
    CHECKED(spb_csr_read(matrix, (const char *const[]){type, NULL}, NULL, &read, &error));
    const spb_matrix *csr = spb_csr_arrays(read);
    size_t index = csr->index == SPB_I32 ? sizeof(int32_t) : sizeof(int64_t);
    size_t value = VALUE_BYTES[csr->type];
    subject of = {
        .view = {.place = place,
                 .type = csr->type,
                 .index = csr->index,
                 .rows = csr->rows,
                 .cols = csr->cols,
                 .nnz = csr->nnz,
                 .offsets = placed(csr->offsets, (csr->rows + 1) * index),
                 .columns = placed(csr->col_index, csr->nnz * index),
                 .values = placed(csr->values, csr->nnz * value)},
        .options = options,
        .x = placed(NULL, nrhs * csr->cols * value),
        .y = placed(NULL, nrhs * csr->rows * (value < sizeof(float) ? sizeof(float) : value)),
        .new_values = placed(csr->values, csr->nnz * value)};
    spb_csr_free(read);
    CHECKED(spb_csr_wrap(&of.view, NULL, &of.a, &error));
    prepare(&of);
    print_costs(strrchr(matrix, '/') ? strrchr(matrix, '/') + 1 : matrix, &of);
    spb_spmv_free(of.plan);
    spb_csr_free(of.a);
    const void *arrays[] = {of.view.offsets, of.view.columns, of.view.values, of.x, of.y,
                            of.new_values};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        release(arrays[i]);
}

int main(int argc, char **argv) {
    require(argc > 2 && (strcmp(argv[1], "cpu") == 0 || strcmp(argv[1], "gpu") == 0),
            "usage: update cpu|gpu [--type=TYPE] [--nrhs=N] [--PLAN-OPTION=VALUE...] MATRIX...");
    place = argv[1][0] == 'g' ? SPB_DEVICE : SPB_HOST;
    const char *type = NULL, **options = calloc(argc, sizeof *options);
    int at = 2;
    require(options, "out of memory");
    for (int count = 0; at < argc && argv[at][0] == '-'; at++)
        if (strncmp(argv[at], "--nrhs=", strlen("--nrhs=")) == 0)
            nrhs = strtol(argv[at] + strlen("--nrhs="), NULL, 10);
        else if (strncmp(argv[at], "--type=", strlen("--type=")) == 0)
            type = argv[at];
        else
            options[count++] = argv[at];
    require(nrhs >= 1 && nrhs <= INT16_MAX, "--nrhs must be from 1 to 32767");
    puts("| Matrix | SpMV's layout | Multiplication, µs | Update | First update | New plan |\n"
         "|---|---|--:|--:|--:|--:|");
    for (; at < argc; at++)
        measure(argv[at], type, options);
    free(options);
    return 0;
}
