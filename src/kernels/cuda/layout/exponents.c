#include "kernels/cuda/layout/exponents.h"

#include "kernels/cuda/layout/tuning.h"

enum { PATTERN_BITS = 64 - FRACTION_BITS, PATTERNS = 1 << PATTERN_BITS, PATTERN_OF_ONE = 0x3ff };

static int most_frequent(const int *counts, const uint16_t *patterns, int length) {
    int best = PATTERN_OF_ONE;
    for (int i = 0; i < length; i++)
        if (counts[patterns[i]] > counts[best])
            best = patterns[i];
    return best;
}

exponent_codes choose_exponent_codes(const value_bits *samples, int count) {
    int counts[PATTERNS] = {0}, length = 0, misses = count;
    uint16_t sampled_patterns[PATTERNS];
    for (int i = 0; i < count; i++)
        if (counts[samples[i].low >> FRACTION_BITS]++ == 0)
            sampled_patterns[length++] = (uint16_t)(samples[i].low >> FRACTION_BITS);

    exponent_codes codes = {0};
    double least_cost = PATTERN_BITS;
    for (int bits = FEWEST_EXPONENT_BITS, code = 0; bits <= MOST_EXPONENT_BITS; bits++) {
        for (; code < 1 << bits; code++) {
            int pattern = code ? most_frequent(counts, sampled_patterns, length) : PATTERN_OF_ONE;
            codes.patterns[code] = (uint16_t)pattern;
            misses -= counts[pattern];
            counts[pattern] = 0;
        }
        double exceptions = (double)misses / count;
        if (bits + exceptions * TRIMMED_EXCEPTION_BITS < least_cost) {
            least_cost = bits + exceptions * TRIMMED_EXCEPTION_BITS;
            codes.bits = bits;
            codes.exceptions = exceptions;
        }
    }
    return codes;
}
