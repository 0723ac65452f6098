/*
 * cusparseSpGEMM makes all its calls in every run, from fresh descriptors. Only memory is kept, as
 * a program's memory pool would keep it. cusparseSpGEMMreuse finds C's pattern once, as set-up.
 */
#include "base/arithmetic.h"
#include "base/index.h"
#include "base/memory.h"
#include "device/runtime/check.h"
#include "device/runtime/gpu.h"
#include "kernels/cusparse/generic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_VERSION_WITH_64_BITS = 12602, SMALLEST_CHUNK = 1 << 16 };

/* The numbered buffers are the cuSPARSE manual's externalBuffer1 to 5. */
enum { WORK_1, WORK_2, WORK_3, WORK_4, WORK_5, C_OFFSETS, C_COLUMNS, C_VALUES, BUFFERS };

/* From ALG1 on, each method needs less memory than the one before. */
enum { REUSE_DETERMINISTIC, REUSE_NONDETERMINISTIC, ALG1, ALG2, ALG3, AUTOMATIC = -1 };
static const struct method {
    const char *name;
    cusparseSpGEMMAlg_t algorithm;
    double chunk; /* This share of the products is formed at a time. */
} methods[] = {
    {"reuse-det", CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC, 1},
    {"reuse-nondet", CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC, 1},
    {"alg1", CUSPARSE_SPGEMM_ALG1, 1},
    {"alg2", CUSPARSE_SPGEMM_ALG2, 1},
    {"alg3", CUSPARSE_SPGEMM_ALG3, 0.2},
    {"alg3-5%", CUSPARSE_SPGEMM_ALG3, 0.05},
    {"alg3-1%", CUSPARSE_SPGEMM_ALG3, 0.01},
    {"alg3-0.2%", CUSPARSE_SPGEMM_ALG3, 0.002},
};

typedef struct {
    spb_plan *plan;
    const struct method *method, *last_resort;
    int64_t products;
    enum { UNTRIED, NEEDED, NEEDLESS } clearing_of_c;
    void *buffers[BUFFERS];
    size_t sizes[BUFFERS];

    generic_call call;
    cusparseSpMatDescr_t b, c;
    cusparseSpGEMMDescr_t progress;
} spgemm_state;

#define OPERATIONS(state)                                                                          \
    (state)->call.library->handle, (state)->call.operation, CUSPARSE_OPERATION_NON_TRANSPOSE
#define PATTERNS(state)                                                                            \
    OPERATIONS(state), (state)->call.a, (state)->b, (state)->c, (state)->method->algorithm,        \
        (state)->progress
#define VALUES(state)                                                                              \
    OPERATIONS(state), (state)->call.alpha, (state)->call.a, (state)->b, (state)->call.beta,       \
        (state)->c, (state)->call.compute_type, (state)->method->algorithm, (state)->progress

static void free_buffer(spgemm_state *state, int buffer) {
    gpu_free(state->buffers[buffer]);
    state->buffers[buffer] = NULL;
    state->sizes[buffer] = 0;
}

static void free_buffers(spgemm_state *state) {
    for (int i = 0; i < BUFFERS; i++)
        free_buffer(state, i);
}

static spb_status reserve_buffer(spgemm_state *state, int buffer, size_t bytes, spb_error *error) {
    if (state->buffers[buffer] && state->sizes[buffer] >= bytes)
        return SPB_OK;
    free_buffer(state, buffer);
    RETURN_IF_FAILED(gpu_alloc(&state->buffers[buffer], bytes, error));
    state->sizes[buffer] = bytes;
    return SPB_OK;
}

/* Without a buffer a routine gives the size that it needs; with one it does its work. */
#define WITH_BUFFER(state, buffer, error, name, arguments)                                         \
    do {                                                                                           \
        size_t bytes = 0;                                                                          \
        RETURN_IF_FAILED(CUSPARSE_CALL(error, name, arguments, &bytes, NULL));                     \
        RETURN_IF_FAILED(reserve_buffer(state, buffer, bytes, error));                             \
        RETURN_IF_FAILED(CUSPARSE_CALL(error, name, arguments, &bytes, (state)->buffers[buffer])); \
    } while (0)

static spb_status allocate_c(spgemm_state *state, spb_matrix *c, int64_t entries,
                             spb_error *error) {
    RETURN_IF_FAILED(reserve_buffer(state, C_OFFSETS, (c->rows + 1) * index_size(c->index), error));
    RETURN_IF_FAILED(reserve_buffer(state, C_COLUMNS, entries * index_size(c->index), error));
    RETURN_IF_FAILED(reserve_buffer(state, C_VALUES, entries * type_size(c->type), error));
    c->nnz = c->stored = entries;
    c->offsets = state->buffers[C_OFFSETS];
    c->col_index = state->buffers[C_COLUMNS];
    c->values = state->buffers[C_VALUES];
    return SPB_OK;
}

/* The last step adds beta C, so the values must not be NaN. */
static spb_status clear_values(const spb_problem *problem, spb_error *error) {
    const spb_matrix *c = problem->c;
    return CUDA_CALL(error, cudaMemsetAsync, c->values, 0, c->nnz * type_size(c->type),
                     problem->stream);
}

/* Gives C its arrays, once cuSPARSE knows how many entries it has. */
static spb_status attach_c(spgemm_state *state, const spb_problem *problem, spb_error *error) {
    spb_matrix *c = problem->c;
    int64_t rows, cols, entries;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMatGetSize, state->c, &rows, &cols, &entries));
    RETURN_IF_FAILED(allocate_c(state, c, entries, error));
    RETURN_IF_FAILED(clear_values(problem, error));
    return CUSPARSE_CALL(error, CsrSetPointers, state->c, c->offsets, c->col_index, c->values);
}

/* ALG2 and ALG3 ask for the least memory that will do, where ALG1 takes an upper bound. */
static spb_status compute_in_less_memory(spgemm_state *state, spb_error *error) {
    float chunk =
        (float)fmin(1, fmax(state->method->chunk, SMALLEST_CHUNK / (double)state->products));
    size_t estimate_bytes = 0, compute_bytes = 0;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpGEMM_estimateMemory, VALUES(state), chunk,
                                   &estimate_bytes, NULL, NULL));
    /* The estimate is over before the computation starts, so they share a buffer. */
    RETURN_IF_FAILED(reserve_buffer(state, WORK_2, estimate_bytes, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpGEMM_estimateMemory, VALUES(state), chunk,
                                   &estimate_bytes, state->buffers[WORK_2], &compute_bytes));
    RETURN_IF_FAILED(reserve_buffer(state, WORK_2, compute_bytes, error));
    return CUSPARSE_CALL(error, SpGEMM_compute, VALUES(state), &compute_bytes,
                         state->buffers[WORK_2]);
}

static spb_status multiply_whole(spgemm_state *state, const spb_problem *problem,
                                 spb_error *error) {
    WITH_BUFFER(state, WORK_1, error, SpGEMM_workEstimation, VALUES(state));
    if (state->method == &methods[ALG1])
        WITH_BUFFER(state, WORK_2, error, SpGEMM_compute, VALUES(state));
    else
        RETURN_IF_FAILED(compute_in_less_memory(state, error));
    RETURN_IF_FAILED(attach_c(state, problem, error));
    return CUSPARSE_CALL(error, SpGEMM_copy, VALUES(state));
}

static spb_status count_for_reuse(spgemm_state *state, spb_error *error) {
    size_t bytes[3] = {0};
    void **buffers = &state->buffers[WORK_2];
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpGEMMreuse_nnz, PATTERNS(state), &bytes[0], NULL,
                                   &bytes[1], NULL, &bytes[2], NULL));
    for (int i = 0; i < 3; i++)
        RETURN_IF_FAILED(reserve_buffer(state, WORK_2 + i, bytes[i], error));
    return CUSPARSE_CALL(error, SpGEMMreuse_nnz, PATTERNS(state), &bytes[0], buffers[0], &bytes[1],
                         buffers[1], &bytes[2], buffers[2]);
}

static void destroy_descriptors(spgemm_state *state) {
    CUSPARSE_DESTROY(SpGEMM_destroyDescr, state->progress);
    CUSPARSE_DESTROY(DestroySpMat, state->c);
    CUSPARSE_DESTROY(DestroySpMat, state->b);
    generic_end(&state->call);
}

static spb_status make_descriptors(spgemm_state *state, const spb_problem *problem,
                                   spb_error *error) {
    RETURN_IF_FAILED(allocate_c(state, problem->c, 0, error));
    problem->c->col_index = problem->c->values = NULL;
    RETURN_IF_FAILED(generic_begin(problem, &state->call, error));
    RETURN_IF_FAILED(describe_matrix(problem->b, &state->b, error));
    RETURN_IF_FAILED(describe_matrix(problem->c, &state->c, error));
    return CUSPARSE_CALL(error, SpGEMM_createDescr, &state->progress);
}

static spb_status find_pattern_for_reuse(spgemm_state *state, const spb_problem *problem,
                                         spb_error *error) {
    RETURN_IF_FAILED(make_descriptors(state, problem, error));
    WITH_BUFFER(state, WORK_1, error, SpGEMMreuse_workEstimation, PATTERNS(state));
    RETURN_IF_FAILED(count_for_reuse(state, error));
    /* Each buffer is freed at the point where NVIDIA's sample frees it. */
    free_buffer(state, WORK_1);
    free_buffer(state, WORK_2);
    RETURN_IF_FAILED(attach_c(state, problem, error));
    WITH_BUFFER(state, WORK_5, error, SpGEMMreuse_copy, PATTERNS(state));
    free_buffer(state, WORK_3);
    return SPB_OK;
}

/* The manual does not say whether old values reach C when beta is 0, so the first run tries NaN. */
static spb_status learn_whether_to_clear(spgemm_state *state, const spb_matrix *c,
                                         spb_error *error) {
    double first_value[2];
    RETURN_IF_FAILED(gpu_fill(c->values, 0xff, c->nnz * type_size(c->type), error));
    RETURN_IF_FAILED(gpu_wait(error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpGEMMreuse_compute, VALUES(state)));
    RETURN_IF_FAILED(gpu_wait(error));
    RETURN_IF_FAILED(gpu_copy(first_value, c->values, type_size(c->type), error));
    state->clearing_of_c = isnan(value_get(c->type, first_value, 0).re) ? NEEDED : NEEDLESS;
    return SPB_OK;
}

static spb_status multiply_values(spgemm_state *state, const spb_problem *problem,
                                  spb_error *error) {
    if (state->clearing_of_c == UNTRIED)
        RETURN_IF_FAILED(learn_whether_to_clear(state, problem->c, error));
    if (state->clearing_of_c == NEEDED)
        RETURN_IF_FAILED(clear_values(problem, error));
    return CUSPARSE_CALL(error, SpGEMMreuse_compute, VALUES(state));
}

static spb_status multiply(spgemm_state *state, const spb_problem *problem, spb_error *error) {
    spb_status status = make_descriptors(state, problem, error);
    if (status == SPB_OK)
        status = multiply_whole(state, problem, error);
    destroy_descriptors(state);
    return status;
}

static void note_workspace(const spgemm_state *state) {
    state->plan->workspace = 0;
    for (int i = WORK_1; i <= WORK_5; i++)
        state->plan->workspace += (int64_t)state->sizes[i];
}

static spb_status make_empty(spgemm_state *state, const spb_problem *problem, spb_error *error) {
    RETURN_IF_FAILED(allocate_c(state, problem->c, 0, error));
    return CUDA_CALL(error, cudaMemsetAsync, problem->c->offsets, 0, state->sizes[C_OFFSETS],
                     problem->stream);
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    spgemm_state *state = opaque;
    if (state->products == 0) /* cuSPARSE refuses some empty matrices. */
        return make_empty(state, problem, error);
    if (state->plan->keeps_pattern)
        return multiply_values(state, problem, error);
    spb_status status;
    while ((status = multiply(state, problem, error)) == SPB_NO_MEMORY &&
           state->method < state->last_resort) {
        free_buffers(state);
        state->method++;
    }
    snprintf(state->plan->variant, sizeof state->plan->variant, "%s", state->method->name);
    note_workspace(state);
    return status;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->a->index == SPB_I64 && cusparse.version < FIRST_VERSION_WITH_64_BITS)
        return FAIL(error, SPB_UNSUPPORTED, "SpGEMM takes 64-bit indices from CUDA 13.0 on");
    spgemm_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    state->plan = plan;
    state->method = &methods[kernel->parameter == AUTOMATIC ? ALG1 : kernel->parameter];
    bool falls_back = kernel->parameter == AUTOMATIC || kernel->parameter == ALG3;
    state->last_resort = falls_back ? &methods[COUNT_OF(methods) - 1] : state->method;
    state->products = problem->products;
    if (state->method >= &methods[ALG1] || state->products == 0)
        return SPB_OK;
    if (state->products > INT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "%s forms fewer than 2^31 products", kernel->alg);
    plan->keeps_pattern = true;
    RETURN_IF_FAILED(find_pattern_for_reuse(state, problem, error));
    note_workspace(state);
    return SPB_OK;
}

static void release(void *state) {
    destroy_descriptors(state);
    free_buffers(state);
    free(state);
}

/* cuSPARSE's product of halves is itself in halves, and spbench's must be f32. */
#define KERNEL(name, method, its_indices, flags)                                                   \
    {                                                                                              \
        CUSPARSE_KERNEL(SPB_SPGEMM, SPB_CSR, name, method, flags),                                 \
            .types = NO_HALVES, .indices = (its_indices), .run = run, .release = release           \
    }

const spb_kernel cusparse_spgemm_kernels[] = {
    KERNEL("auto", AUTOMATIC, SPB_ALL_INDICES, DEFAULT | DETERMINISTIC),
    KERNEL("alg1", ALG1, SPB_ALL_INDICES, DETERMINISTIC),
    KERNEL("alg2", ALG2, SPB_ALL_INDICES, DETERMINISTIC),
    KERNEL("alg3", ALG3, SPB_ALL_INDICES, DETERMINISTIC),
    KERNEL("reuse-det", REUSE_DETERMINISTIC, SPB_BIT(SPB_I32), DETERMINISTIC),
    KERNEL("reuse-nondet", REUSE_NONDETERMINISTIC, SPB_BIT(SPB_I32), 0),
    {0},
};
