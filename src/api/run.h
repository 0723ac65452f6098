#ifndef API_RUN_H
#define API_RUN_H

#include "bench/benchmark.h"

/* Held while cuSPARSE or a plug-in is loaded, and during a benchmark. */
spb_status lock_platform(spb_error *error);
void unlock_platform(void);

/* benchmark_matrix on a platform of its own, with `given` on the host or the GPU. */
spb_status run_benchmark(const char *matrix, const spb_matrix *given, benchmark setup,
                         spb_error *error);

#endif
