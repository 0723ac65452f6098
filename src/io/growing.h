/* A growing array holds items whose number is not known in advance. */
#ifndef IO_GROWING_H
#define IO_GROWING_H

#include "spbench.h"

#include <stddef.h>

/* A zeroed array is empty. The owner frees its `items`. */
#define GROWING(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        int64_t count, capacity;                                                                   \
    }

/* Makes room for `more` items after the present ones, and evaluates to a status. */
#define MAKE_ROOM(array, more, error)                                                              \
    ((array)->count + (more) <= (array)->capacity                                                  \
         ? SPB_OK                                                                                  \
         : growing_enlarge(&(array)->items, &(array)->capacity, (array)->count + (more),           \
                           sizeof *(array)->items, error))

spb_status growing_enlarge(void *items_address, int64_t *capacity, int64_t needed, size_t item_size,
                           spb_error *error);

#endif
