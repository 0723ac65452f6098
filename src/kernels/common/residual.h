/*
 * Rounding noise leaves a value a few units in the last place from a base, such as its transposed
 * entry. The residual is the difference of their bits as integers, so it crosses a change of
 * exponent, and adding it to the base's bits gives the value back exactly. Floating-point
 * compressors code the error of a prediction like this: Lindstrom and Isenburg, "Fast and Efficient
 * Compression of Floating-Point Data", 2006.
 */
#ifndef KERNELS_COMMON_RESIDUAL_H
#define KERNELS_COMMON_RESIDUAL_H

#include "base/host_and_device.h"
#include "base/value_bits.h"
#include "matrix/symmetry.h"

#define NO_RESIDUAL INT64_MAX

/*
 * Returns what to add to the bits of the base's real part, or NO_RESIDUAL if the imaginary parts
 * differ. Halves have no residual but 0, because it would save too little of their two bytes.
 */
ON_HOST_AND_DEVICE static inline int64_t residual_between(spb_type type, value_bits base,
                                                          value_bits value) {
    uint64_t difference = value.low - base.low;
    if (type == SPB_F64 || type == SPB_C128)
        return base.high == value.high ? (int64_t)difference : NO_RESIDUAL;
    if (type == SPB_F32 || type == SPB_C64)
        return base.low >> 32 == value.low >> 32 ? (int32_t)(uint32_t)difference : NO_RESIDUAL;
    return difference == 0 ? 0 : NO_RESIDUAL;
}

/* Says whether a residual fits a signed number of `bits` bits, and its negative does too. */
ON_HOST_AND_DEVICE static inline bool residual_fits(int64_t residual, int bits) {
    int64_t limit = INT64_C(1) << (bits - 1);
    return residual > -limit && residual < limit;
}

/* Returns the a(j,i) that a symmetry gives for a(i,j). Only signs change, even those of NaNs. */
ON_HOST_AND_DEVICE static inline value_bits mirror_bits(spb_type type, symmetry_kind symmetry,
                                                        value_bits value) {
    bool negates_re = symmetry & SKEW_SYMMETRIC;
    bool negates_im = symmetry == SKEW_SYMMETRIC || symmetry == HERMITIAN;
    int sign_bit = type == SPB_F64 || type == SPB_C128  ? 63
                   : type == SPB_F32 || type == SPB_C64 ? 31
                                                        : 15;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it misses the cast. */
    value.low ^= (uint64_t)negates_re << sign_bit | (uint64_t)(negates_im && type == SPB_C64) << 63;
    value.high ^= (uint64_t)(negates_im && type == SPB_C128) << 63;
    return value;
}

#endif
