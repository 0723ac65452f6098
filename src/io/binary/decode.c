#include "io/binary/decode.h"

#include "base/error.h"
#include "base/half.h"
#include "base/index.h"

#include <math.h>
#include <string.h>

size_t decode_target_size(decode_target target) {
    return target.holds_indices ? index_size(target.index) : sizeof(double);
}

bool decode_is_copy(number_type type, decode_target target) {
    return type.is_big_endian == HOST_IS_BIG_ENDIAN &&
           (size_t)type.size == decode_target_size(target) &&
           type.kind == (target.holds_indices ? NUMBER_SIGNED : NUMBER_FLOAT);
}

static inline uint64_t bits_at(number_type type, const unsigned char *bytes) {
    bool swaps = type.is_big_endian != HOST_IS_BIG_ENDIAN;
    if (type.size == sizeof(uint64_t)) {
        uint64_t bits;
        memcpy(&bits, bytes, sizeof bits);
        return swaps ? __builtin_bswap64(bits) : bits;
    }
    if (type.size == sizeof(uint32_t)) {
        uint32_t bits;
        memcpy(&bits, bytes, sizeof bits);
        return swaps ? __builtin_bswap32(bits) : bits;
    }
    return type.size == 1 ? bytes[0] : bytes[!type.is_big_endian] << 8 | bytes[type.is_big_endian];
}

static inline int64_t sign_extended(number_type type, uint64_t bits) {
    int unused = 64 - 8 * type.size;
    return (int64_t)(bits << unused) >> unused;
}

static double long_double_at(number_type type, const unsigned char *bytes) {
    unsigned char ordered[sizeof(long double)];
    for (size_t i = 0; i < sizeof ordered; i++)
        ordered[i] = bytes[type.is_big_endian == HOST_IS_BIG_ENDIAN ? i : sizeof ordered - 1 - i];
    long double value;
    memcpy(&value, ordered, sizeof value);
    return (double)value;
}

/* Rounds IEEE's binary128 to a double. Not every compiler has a type for it. */
static double quadruple_at(bool is_big_endian, const unsigned char *bytes) {
    enum { BIAS = 16383, NOT_FINITE = 0x7fff };
    number_type half = {.size = sizeof(uint64_t), .is_big_endian = is_big_endian};
    uint64_t high = bits_at(half, bytes + (is_big_endian ? 0 : half.size));
    uint64_t low = bits_at(half, bytes + (is_big_endian ? half.size : 0));
    int exponent = (int)(high >> 48 & NOT_FINITE);
    /* This keeps the fraction's first 63 bits. The last also stands for those that follow. */
    uint64_t fraction = high << 16 >> 1 | low >> 49 | (low << 15 != 0);
    double magnitude = exponent == NOT_FINITE && fraction
                           ? NAN
                           : ldexp((double)(1ULL << 63 | fraction), exponent - BIAS - 63);
    return high >> 63 ? -magnitude : magnitude;
}

static inline double double_at(number_type type, const unsigned char *bytes) {
    if (type.kind == NUMBER_QUADRUPLE)
        return quadruple_at(type.is_big_endian, bytes);
    if ((size_t)type.size > sizeof(double))
        return long_double_at(type, bytes);
    uint64_t bits = bits_at(type, bytes);
    if (type.kind != NUMBER_FLOAT)
        return type.kind == NUMBER_SIGNED ? (double)sign_extended(type, bits) : (double)bits;
    if (type.size != sizeof(double))
        return type.size == sizeof(float) ? float_from_bits((uint32_t)bits)
                                          : f16_to_float((uint16_t)bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

spb_status decode(number_type type, const void *bytes, int64_t count, decode_target target,
                  int64_t first, spb_error *error) {
    const unsigned char *next = bytes;
    for (int64_t at = first; at < first + count; at++, next += type.size) {
        if (!target.holds_indices) {
            ((double *)target.array)[at] = double_at(type, next);
            continue;
        }
        uint64_t bits = bits_at(type, next);
        int64_t index = type.kind == NUMBER_SIGNED ? sign_extended(type, bits) : (int64_t)bits;
        if ((target.index == SPB_I32 && index != (int32_t)index) ||
            (type.kind == NUMBER_UNSIGNED && index < 0))
            return FAIL(error, SPB_BAD_INPUT, "the index %.0f is out of range",
                        double_at(type, next));
        index_set(target.index, target.array, at, index);
    }
    return SPB_OK;
}
