/* CSR on all threads. */
#include "kernels/cpu/share.h"

#define TEMPLATE "kernels/cpu/csr_loop.h"
#include "kernels/each_type.h"

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    static const row_range_function multiply[TYPE_COUNT][2] = TYPED_TABLE(multiply);
    (void)state, (void)error;
    share_rows(problem, problem->a->rows, multiply[problem->a->type][problem->a->index]);
    return SPB_OK;
}

const spb_kernel cpu_csr_kernels[] = {
    {"cpu", "rows", SPB_CSR, SPB_HOST, SPB_ALL_TYPES, SPB_ALL_INDICES,
     SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_THREADED, .run = run},
    {0},
};
