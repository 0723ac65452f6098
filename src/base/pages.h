#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include <stddef.h>

/*
 * Faults in uninitialised memory, a stretch for each thread. Threads that first meet a huge page
 * together would each clear a copy of it.
 */
static inline void pages_touch(void *memory, size_t bytes) {
    enum { PAGE = 4096, WORTH_THREADS = 4 << 20 };
#pragma omp parallel for schedule(static) if (bytes >= WORTH_THREADS)
    for (size_t at = 0; at < bytes; at += PAGE)
        ((char *)memory)[at] = 0;
}

#endif
