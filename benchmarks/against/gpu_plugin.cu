// The example's kernel, of whose calls EXTRA_PERCENT launch it twice. On small matrices a kernel
// takes as long as its launch, so more work within it would not make it slower.
#include <spbench.h>

#define spbench_plugin example_plugin
#include "../../examples/warp_plugin.cu"
#undef spbench_plugin

#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

static spb_status run_with_extra(const spb_problem *problem, void *state, spb_error *error) {
    static int owed_percent;
    spb_status status = run(problem, state, error);
    owed_percent += EXTRA_PERCENT;
    if (status != SPB_OK || owed_percent < 100)
        return status;
    owed_percent -= 100;
    return run(problem, state, error);
}

static constexpr spb_kernel with_extra(spb_kernel kernel) {
    kernel.run = run_with_extra;
    return kernel;
}

static const spb_kernel slowed_kernels[] = {with_extra(describe())};

SPB_PLUGIN(slowed_kernels);
