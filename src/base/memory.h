/* Linux grants more memory than it has and kills the process later, so these calls ask first. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "spbench.h"

#include <stddef.h>

/* Fails with "WHAT needs ..., but ... is available" if `bytes` more would not fit. */
spb_status memory_require(double bytes, const char *what, spb_error *error);

/* Returns `count` uninitialised items for free(), aligned to a cache line, or else NULL. */
void *memory_alloc(int64_t count, size_t size, spb_error *error);

void *memory_zeroed(int64_t count, size_t size, spb_error *error);

/* These macros allocate for `pointer`, and evaluate to a status. */
#define ALLOC(pointer, count, error)                                                               \
    (((pointer) = memory_alloc(count, sizeof *(pointer), error)) ? SPB_OK : SPB_NO_MEMORY)
#define ALLOC_ZEROED(pointer, count, error)                                                        \
    (((pointer) = memory_zeroed(count, sizeof *(pointer), error)) ? SPB_OK : SPB_NO_MEMORY)

/* These copy and fill on all threads, which also spreads fresh pages over the memory nodes. */
void memory_copy(void *to, const void *from, size_t bytes);
void memory_fill(void *to, int byte, size_t bytes);

/* Faults in fresh pages. Threads that first met a huge page together would each clear a copy. */
void memory_touch(void *memory, size_t bytes);

#endif
