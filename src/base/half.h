/* The 16-bit types are held as uint16_t, because host compilers differ in what they offer. */
#ifndef BASE_HALF_H
#define BASE_HALF_H

#include <stdint.h>
#include <string.h>

static inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float bf16_to_float(uint16_t half) {
    return float_from_bits((uint32_t)half << 16);
}

static inline float f16_to_float(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x8000U) << 16 | (uint32_t)(half & 0x7fffU) << 13;
    if ((half & 0x7c00U) == 0x7c00U)
        return float_from_bits(bits | 0x7f800000U);
    return float_from_bits(bits) * 0x1p112F; /* The factor changes the exponent's bias. */
}

/* Both round once, to nearest even; what is too large becomes an infinity. */
uint16_t f16_from_double(double value);
uint16_t bf16_from_double(double value);

#endif
