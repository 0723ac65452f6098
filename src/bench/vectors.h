#ifndef BENCH_VECTORS_H
#define BENCH_VECTORS_H

#include "base/observer.h"
#include "matrix/dense.h"

/*
 * x or y on the host, for free(), from "random", "ones", "zeros" or a Matrix Market file. The
 * values do not depend on the layout.
 */
spb_status vector_make(const char *source, dense_shape shape, uint64_t random_key,
                       const observer *watcher, void **vector, spb_error *error);

#endif
