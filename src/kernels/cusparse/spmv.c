/* cusparseSpMV, with fresh descriptors and its own workspace for every case. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"
#include "kernels/common/sell_bytes.h"
#include "kernels/cusparse/generic.h"
#include "kernels/cusparse/split.h"
#include "matrix/formats/dense.h"

#include <stdio.h>
#include <stdlib.h>

enum { PREPROCESS = 0x100, FIRST_WITH_ANY_ALIGNMENT = 12500, FIRST_WITH_BSR = 12603 };

/* For the whole matrix, or for one piece of it in a list. */
typedef struct spmv_state {
    spb_problem problem;
    spb_matrix piece;
    size_t y_offset; /* of the piece's first row, in bytes */
    struct spmv_state *next;
    generic_call call;
    cusparseDnVecDescr_t x, y;
    cusparseSpMVAlg_t algorithm;
    void *workspace;
} spmv_state;

#define SPMV_ARGUMENTS(state)                                                                      \
    (state)->call.handle, (state)->call.operation, (state)->call.scalars.alpha, (state)->call.a,   \
        (state)->x, (state)->call.scalars.beta, (state)->y, (state)->call.compute_type,            \
        (state)->algorithm

static spb_status preprocess(spmv_state *state, spb_plan *plan, const char *alg, spb_error *error) {
    if (cusparse.SpMV_preprocess)
        return CUSPARSE_CALL(error, SpMV_preprocess, SPMV_ARGUMENTS(state), state->workspace);
    snprintf(plan->variant, sizeof plan->variant, "%s-plain", alg);
    return SPB_OK;
}

static spb_status describe(const spb_kernel *kernel, spmv_state *state, spb_plan *plan,
                           spb_error *error) {
    const spb_problem *problem = &state->problem;
    if (problem->a->nnz == 0)
        return SPB_OK; /* cuSPARSE refuses some empty matrices */
    size_t bytes;
    state->algorithm = (cusparseSpMVAlg_t)(kernel->parameter & ~PREPROCESS);
    RETURN_IF_FAILED(generic_begin(problem, &state->call, error));
    RETURN_IF_FAILED(describe_vector(dense_x(problem), problem->x, &state->x, error));
    RETURN_IF_FAILED(describe_vector(dense_y(problem), problem->y, &state->y, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMV_bufferSize, SPMV_ARGUMENTS(state), &bytes));
    RETURN_IF_FAILED(gpu_alloc(&state->workspace, bytes, error));
    plan->workspace += (int64_t)bytes;
    bool analyses = (kernel->parameter & PREPROCESS) && !generic_scatters(problem);
    return analyses ? preprocess(state, plan, kernel->alg, error) : SPB_OK;
}

static spb_status add_state(const spb_problem *problem, spb_plan *plan, spb_error *error) {
    spmv_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    state->problem = *problem;
    state->next = plan->state;
    plan->state = state;
    return SPB_OK;
}

static spb_status describe_pieces(const spb_kernel *kernel, const spb_problem *problem,
                                  spb_plan *plan, spb_error *error) {
    const spb_matrix *a = problem->a;
    for (int64_t row = 0; row < a->rows;) {
        RETURN_IF_FAILED(add_state(problem, plan, error));
        spmv_state *state = plan->state;
        RETURN_IF_FAILED(split_off(a, row, &state->piece, error));
        state->problem.a = &state->piece;
        state->y_offset = row * type_size(type_of_result(a->type));
        state->problem.y = (char *)problem->y + state->y_offset;
        RETURN_IF_FAILED(describe(kernel, state, plan, error));
        row += state->piece.rows;
    }
    short_text whole = text_printf("%s", plan->variant);
    snprintf(plan->variant, sizeof plan->variant, "%.40s-split", whole.text);
    return SPB_OK;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    const spb_matrix *a = problem->a;
    if (a->nnz > 0 && a->format == SPB_BSR && cusparse.version < FIRST_WITH_BSR)
        return FAIL(error, SPB_UNSUPPORTED, "cusparseSpMV takes BSR from cuSPARSE 12.6.3 on");
    if (a->nnz > 0 && problem->trans != SPB_N)
        RETURN_IF_FAILED(generic_may_vary(problem, plan, "a transposed product", error));
    if (cusparse.version < FIRST_WITH_ANY_ALIGNMENT) /* earlier ones fault on such a y */
        plan->alignment = VECTOR_BYTES;
    if (split_is_needed(a) && a->format == SPB_CSR && problem->trans == SPB_N)
        return describe_pieces(kernel, problem, plan, error);
    if (a->format == SPB_SELL)
        RETURN_IF_FAILED(sell_bytes_read(a, &plan->bytes, error));
    RETURN_IF_FAILED(add_state(problem, plan, error));
    return describe(kernel, plan->state, plan, error);
}

static spb_status run_piece(spb_problem own, spmv_state *state, spb_error *error) {
    own.a = state->problem.a;
    own.y = (char *)own.y + state->y_offset;
    if (!state->call.a)
        return gpu_scale_y(&own, error);
    RETURN_IF_FAILED(generic_follow_vectors(&own, &state->call, state->x, state->y, error));
    return CUSPARSE_CALL(error, SpMV, SPMV_ARGUMENTS(state), state->workspace);
}

static spb_status run(const spb_problem *problem, void *first, spb_error *error) {
    for (spmv_state *state = first; state; state = state->next)
        RETURN_IF_FAILED(run_piece(*problem, state, error));
    return SPB_OK;
}

static spb_status update(const spb_problem *problem, void *first, spb_error *error) {
    const spmv_state *state = first;
    if (state->piece.offsets)
        return FAIL(error, SPB_UNSUPPORTED, "the matrix is in pieces");
    return generic_update(problem, &state->call, error);
}

static void release(void *first) {
    for (spmv_state *state = first, *next; state; state = next) {
        next = state->next;
        generic_end(&state->call);
        forget_vector(state->x);
        forget_vector(state->y);
        gpu_free(state->workspace);
        gpu_free(state->piece.offsets);
        free(state);
    }
}

#define KERNEL(its_format, name, algorithm, its_flags)                                             \
    {                                                                                              \
        .backend = "cusparse", .alg = (name), .format = (its_format), .place = SPB_DEVICE,         \
        .types = SPB_ALL_TYPES, .indices = SPB_ALL_INDICES, .flags = (its_flags),                  \
        .parameter = (algorithm), .prepare = prepare, .run = run, .release = release,              \
        .op = SPB_SPMV, .update = update                                                           \
    }

/* REPEATS marks the algorithms that NVIDIA's manual calls deterministic. */
const spb_kernel cusparse_spmv_kernels[] = {
    KERNEL(SPB_CSR, "alg1", CUSPARSE_SPMV_CSR_ALG1 | PREPROCESS, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSR, "alg2", CUSPARSE_SPMV_CSR_ALG2 | PREPROCESS, TRANSPOSES | REPEATS),
    KERNEL(SPB_CSR, "plain", CUSPARSE_SPMV_ALG_DEFAULT, TRANSPOSES),
    KERNEL(SPB_CSC, "alg1", CUSPARSE_SPMV_CSR_ALG1 | PREPROCESS, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSC, "alg2", CUSPARSE_SPMV_CSR_ALG2 | PREPROCESS, TRANSPOSES),
    KERNEL(SPB_COO, "alg1", CUSPARSE_SPMV_COO_ALG1, TRANSPOSES | DEFAULT),
    KERNEL(SPB_COO, "alg2", CUSPARSE_SPMV_COO_ALG2, TRANSPOSES | REPEATS),
    KERNEL(SPB_SELL, "alg1", CUSPARSE_SPMV_ALG_DEFAULT, TRANSPOSES | DEFAULT | REPEATS),
    KERNEL(SPB_BSR, "spmv-row", CUSPARSE_SPMV_ALG_DEFAULT, REPEATS),
    KERNEL(SPB_BSR, "spmv-col", CUSPARSE_SPMV_ALG_DEFAULT,
           DEFAULT | REPEATS | SPB_KERNEL_COLUMN_BLOCKS),
    {0},
};
