/*
 * Reads the usual spellings of numbers eight digits at a time, which takes up to a fifth less time
 * for a file than std::from_chars alone. The text needs 8 bytes of padding.
 */
#ifndef IO_TEXT_DIGITS_H
#define IO_TEXT_DIGITS_H

#include "io/text/fields.h"

#include <endian.h>
#include <string.h>

enum { WORD_DIGITS = 8, MOST_DIGITS = 19, MOST_DECIMALS = 27 };

/* The table ends with the last power below 2^63. */
// clang-format off
static const uint64_t powers_of_five[MOST_DECIMALS + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125,
    244140625, 1220703125, 6103515625, 30517578125, 152587890625, 762939453125,
    3814697265625, 19073486328125, 95367431640625, 476837158203125, 2384185791015625,
    11920928955078125, 59604644775390625, 298023223876953125, 1490116119384765625,
    7450580596923828125};
// clang-format on

/* Loads eight characters, the first into the lowest byte, and turns digits into their values. */
static inline uint64_t word_at(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word) ^ 0x3030303030303030U;
}

/* The lowest bit that is set lies in the first byte that is no digit. */
static inline uint64_t word_non_digits(uint64_t word) {
    return ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
}

/* Joins eight digits into pairs, the pairs into fours, and those into one number. */
static inline uint64_t word_value(uint64_t word) {
    word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ffU;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffffU;
    return word * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* Appends the digits at `at` to `*value`, which may wrap. Returns how many there are. */
static inline int64_t digits_append(const char *at, uint64_t *value) {
    int64_t count = 0;
    uint64_t word;
    for (; !word_non_digits(word = word_at(at + count)); count += WORD_DIGITS)
        *value = *value * 100000000 + word_value(word);
    int rest = __builtin_ctzll(word_non_digits(word)) / 8;
    *value = *value * (powers_of_five[rest] << rest) + word_value(word << 8 << (56 - 8 * rest));
    return count + rest;
}

/*
 * Returns the double nearest to digits / 10^decimals. The quotient by 5^decimals gets at least 62
 * bits, and its last bit records any remainder, so that converting it is the one and only rounding.
 */
static inline double digits_to_double(uint64_t digits, int64_t decimals) {
    if (decimals == 0 || digits == 0)
        return (double)digits;
    int digits_shift = __builtin_clzll(digits);
    int divisor_shift = __builtin_clzll(powers_of_five[decimals]);
    unsigned __int128 dividend = (unsigned __int128)(digits << digits_shift) << 62;
    uint64_t divisor = powers_of_five[decimals] << divisor_shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= quotient * divisor != (uint64_t)dividend;
    uint64_t scale_bits = (uint64_t)(1023 + divisor_shift - digits_shift - 62 - decimals) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (double)(int64_t)quotient * scale;
}

/* Returns the end of an unsigned decimal within MOST_DIGITS and MOST_DECIMALS, or else NULL. */
static inline const char *digits_read_real(const char *at, double *value) {
    const char *start = at;
    uint64_t digits = 0, exponent = 0;
    for (; is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    int64_t whole = at - start, decimals = 0;
    if (whole == 0)
        return NULL;
    if (*at == '.') {
        decimals = digits_append(at + 1, &digits);
        at += 1 + decimals;
    }
    if (whole + decimals - (*start == '0') > MOST_DIGITS)
        return NULL;
    if (*at == 'e' || *at == 'E') {
        bool is_negative = at[1] == '-';
        at += 1 + (is_negative || at[1] == '+');
        int64_t count = digits_append(at, &exponent);
        if (count == 0 || count > WORD_DIGITS)
            return NULL;
        decimals += is_negative ? (int64_t)exponent : -(int64_t)exponent;
        at += count;
    }
    if (decimals < 0 || decimals > MOST_DECIMALS)
        return NULL;
    *value = digits_to_double(digits, decimals);
    return at;
}

#endif
