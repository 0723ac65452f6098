/* BSR on all threads. */
#include "base/arithmetic.h"
#include "kernels/cpu/share.h"

#define TEMPLATE "kernels/cpu/bsr_loop.h"
#include "kernels/each_type.h"

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    static const row_range_function multiply[TYPE_COUNT][2] = TYPED_TABLE(multiply);
    const spb_matrix *a = problem->a;
    (void)state, (void)error;
    share_rows(problem, ceil_div(a->rows, a->block), multiply[a->type][a->index]);
    return SPB_OK;
}

const spb_kernel cpu_bsr_kernels[] = {
    {"cpu", "rows", SPB_BSR, SPB_HOST, SPB_ALL_TYPES, SPB_ALL_INDICES,
     SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_THREADED, .run = run},
    {0},
};
