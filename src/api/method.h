/* From a plan's options to a row of the benchmark's table, which may take a run of it. */
#ifndef API_METHOD_H
#define API_METHOD_H

#include "bench/benchmark.h"

typedef struct {
    kernel_list kernels; /* The list has the plug-ins' kernels too. */
    spb_place place;
    char backend[LONGEST_NAME], alg[LONGEST_NAME];
    spb_format format;
    spb_type storage;
    int64_t block; /* It is 0 unless the format is BSR or SELL. */
    int threads;   /* With 0, the size of each product decides. */
    bool deterministic, transposes_natively;
} plan_method;

/* Loads the plug-ins and the cuSPARSE that it needs, and for `fastest` runs the benchmark. */
spb_status method_choose(settings *options, const spb_matrix *a, plan_method *method,
                         spb_error *error);

/* Narrows settings that name their back ends to the fastest verified case. */
spb_status narrow_to_fastest(settings *options, const spb_matrix *a, spb_place place,
                             spb_error *error);

/* Runs benchmark_matrix on a platform of its own. `csr` may be on the host or the GPU, or NULL. */
spb_status run_benchmark(const char *matrix, const spb_matrix *csr, const kernel_list *kernels,
                         benchmark setup, spb_error *error);

#endif
