#include "base/half.h"

#include <math.h>

static uint16_t round_to_half(double value, int fraction_bits) {
    int exponent_bits = 15 - fraction_bits, least_exponent = 2 - (1 << (exponent_bits - 1));
    int infinity = ((1 << exponent_bits) - 1) << fraction_bits, sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (fraction_bits - 1) : 0));
    int exponent = ilogb(fmax(fabs(value), ldexp(1, least_exponent)));
    /* The leading 1 of the significand adds itself to the exponent field. */
    int significand = (int)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    int bits = ((exponent - least_exponent) << fraction_bits) + significand;
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

uint16_t f16_from_double(double value) {
    return round_to_half(value, 10);
}

uint16_t bf16_from_double(double value) {
    return round_to_half(value, 7);
}
