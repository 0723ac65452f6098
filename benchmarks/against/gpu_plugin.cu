// The example's kernel, of whose calls EXTRA_PERCENT launch it twice. On small matrices a kernel
// takes as long as its launch, so more work within it would not make it slower.
#include <spbench.h>

#undef SPB_PLUGIN
#define SPB_PLUGIN(array)
#include "../../examples/warp_plugin.cu"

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

static const spb_kernel slowed_kernel = with_extra(describe());

extern "C" const spb_plugin spbench_plugin = {SPB_PLUGIN_INTERFACE, 1,
                                              &slowed_kernel,       sizeof(spb_kernel),
                                              sizeof(spb_problem),  sizeof(spb_plan),
                                              sizeof(spb_matrix)};
