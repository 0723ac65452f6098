/* From a plan's options to a row of the benchmark's table. */
#ifndef API_METHOD_H
#define API_METHOD_H

#include "bench/settings.h"
#include "kernels/registry/list.h"

typedef struct {
    kernel_list kernels; /* with the plug-ins' */
    spb_place place;
    char backend[LONGEST_NAME], alg[LONGEST_NAME];
    spb_format format;
    int64_t block; /* of BSR or SELL */
    int threads;   /* 0 leaves them to the size of the product */
    bool deterministic, transposes_natively;
} method;

/* Loads the plug-ins and the cuSPARSE that it needs, and for `fastest` runs the benchmark. */
spb_status method_choose(settings *wanted, const spb_matrix *a, method *chosen, spb_error *error);

/* In fastest.c. Narrows settings that name their back ends to the fastest verified case. */
spb_status narrow_to_fastest(settings *wanted, const spb_matrix *a, spb_place place,
                             spb_error *error);

#endif
