/* The loops of all types share these ways to read memory. */
#ifndef KERNELS_CPU_COMMON_LOADS_H
#define KERNELS_CPU_COMMON_LOADS_H

#include <stdint.h>
#include <string.h>

/* Instrumenting every inlined copy would take the sanitizers minutes, for the same accesses. */
#ifdef __SANITIZE_ADDRESS__
#define ALWAYS_INLINE static inline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif
#define NEVER_INLINE static __attribute__((noinline)) /* Such a loop has all the registers. */
#define UNROLLED _Pragma("GCC unroll 16")
/* The compiler forgets how the variable was computed, and keeps it in a register as it is. */
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

enum { LINE_BYTES = 64 };

/* Keeps an array streaming while the core waits for x or recovers from a mispredicted branch. */
ALWAYS_INLINE void prefetch_ahead(const void *stream) {
    enum { DISTANCE = 8192, INTO_L2 = 2 };
    __builtin_prefetch((const char *)stream + DISTANCE, 0, INTO_L2);
}

ALWAYS_INLINE void prefetch_all_ahead(const void *stream, size_t bytes) {
#pragma GCC unroll 8
    for (size_t at = 0; at < bytes; at += LINE_BYTES)
        prefetch_ahead((const char *)stream + at);
}

/* The hardware fetches the rest of a long range, and the last line of an unaligned one. */
ALWAYS_INLINE void prefetch_range(const void *start, size_t bytes) {
    enum { MOST_BYTES = 4096, INTO_L2 = 2 };
    size_t at = 0, end = bytes < MOST_BYTES ? bytes : MOST_BYTES;
    do
        __builtin_prefetch((const char *)start + at, 0, INTO_L2);
    while ((at += LINE_BYTES) < end);
}

/* Prefetches the lines of x that a list names for one batch. Returns the rest of the list. */
ALWAYS_INLINE const uint32_t *prefetch_batch(const uint32_t *prefetch_list, const void *x) {
    uint32_t count = *prefetch_list++;
    prefetch_ahead(prefetch_list);
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch((const char *)x + (size_t)prefetch_list[i] * LINE_BYTES);
    return prefetch_list + count;
}

/* Returns item `at` of unaligned unsigned integers of `size` bytes. */
ALWAYS_INLINE size_t unsigned_at(const void *array, size_t size, int64_t at) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } item;
    memcpy(&item, (const char *)array + at * size, size);
    return size == 1 ? item.u8 : size == 2 ? item.u16 : size == 4 ? item.u32 : item.u64;
}

/* Returns item `at` from the little-endian pair that holds it. */
ALWAYS_INLINE size_t half_of_pair(size_t pair, size_t size, int64_t at) {
    return at % 2 ? pair >> 8 * size : pair & (((size_t)1 << 8 * size) - 1);
}

/* Reads items of up to 4 bytes two at a time, because loads limit a gather. */
ALWAYS_INLINE size_t paired_unsigned_at(const void *array, size_t size, int64_t at) {
    return half_of_pair(unsigned_at(array, 2 * size, at / 2), size, at);
}

#endif
