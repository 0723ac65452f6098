/* Values are compared by their bits, so that -0 differs from 0 and a NaN equals itself. */
#ifndef BASE_VALUE_BITS_H
#define BASE_VALUE_BITS_H

#include <stdint.h>

/* The value's bytes come first, then zeros. */
typedef struct {
    uint64_t low, high;
} value_bits;

/* The hash is a macro because both C and GPU code need it. Its high bits are the best mixed. */
#define VALUE_HASH(bits)                                                                           \
    ((((bits).low ^ (bits).low >> 31) + ((bits).high ^ (bits).high >> 29) * 0xbf58476d1ce4e5b9U) * \
     0x9e3779b97f4a7c15U)

#endif
