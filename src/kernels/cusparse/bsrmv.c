/* cuSPARSE's older BSR routine: the only one before 12.6.3, and still the faster at some sizes. */
#include "base/arithmetic.h"
#include "kernels/cusparse/generic.h"

static spb_status multiply(const spb_matrix *a, const generic_call *call, spb_error *error) {
    const void *alpha = call->alpha, *beta = call->beta;
    int block_rows = (int)ceil_div(a->rows, a->block);
    int block_cols = (int)ceil_div(a->cols, a->block);
    int blocks = (int)(a->stored / a->block / a->block);
    return CUSPARSE_TYPED_CALL(error, a->type, bsrmv, call->library->handle,
                               cusparse_direction(a->column_blocks),
                               CUSPARSE_OPERATION_NON_TRANSPOSE, block_rows, block_cols, blocks,
                               alpha, call->library->general, a->values, a->offsets, a->col_index,
                               (int)a->block, call->x, beta, call->y);
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel;
    if (problem->a->block == 1)
        return FAIL(error, SPB_UNSUPPORTED, "bsrmv needs a block size above 1");
    if (problem->a->stored > INT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "bsrmv takes fewer than 2^31 values");
    RETURN_IF_FAILED(parts_add(problem, multiply, plan, error));
    product_part *part = plan->state;
    return handle_borrow(problem->stream, &part->call.library, error);
}

#define KERNEL(name, flags)                                                                        \
    {                                                                                              \
        KERNEL_OF_PARTS(SPB_SPMV, SPB_BSR, name, 0, flags),                                        \
            .types = NO_HALVES, .indices = SPB_BIT(SPB_I32), .update = parts_update                \
    }

const spb_kernel cusparse_bsrmv_kernels[] = {
    KERNEL("bsrmv-col", DEFAULT | DETERMINISTIC | SPB_KERNEL_COLUMN_BLOCKS),
    KERNEL("bsrmv-row", DETERMINISTIC),
    {0},
};
