/* Counter-based random numbers: draw n of a sequence is the same whichever thread asks for it. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

/* Draw `counter` of the SplitMix64 sequence that starts at `key`. Also derives keys from keys. */
static inline uint64_t random_bits(uint64_t key, uint64_t counter) {
    uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Uniform in (0, 1). */
static inline double random_unit(uint64_t key, uint64_t counter) {
    return ((double)(random_bits(key, counter) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform in (-1, 1), and never 0. */
static inline double random_value(uint64_t key, uint64_t counter) {
    return 2 * random_unit(key, counter) - 1;
}

/* Uniform in 0..limit-1. */
static inline int64_t random_below(uint64_t key, uint64_t counter, int64_t limit) {
    return (int64_t)(random_bits(key, counter) % (uint64_t)limit);
}

/* One seed gives each of these a sequence of its own: random_bits(seed, use) is its key. */
enum { RANDOM_PATTERN, RANDOM_VALUES, RANDOM_SHUFFLE, RANDOM_TILES, RANDOM_X, RANDOM_Y };

#endif
