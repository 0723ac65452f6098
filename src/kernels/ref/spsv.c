/* Forward or backward substitution as anyone would first write it, on one thread. */
#include "spbench.h"

#define TEMPLATE "kernels/ref/spsv_loop.h"
#include "kernels/common/each_type.h"

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    static void (*const solve[TYPE_COUNT][2])(const spb_problem *) = TYPED_TABLE(solve);
    (void)state, (void)error;
    solve[problem->a->type][problem->a->index](problem);
    return SPB_OK;
}

const spb_kernel ref_spsv_kernels[] = {
    {.backend = "ref",
     .alg = "loop",
     .format = SPB_CSR,
     .place = SPB_HOST,
     .types = SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32) | SPB_BIT(SPB_C64) | SPB_BIT(SPB_C128),
     .indices = SPB_ALL_INDICES,
     .flags = SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC,
     .run = run,
     .op = SPB_SPSV},
    {0},
};
