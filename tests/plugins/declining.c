/* A second back end, which takes no matrix. */
#include "spbench.h"

#include <stdio.h>

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)problem, (void)state;
    snprintf(error->message, sizeof error->message, "not my kind of matrix");
    return SPB_UNSUPPORTED;
}

static const spb_kernel kernels[] = {{.backend = "declining",
                                      .alg = "none",
                                      .types = SPB_ALL_TYPES,
                                      .indices = SPB_ALL_INDICES,
                                      .run = run}};

SPB_PLUGIN(kernels);
