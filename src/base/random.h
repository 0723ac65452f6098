/* The generator is counter-based, so draw n is the same whichever thread asks for it. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

/* Returns draw `counter` of the SplitMix64 sequence that starts at `key`. A draw can be a key. */
static inline uint64_t random_bits(uint64_t key, uint64_t counter) {
    uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Returns a uniform draw from (0, 1). */
static inline double random_unit(uint64_t key, uint64_t counter) {
    return ((double)(random_bits(key, counter) >> 12) + 0.5) * 0x1p-52;
}

/* Returns a uniform draw from (-1, 1) that is never 0. */
static inline double random_value(uint64_t key, uint64_t counter) {
    return 2 * random_unit(key, counter) - 1;
}

static inline int64_t random_below(uint64_t key, uint64_t counter, int64_t limit) {
    return (int64_t)(random_bits(key, counter) % (uint64_t)limit);
}

/* One seed gives each of these a sequence of its own: random_bits(seed, use) is its key. */
enum { RANDOM_PATTERN, RANDOM_VALUES, RANDOM_SHUFFLE, RANDOM_TILES, RANDOM_X, RANDOM_Y };

#endif
