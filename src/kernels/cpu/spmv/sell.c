/*
 * The simple SELL loop follows one row, and so strides through its slice. This one keeps the sums
 * of a strip of rows and takes a column of the strip at a time, which reads the arrays in order,
 * a vector at a time.
 * Prior art: Kreutzer et al., SELL-C-sigma, arXiv:1307.6209.
 */
#include "kernels/common/in_place.h"
#include "kernels/common/sell_bytes.h"
#include "kernels/cpu/common/portable.h"

enum { STRIP_ROWS = 64 };

#define LOOP "kernels/cpu/spmv/sell_loop.h"
#include "kernels/cpu/common/each_isa.h"

/* The state is the kernel's loop. */
static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    static part_task *multiply[ISA_COUNT][TYPE_COUNT][2] = ISA_TABLE(multiply);
    RETURN_IF_FAILED(isa_require(kernel, error));
    plan->state = &multiply[kernel->parameter][problem->a->type][problem->a->index];
    return sell_bytes_read(problem->a, &plan->bytes, error);
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)error;
    threads_run(problem->threads, *(part_task **)state, problem);
    return SPB_OK;
}

const spb_kernel *cpu_sell_kernels(void) {
    static spb_kernel family[ISA_COUNT + 1];
    isa_list_kernels(
        (spb_kernel){.format = SPB_SELL, .prepare = prepare, .run = run, .update = update_nothing},
        family);
    return family;
}
