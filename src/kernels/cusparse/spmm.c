/* cusparseSpMM, with every algorithm. */
#include "base/memory.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"
#include "kernels/cusparse/generic.h"
#include "kernels/cusparse/spmm_preprocess.h"
#include "matrix/formats/dense.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BY_LAYOUT = -1,
    FIRST_WITH_BSR = 12501,
    FIRST_WHERE_ALG3_REPEATS = 12700,
    FIRST_WITH_ANY_ALIGNMENT = 12700
};

/*
 * cuSPARSE spreads the columns over a grid dimension, which ends at 65,535, and gives wrong values
 * in silence beyond that. So x and y go to it in panels, of a width that keeps them aligned.
 */
enum { PANEL_COLUMNS = 65280 };

/* The descriptors and the workspace for panels of one width. */
typedef struct {
    generic_call call;
    cusparseDnMatDescr_t x, y;
    cusparseSpMMAlg_t algorithm;
    void *workspace;
} panel_call;

typedef struct {
    panel_call full, last; /* the last panel has the columns that are left over, if any are */
} spmm_state;

#define SPMM_ARGUMENTS(panel)                                                                      \
    (panel)->call.handle, (panel)->call.operation, CUSPARSE_OPERATION_NON_TRANSPOSE,               \
        (panel)->call.scalars.alpha, (panel)->call.a, (panel)->x, (panel)->call.scalars.beta,      \
        (panel)->y, (panel)->call.compute_type, (panel)->algorithm

static spb_status describe_dense(dense_shape shape, int64_t columns, const void *values,
                                 cusparseDnMatDescr_t *described, spb_error *error) {
    return CUSPARSE_CALL(error, CreateDnMat, described, shape.stored_rows, columns,
                         dense_leading(shape), (void *)values, cusparse_type(shape.type),
                         shape.layout == SPB_ROW_MAJOR ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

/* The algorithm that NVIDIA's manual recommends for the layout of x and y. */
static cusparseSpMMAlg_t choose_by_layout(const spb_problem *problem, spb_plan *plan) {
    bool is_coo = problem->a->format == SPB_COO, by_rows = problem->layout == SPB_ROW_MAJOR;
    snprintf(plan->variant, sizeof plan->variant, "alg%d", !by_rows ? 1 : is_coo ? 4 : 2);
    if (is_coo)
        return by_rows ? CUSPARSE_SPMM_COO_ALG4 : CUSPARSE_SPMM_COO_ALG1;
    return by_rows ? CUSPARSE_SPMM_CSR_ALG2 : CUSPARSE_SPMM_CSR_ALG1;
}

static spb_status check_limits(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                               spb_error *error) {
    if (problem->a->format == SPB_BSR && cusparse.version < FIRST_WITH_BSR)
        return FAIL(error, SPB_UNSUPPORTED, "cusparseSpMM takes BSR from cuSPARSE 12.5.1 on");
    if (kernel->parameter == CUSPARSE_SPMM_CSR_ALG3 && cusparse.version < FIRST_WHERE_ALG3_REPEATS)
        return generic_may_vary(problem, plan, "before cuSPARSE 12.7, alg3", error);
    if (problem->trans != SPB_N)
        return generic_may_vary(problem, plan, "a transposed product", error);
    return SPB_OK;
}

static spb_status prepare_panel(const spb_kernel *kernel, const spb_problem *problem,
                                int64_t columns, panel_call *panel, spb_plan *plan,
                                spb_error *error) {
    size_t bytes = 0;
    panel->algorithm = kernel->parameter == BY_LAYOUT ? choose_by_layout(problem, plan)
                                                      : (cusparseSpMMAlg_t)kernel->parameter;
    RETURN_IF_FAILED(generic_begin(problem, &panel->call, error));
    RETURN_IF_FAILED(describe_dense(dense_x(problem), columns, problem->x, &panel->x, error));
    RETURN_IF_FAILED(describe_dense(dense_y(problem), columns, problem->y, &panel->y, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMM_bufferSize, SPMM_ARGUMENTS(panel), &bytes));
    RETURN_IF_FAILED(gpu_alloc(&panel->workspace, bytes, error));
    plan->workspace += (int64_t)bytes;
    if (!spmm_needs_preprocessing(cusparse.version, panel->algorithm, problem->a->type) ||
        generic_scatters(problem))
        return SPB_OK;
    return CUSPARSE_CALL(error, SpMM_preprocess, SPMM_ARGUMENTS(panel), panel->workspace);
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    int64_t columns = dense_y(problem).cols;
    if (problem->a->nnz == 0)
        return SPB_OK; /* cuSPARSE refuses some empty matrices */
    RETURN_IF_FAILED(check_limits(kernel, problem, plan, error));
    if (cusparse.version < FIRST_WITH_ANY_ALIGNMENT)
        plan->alignment = VECTOR_BYTES;
    spmm_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    if (columns >= PANEL_COLUMNS)
        RETURN_IF_FAILED(prepare_panel(kernel, problem, PANEL_COLUMNS, &state->full, plan, error));
    if (columns % PANEL_COLUMNS == 0)
        return SPB_OK;
    return prepare_panel(kernel, problem, columns % PANEL_COLUMNS, &state->last, plan, error);
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    spmm_state *state = opaque;
    if (!state)
        return gpu_scale_y(problem, error);
    dense_shape x = dense_x(problem), y = dense_y(problem);
    for (int64_t column = 0; column < y.cols; column += PANEL_COLUMNS) {
        panel_call *panel = y.cols - column >= PANEL_COLUMNS ? &state->full : &state->last;
        spb_problem part = *problem;
        part.x = (const char *)problem->x + dense_at(&x, 0, column) * type_size(x.type);
        part.y = (char *)problem->y + dense_at(&y, 0, column) * type_size(y.type);
        RETURN_IF_FAILED(generic_follow_matrices(&part, &panel->call, panel->x, panel->y, error));
        RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMM, SPMM_ARGUMENTS(panel), panel->workspace));
    }
    return SPB_OK;
}

static spb_status update(const spb_problem *problem, void *opaque, spb_error *error) {
    const spmm_state *state = opaque;
    if (!state)
        return SPB_OK;
    RETURN_IF_FAILED(generic_update(problem, &state->full.call, error));
    return generic_update(problem, &state->last.call, error);
}

static void release_panel(panel_call *panel) {
    generic_end(&panel->call);
    if (panel->x)
        cusparse.DestroyDnMat(panel->x);
    if (panel->y)
        cusparse.DestroyDnMat(panel->y);
    gpu_free(panel->workspace);
}

static void release(void *opaque) {
    spmm_state *state = opaque;
    release_panel(&state->full);
    release_panel(&state->last);
    free(state);
}

#define KERNEL(its_format, name, algorithm, its_flags)                                             \
    {                                                                                              \
        .backend = "cusparse", .alg = (name), .format = (its_format), .place = SPB_DEVICE,         \
        .types = SPB_ALL_TYPES, .indices = SPB_ALL_INDICES, .flags = (its_flags),                  \
        .parameter = (algorithm), .prepare = prepare, .run = run, .release = release,              \
        .op = SPB_SPMM, .update = update                                                           \
    }

const spb_kernel cusparse_spmm_kernels[] = {
    KERNEL(SPB_CSR, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSR, "alg1", CUSPARSE_SPMM_CSR_ALG1, TRANSPOSES),
    KERNEL(SPB_CSR, "alg2", CUSPARSE_SPMM_CSR_ALG2, TRANSPOSES),
    KERNEL(SPB_CSR, "alg3", CUSPARSE_SPMM_CSR_ALG3, REPEATS),
    KERNEL(SPB_CSC, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSC, "alg1", CUSPARSE_SPMM_CSR_ALG1, TRANSPOSES),
    KERNEL(SPB_CSC, "alg2", CUSPARSE_SPMM_CSR_ALG2, TRANSPOSES),
    KERNEL(SPB_COO, "auto", BY_LAYOUT, TRANSPOSES | DEFAULT),
    KERNEL(SPB_COO, "alg1", CUSPARSE_SPMM_COO_ALG1, TRANSPOSES),
    KERNEL(SPB_COO, "alg2", CUSPARSE_SPMM_COO_ALG2, TRANSPOSES | REPEATS),
    KERNEL(SPB_COO, "alg3", CUSPARSE_SPMM_COO_ALG3, TRANSPOSES),
    KERNEL(SPB_COO, "alg4", CUSPARSE_SPMM_COO_ALG4, TRANSPOSES),
    KERNEL(SPB_BSR, "alg1", CUSPARSE_SPMM_ALG_DEFAULT, DEFAULT | REPEATS),
    {0},
};
