/* A template for each_type.h includes this file to divide by a pivot. */

/* A complex division multiplies by the divisor, so one that is far from 1 is scaled first. */
static inline SUM TYPED(quotient)(SUM dividend, SUM divisor) {
    typedef __typeof__(__real__ divisor) real;
    real re = (real)__builtin_fabs(__real__ divisor), im = (real)__builtin_fabs(__imag__ divisor);
    real size = re > im ? re : im, limit = (real)(sizeof size == sizeof(float) ? 0x1p16 : 0x1p128);
    if ((size < limit && size > 1 / limit) || sizeof(real) == sizeof(SUM))
        return dividend / divisor;
    return dividend / (divisor / size) / size;
}
