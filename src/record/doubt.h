/* These say when a verified time is not to be relied on. Both are false for a missing figure. */
#ifndef RECORD_DOUBT_H
#define RECORD_DOUBT_H

#include <stdbool.h>

static inline bool is_noisy(double noise) {
    return noise > 0.05;
}

static inline bool is_cpu_busy(double cpu_wait) {
    return cpu_wait > 0.1;
}

#endif
