/*
 * Chooses short codes for the signs and exponents of doubles. Computed values use all 52 bits of
 * their fraction, but few of the 4,096 patterns of the 12 bits above it.
 */
#ifndef KERNELS_CUDA_LAYOUT_EXPONENTS_H
#define KERNELS_CUDA_LAYOUT_EXPONENTS_H

#include "base/value_bits.h"

enum { FRACTION_BITS = 52, FEWEST_EXPONENT_BITS = 4, MOST_EXPONENT_BITS = 6 };

typedef struct {
    int bits;          /* A code has this many bits, or 0 if codes would save nothing. */
    double exceptions; /* This share of the entries has no code. */
    /* Each code stands for a sign and an exponent. Code 0 has those of 1, for the exceptions. */
    uint16_t patterns[1 << MOST_EXPONENT_BITS];
} exponent_codes;

exponent_codes choose_exponent_codes(const value_bits *samples, int count);

#endif
