/* The CSR loop once for each column of x, on one thread. */
#include "matrix/formats/dense.h"

#define TEMPLATE "kernels/ref/spmm_loop.h"
#include "kernels/common/each_type.h"

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    static void (*const multiply[TYPE_COUNT][2])(const spb_problem *) = TYPED_TABLE(multiply);
    (void)state, (void)error;
    multiply[problem->a->type][problem->a->index](problem);
    return SPB_OK;
}

const spb_kernel ref_spmm_kernels[] = {
    {.backend = "ref",
     .alg = "loop",
     .format = SPB_CSR,
     .place = SPB_HOST,
     .types = SPB_ALL_TYPES,
     .indices = SPB_ALL_INDICES,
     .flags = SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_ANY_COLUMNS,
     .run = run,
     .op = SPB_SPMM},
    {0},
};
