#include "base/value.h"

#include <math.h>

const char *const type_names[TYPE_COUNT + 1] = {
    [SPB_F64] = "f64",   [SPB_F32] = "f32", [SPB_F16] = "f16",
    [SPB_BF16] = "bf16", [SPB_C64] = "c64", [SPB_C128] = "c128",
};

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint16_t round_to_half(double value, int fraction_bits) {
    int exponent_bits = 15 - fraction_bits, least_exponent = 2 - (1 << (exponent_bits - 1));
    int infinity = ((1 << exponent_bits) - 1) << fraction_bits, sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (fraction_bits - 1) : 0));
    /* Adding a number whose last bit is the half's rounds the value, and leaves its significand. */
    enum { BIAS = 1023, FRACTION_BITS = 52, TOO_LARGE = 128 };
    double size = fabs(value);
    int exponent = (int)(bits_of(size) >> FRACTION_BITS) - BIAS;
    exponent = exponent < least_exponent ? least_exponent : exponent;
    if (exponent >= TOO_LARGE)
        return (uint16_t)(sign | infinity);
    uint64_t rounder = (uint64_t)(exponent + FRACTION_BITS - fraction_bits + BIAS) << FRACTION_BITS;
    int significand = (int)(bits_of(size + double_of(rounder)) - rounder);
    /* The leading 1 of the significand adds itself to the exponent field. */
    int bits = ((exponent - least_exponent) << fraction_bits) + significand;
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

uint16_t f16_from_double(double value) {
    return round_to_half(value, 10);
}

uint16_t bf16_from_double(double value) {
    return round_to_half(value, 7);
}

void value_set(spb_type type, void *array, int64_t at, spb_scalar value) {
    switch (type) {
    case SPB_F64:
        ((double *)array)[at] = value.re;
        break;
    case SPB_F32:
        ((float *)array)[at] = (float)value.re;
        break;
    case SPB_F16:
        ((uint16_t *)array)[at] = f16_from_double(value.re);
        break;
    case SPB_BF16:
        ((uint16_t *)array)[at] = bf16_from_double(value.re);
        break;
    case SPB_C64:
        ((float *)array)[2 * at] = (float)value.re;
        ((float *)array)[2 * at + 1] = (float)value.im;
        break;
    case SPB_C128:
        ((double *)array)[2 * at] = value.re;
        ((double *)array)[2 * at + 1] = value.im;
        break;
    }
}

spb_scalar value_rounded(spb_type type, spb_scalar value) {
    union {
        double doubles[2];
        float floats[2];
        uint16_t half;
    } storage = {{0}};
    value_set(type, &storage, 0, value);
    return value_get(type, &storage, 0);
}

void values_convert(spb_type to_type, void *to, spb_type from_type, const void *from,
                    int64_t count) {
#pragma omp parallel for if (count > 65536)
    for (int64_t i = 0; i < count; i++)
        value_set(to_type, to, i, value_get(from_type, from, i));
}
