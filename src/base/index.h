/* An array's indices have 32 or 64 bits. The branch on the width is always predicted. */
#ifndef BASE_INDEX_H
#define BASE_INDEX_H

#include "spbench.h"

#include <stddef.h>

/* Sizes and counts go as far as a double holds whole numbers. */
#define SIZE_LIMIT (INT64_C(1) << 53)

static inline size_t index_size(spb_index index) {
    return index == SPB_I32 ? sizeof(int32_t) : sizeof(int64_t);
}

static inline int index_bits(spb_index index) {
    return index == SPB_I32 ? 32 : 64;
}

/* Returns the narrower width that holds `largest`. */
static inline spb_index index_for(int64_t largest) {
    return largest <= INT32_MAX ? SPB_I32 : SPB_I64;
}

static inline int64_t index_get(spb_index index, const void *array, int64_t at) {
    return index == SPB_I32 ? ((const int32_t *)array)[at] : ((const int64_t *)array)[at];
}

static inline void index_set(spb_index index, void *array, int64_t at, int64_t value) {
    if (index == SPB_I32)
        ((int32_t *)array)[at] = (int32_t)value;
    else
        ((int64_t *)array)[at] = value;
}

/* Returns the first position in first..end-1 of a sorted array with `value` or more, or `end`. */
static inline int64_t index_search(spb_index index, const void *array, int64_t first, int64_t end,
                                   int64_t value) {
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        if (index_get(index, array, middle) < value)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

#endif
