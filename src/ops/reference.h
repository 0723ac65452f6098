/* The result that a problem should give, computed in long double from the same rounded inputs. */
#ifndef OPS_REFERENCE_H
#define OPS_REFERENCE_H

#include "matrix/formats/dense.h"

#include <float.h>
#include <math.h>

/* A row in which the loss of an entry of at least `least_size` might not show. */
typedef struct {
    int64_t row;
    double least_size;
} blind_row;

/* The arrays have `count` items, in the order of y's or C's values. */
typedef struct {
    spb_problem host; /* with op(A) as untransposed CSR */
    dense_shape y;
    spb_matrix c; /* the pattern of a sparse result */
    int64_t count;
    long double *re, *im; /* Only complex types have `im`. */
    double *scale;        /* |alpha| |A| |x| + |beta| |y|, or |alpha| |A| |B| */
    int64_t *terms;       /* the products in each entry of a sparse result */
    int64_t *scratch;     /* for a row_summer, while it runs */
    int64_t products;     /* in one multiplication */
    int64_t levels;       /* of a triangle, or else 0 */
    double alpha_size;
    double largest_entry, largest_factor; /* the largest magnitude in A, and in A, x and B */
    bool has_random_vectors;              /* Other vectors may not tell the columns apart. */
    bool needs_probe;                     /* A sparse result could hide a lost term. */
    blind_row *blind_rows;                /* The first probe finds them. */
    int64_t blind_count;
    char unverifiable[160]; /* why no result can be judged, or empty */
} reference;

/* Starts a reference with no arrays, and checks that A, alpha and beta are finite. */
void reference_begin(const spb_problem *problem, int64_t products, reference *expected);

/* Makes the reference unverifiable if one of the values is not finite. Returns the largest size. */
double reference_check_finite(reference *expected, const char *operand, spb_type type,
                              const void *values, int64_t count);

/* Does the same for x or B, which must also stay finite if a kernel scales it by alpha first. */
double reference_check_factor(reference *expected, const char *operand, spb_type type,
                              const void *values, int64_t count);

/* Stores the sums of products that one row of A gives. Rows are summed in parallel. */
typedef void row_summer(const spb_problem *problem, int64_t row, reference *expected);

/* Each allocates `count` values of 0. The second then sums every row, with alpha and beta. */
spb_status reference_alloc(reference *expected, spb_error *error);
spb_status reference_sum(row_summer *sum_row, reference *expected, spb_error *error);
void reference_free(reference *expected);

typedef struct {
    double unit, smallest, largest;
} precision;

static inline precision precision_of(spb_type type) {
    if (type == SPB_F64 || type == SPB_C128)
        return (precision){.unit = DBL_EPSILON / 2, .smallest = DBL_MIN, .largest = DBL_MAX};
    return (precision){.unit = FLT_EPSILON / 2, .smallest = FLT_MIN, .largest = FLT_MAX};
}

/*
 * Any order of summing n products, then scaling and adding y, stays within n + 3 rounding units of
 * the scale to first order; twice that covers the higher orders and complex products. Each step may
 * also flush a subnormal to zero, and alpha and the other factor may then multiply that loss.
 */
enum { EXTRA_STEPS = 3 };
static inline double error_bound(const reference *expected, int64_t terms, double scale) {
    precision limits = precision_of(expected->y.type);
    double alpha_gain = expected->alpha_size > 1 ? expected->alpha_size : 1;
    double factor_gain = expected->largest_factor > 1 ? expected->largest_factor : 1;
    return 2 * (double)(terms + EXTRA_STEPS) *
           (limits.unit * scale + limits.smallest * alpha_gain * factor_gain);
}

static inline long double magnitude(long double re, long double im) {
    return im == 0 ? fabsl(re) : sqrtl(re * re + im * im);
}

typedef struct {
    long double re, im, size; /* `size` is the sum of the terms' magnitudes. */
} wide_sum;

static inline void wide_add_product(wide_sum *sum, spb_scalar a, long double re, long double im) {
    long double product_re = a.re * re - a.im * im, product_im = a.re * im + a.im * re;
    sum->re += product_re;
    sum->im += product_im;
    sum->size += magnitude(product_re, product_im);
}

static inline void wide_add_term(wide_sum *sum, bool is_complex, spb_scalar a, spb_scalar b) {
    if (is_complex) {
        wide_add_product(sum, a, b.re, b.im);
    } else {
        sum->re += (long double)a.re * b.re;
        sum->size += fabsl((long double)a.re * b.re);
    }
}

/* Returns alpha times the sum, plus beta times the value of y at `at`. */
wide_sum wide_scale(const reference *expected, wide_sum sum, int64_t at);

static inline void reference_store(reference *expected, int64_t at, wide_sum sum) {
    expected->scale[at] = (double)sum.size;
    expected->re[at] = sum.re;
    if (expected->im)
        expected->im[at] = sum.im;
}

static inline wide_sum reference_load(const reference *expected, int64_t at) {
    return (wide_sum){.re = expected->re[at],
                      .im = expected->im ? expected->im[at] : 0,
                      .size = expected->scale[at]};
}

static inline spb_scalar reference_value(const reference *expected, int64_t at) {
    return (spb_scalar){(double)expected->re[at], expected->im ? (double)expected->im[at] : 0};
}

#endif
