/* cuSPARSE's older BSR routine: the only one before 12.6.3, and still the faster at some sizes. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "device/cusparse/api.h"
#include "device/runtime/small_kernels.h"
#include "kernels/common/in_place.h"
#include "kernels/cusparse/scalars.h"

#include <stdlib.h>

typedef struct {
    lent_handle *lent;
    cusparseMatDescr_t general;
} bsrmv_state;

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel;
    if (problem->a->block == 1)
        return FAIL(error, SPB_UNSUPPORTED, "bsrmv needs a block size above 1");
    if (problem->a->stored > INT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "bsrmv takes fewer than 2^31 values");
    if (problem->a->nnz == 0)
        return SPB_OK;
    bsrmv_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    RETURN_IF_FAILED(handle_borrow(problem->stream, &state->lent, error));
    return CUSPARSE_CALL(error, CreateMatDescr, &state->general);
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    const bsrmv_state *state = opaque;
    if (!state)
        return gpu_scale_y(problem, error);
    const spb_matrix *a = problem->a;
    typed_scalars scalars = scalars_of(problem);
    const void *alpha = scalars.alpha, *beta = scalars.beta;
    int block_rows = (int)ceil_div(a->rows, a->block);
    int block_cols = (int)ceil_div(a->cols, a->block);
    int blocks = (int)(a->stored / a->block / a->block);
    RETURN_IF_FAILED(handle_follow(state->lent, problem->stream, error));
    return CUSPARSE_TYPED_CALL(
        error, a->type, bsrmv, state->lent->handle, cusparse_direction(a->column_blocks),
        CUSPARSE_OPERATION_NON_TRANSPOSE, block_rows, block_cols, blocks, alpha, state->general,
        a->values, a->offsets, a->col_index, (int)a->block, problem->x, beta, problem->y);
}

static void release(void *opaque) {
    bsrmv_state *state = opaque;
    if (state->general)
        cusparse.DestroyMatDescr(state->general);
    handle_return(state->lent);
    free(state);
}

#define TYPES (SPB_ALL_TYPES & ~SPB_BIT(SPB_F16) & ~SPB_BIT(SPB_BF16))

#define KERNEL(name, more_flags)                                                                   \
    {                                                                                              \
        .backend = "cusparse", .alg = (name), .format = SPB_BSR, .place = SPB_DEVICE,              \
        .types = TYPES, .indices = SPB_BIT(SPB_I32),                                               \
        .flags = SPB_KERNEL_DETERMINISTIC | (more_flags), .prepare = prepare, .run = run,          \
        .release = release, .op = SPB_SPMV, .update = update_nothing                               \
    }

const spb_kernel cusparse_bsrmv_kernels[] = {
    KERNEL("bsrmv-col", SPB_KERNEL_DEFAULT | SPB_KERNEL_COLUMN_BLOCKS),
    KERNEL("bsrmv-row", 0),
    {0},
};
