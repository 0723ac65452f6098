#ifndef API_RUN_H
#define API_RUN_H

#include "bench/benchmark.h"

/* benchmark_matrix on a platform of its own, with `given` on the host or the GPU. */
spb_status run_benchmark(const char *matrix, const spb_matrix *given, benchmark setup,
                         spb_error *error);

#endif
