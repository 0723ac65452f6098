/* A plain CSR kernel. $PLUGIN_FAULT spoils its description or its result. */
#include "spbench.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

static bool has_fault(const char *name) {
    const char *fault = getenv("PLUGIN_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel, (void)problem, (void)error;
    plan->candidates = has_fault("third-candidate") ? 3 : 1;
    return SPB_OK;
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)state, (void)error;
    const int32_t *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const double *values = problem->a->values, *x = problem->x;
    const float *floats = problem->narrow_a ? problem->narrow_a->values : NULL;
    double *y = problem->y;
    bool skips_a_row = has_fault("skips-a-row") || problem->candidate == 2 ||
                       (floats && has_fault("misreads-f32"));
    for (int64_t row = skips_a_row; row < problem->a->rows; row++) {
        double sum = 0;
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
            sum += (floats ? floats[at] : values[at]) * x[columns[at]];
        y[row] = problem->alpha.re * sum + (problem->beta.re ? problem->beta.re * y[row] : 0);
    }
    if (has_fault("spoils-a"))
        ((double *)problem->a->values)[0]++;
    return has_fault("fails-silently") ? SPB_FAILED : SPB_OK;
}

static spb_kernel kernels[3] = {{.backend = "sample",
                                 .alg = "first",
                                 .types = SPB_BIT(SPB_F64),
                                 .indices = SPB_BIT(SPB_I32),
                                 .flags = SPB_KERNEL_DEFAULT,
                                 .prepare = prepare,
                                 .run = run}};

__attribute__((constructor)) static void describe(void) {
    spb_kernel *first = &kernels[0], *second = &kernels[1];
    first->place = has_fault("on-gpu") ? SPB_DEVICE : SPB_HOST;
    if (has_fault("rounds-upward"))
        fesetround(FE_UPWARD);
    if (has_fault("stores-f32") || has_fault("misreads-f32"))
        first->flags |= SPB_KERNEL_STORAGE(SPB_F32);
    *second = *first;
    second->flags = 0;
    second->alg = has_fault("twins") ? "first" : has_fault("all") ? "all" : "second";
    second->backend = has_fault("builtin")    ? "cuda"
                      : has_fault("comma")    ? "a,b"
                      : has_fault("nameless") ? NULL
                                              : first->backend;
    second->place = has_fault("two-places") ? SPB_DEVICE : first->place;
    second->format = has_fault("format") ? 99 : SPB_CSR;
    second->types = has_fault("typeless") ? 0 : first->types;
    second->run = has_fault("runless") ? NULL : run;
}

SPB_PLUGIN(kernels);
