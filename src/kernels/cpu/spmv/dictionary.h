/* A dictionary numbers distinct items of one size, which it compares by their bits. */
#ifndef KERNELS_CPU_SPMV_DICTIONARY_H
#define KERNELS_CPU_SPMV_DICTIONARY_H

#include "spbench.h"

#include <stddef.h>

enum { NO_CODE = -1 };

typedef struct {
    size_t item_size;
    int64_t count, capacity;
    char *items;     /* An item's code is its position here. */
    uint32_t *cells; /* This hash table holds codes plus 1. */
} dictionary;

spb_status dictionary_alloc(dictionary *self, size_t item_size, int64_t capacity, spb_error *error);

/* Returns the item's code. A new item is added while there is room, and else gets NO_CODE. */
int64_t dictionary_code(dictionary *self, const void *item);

void dictionary_free(dictionary *self);

#endif
