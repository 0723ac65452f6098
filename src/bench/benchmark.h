/* All cases of one matrix. */
#ifndef BENCH_BENCHMARK_H
#define BENCH_BENCHMARK_H

#include "base/observer.h"
#include "bench/description.h"

typedef struct {
    const settings *options;
    platform *machine;
    const observer *watcher;
    /* Gets each record as soon as it is complete. A failure stops the benchmark. */
    spb_status (*deliver)(void *receiver, const record *result, spb_error *error);
    /* Optional. If the receiver has this case already, it sets the status, and nothing runs. */
    bool (*recall)(void *receiver, record *result);
    void *receiver;
    const spb_matrix *users_b; /* If there is one, it is on the host, and --b is merely its name. */
    bool requires_a_case;      /* It is a failure if no case ran that the options named. */
} benchmark;

static inline bool case_has_run(const record *result) {
    return result->status != CASE_UNSUPPORTED && result->status != CASE_NO_MEMORY;
}

/*
 * `users_csr` is NULL, or CSR on the host that `matrix` is merely the name of. What goes wrong in a
 * case is in its record. The status is about the matrix and the output.
 */
spb_status benchmark_matrix(const benchmark *setup, const char *matrix, const spb_matrix *users_csr,
                            spb_error *error);

#endif
