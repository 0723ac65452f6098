#ifndef KERNELS_COMMON_IN_PLACE_H
#define KERNELS_COMMON_IN_PLACE_H

#include "spbench.h"

/* This is the `update` of a kernel that takes the values from its problem in every run. */
static inline spb_status update_nothing(const spb_problem *problem, void *state, spb_error *error) {
    (void)problem, (void)state, (void)error;
    return SPB_OK;
}

#endif
