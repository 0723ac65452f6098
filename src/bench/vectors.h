#ifndef BENCH_VECTORS_H
#define BENCH_VECTORS_H

#include "base/observer.h"
#include "spbench.h"

/* A host vector, for free(), from "random", "ones", "zeros" or a Matrix Market file. */
spb_status vector_make(const char *source, spb_type type, int64_t length, uint64_t random_key,
                       const observer *watcher, void **vector, spb_error *error);

#endif
