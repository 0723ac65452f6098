#ifndef MATRIX_SYMMETRY_H
#define MATRIX_SYMMETRY_H

/*
 * How a(j,i) follows from a(i,j). In the four symmetries, the bit SKEW_SYMMETRIC says that it is
 * negated, and the bit HERMITIAN that it is conjugated.
 */
typedef enum {
    SYMMETRIC,
    SKEW_SYMMETRIC,
    HERMITIAN,
    SKEW_HERMITIAN,
    SYMMETRY_KINDS,
    GENERAL = SYMMETRY_KINDS
} symmetry_kind;

#endif
