#ifndef KERNELS_CUSPARSE_SCALARS_H
#define KERNELS_CUSPARSE_SCALARS_H

#include "base/value.h"

/* alpha and beta in the type that cuSPARSE computes in. */
typedef struct {
    _Alignas(16) double alpha[2], beta[2];
} typed_scalars;

static inline typed_scalars scalars_of(const spb_problem *problem) {
    typed_scalars scalars = {{0}, {0}};
    value_set(type_of_result(problem->a->type), scalars.alpha, 0, problem->alpha);
    value_set(type_of_result(problem->a->type), scalars.beta, 0, problem->beta);
    return scalars;
}

#endif
