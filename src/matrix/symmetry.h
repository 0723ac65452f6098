#ifndef MATRIX_SYMMETRY_H
#define MATRIX_SYMMETRY_H

#include "spbench.h"

/*
 * A symmetry says how a(j,i) follows from a(i,j). Its bit SKEW_SYMMETRIC negates the value, and its
 * bit HERMITIAN conjugates it.
 */
typedef enum {
    SYMMETRIC,
    SKEW_SYMMETRIC,
    HERMITIAN,
    SKEW_HERMITIAN,
    SYMMETRY_KINDS,
    GENERAL = SYMMETRY_KINDS
} symmetry_kind;

/* Returns the a(j,i) that a symmetry gives for a(i,j). */
static inline spb_scalar mirror_value(spb_scalar value, symmetry_kind symmetry) {
    value.re = symmetry & SKEW_SYMMETRIC ? -value.re : value.re;
    value.im = symmetry == SKEW_SYMMETRIC || symmetry == HERMITIAN ? -value.im : value.im;
    return value;
}

#endif
