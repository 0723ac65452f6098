/*
 * The simple SELL loop follows one row, and so strides through its slice. This one keeps the sums
 * of a strip of rows and takes a column of the strip at a time, which reads the arrays in order.
 * Prior art: Kreutzer et al., SELL-C-sigma, arXiv:1307.6209.
 */
#include "kernels/common/in_place.h"
#include "kernels/common/sell_bytes.h"
#include "kernels/cpu/common/portable.h"

enum { STRIP_ROWS = 64 };

#define TEMPLATE "kernels/cpu/spmv/sell_loop.h"
#include "kernels/common/each_type.h"

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel;
    return sell_bytes_read(problem->a, &plan->bytes, error);
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    static part_task *const multiply[TYPE_COUNT][2] = TYPED_TABLE(multiply);
    (void)state, (void)error;
    threads_run(problem->threads, multiply[problem->a->type][problem->a->index], problem);
    return SPB_OK;
}

const spb_kernel cpu_sell_kernels[] = {
    {PORTABLE_KERNEL(SPB_SPMV, SPB_SELL, 0), .prepare = prepare, .run = run,
     .update = update_nothing},
    {0},
};
