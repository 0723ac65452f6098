/* Reads and writes arrays of any value type, for code that is not a hot loop. */
#ifndef BASE_VALUE_H
#define BASE_VALUE_H

#include "base/half.h"
#include "spbench.h"

#include <float.h>
#include <stddef.h>

enum { TYPE_COUNT = SPB_C128 + 1 };

extern const char *const type_names[TYPE_COUNT + 1];

static inline size_t type_size(spb_type type) {
    if (type == SPB_F64 || type == SPB_C64)
        return 8;
    return type == SPB_C128 ? 16 : type == SPB_F32 ? 4 : 2;
}

static inline bool type_is_complex(spb_type type) {
    return type == SPB_C64 || type == SPB_C128;
}

/* Returns the type of a complex type's two parts, or a real type itself. */
static inline spb_type type_of_parts(spb_type type) {
    return type == SPB_C128 ? SPB_F64 : type == SPB_C64 ? SPB_F32 : type;
}

/* Returns the type of y and of the sums. */
static inline spb_type type_of_result(spb_type type) {
    return type == SPB_F16 || type == SPB_BF16 ? SPB_F32 : type;
}

/* A storage is a type to which only A's values are rounded. SPB_F64, which is 0, never narrows. */
static inline bool storage_narrows(spb_type storage, spb_type type) {
    return type_is_complex(storage) == type_is_complex(type) &&
           type_size(storage) < type_size(type);
}

enum {
    CLAIMS_REAL_STORAGES =
        SPB_KERNEL_STORAGE(SPB_F32) | SPB_KERNEL_STORAGE(SPB_F16) | SPB_KERNEL_STORAGE(SPB_BF16)
};

/* Returns A in the narrowest form that the kernel was handed. */
static inline const spb_matrix *narrowest_a(const spb_problem *problem) {
    return problem->narrow_a ? problem->narrow_a : problem->a;
}

/* Reads f32, f16 or bf16. */
static inline float narrow_value_get(spb_type type, const void *array, int64_t at) {
    if (type == SPB_F32)
        return ((const float *)array)[at];
    uint16_t half = ((const uint16_t *)array)[at];
    return type == SPB_F16 ? f16_to_float(half) : bf16_to_float(half);
}

static inline double type_smallest_normal(spb_type type) {
    if (type == SPB_F64 || type == SPB_C128)
        return DBL_MIN;
    return type == SPB_F16 ? 0x1p-14 : FLT_MIN;
}

static inline spb_scalar value_get(spb_type type, const void *array, int64_t at) {
    const double *doubles = (const double *)array;
    const float *floats = (const float *)array;
    spb_scalar value = {0, 0};
    if (type == SPB_F64) {
        value.re = doubles[at];
    } else if (type == SPB_C128) {
        value.re = doubles[2 * at];
        value.im = doubles[2 * at + 1];
    } else if (type == SPB_C64) {
        value.re = floats[2 * at];
        value.im = floats[2 * at + 1];
    } else {
        value.re = narrow_value_get(type, array, at);
    }
    return value;
}

static inline double value_magnitude(spb_type type, const void *array, int64_t at) {
    spb_scalar value = value_get(type, array, at);
    return value.im == 0 ? __builtin_fabs(value.re) : __builtin_hypot(value.re, value.im);
}

static inline bool scalar_is_zero(spb_scalar value) {
    return value.re == 0 && value.im == 0;
}

static inline bool scalar_is_finite(spb_scalar value) {
    return __builtin_isfinite(value.re) && __builtin_isfinite(value.im);
}

/* Rounds to `type`. A real type takes the real part. */
void value_set(spb_type type, void *array, int64_t at, spb_scalar value);

/* Returns `value` rounded to `type`. */
spb_scalar value_rounded(spb_type type, spb_scalar value);

static inline bool type_overflows(spb_type type, double magnitude) {
    spb_scalar value = {magnitude, 0};
    return !scalar_is_finite(value_rounded(type, value));
}

void values_convert(spb_type to_type, void *to, spb_type from_type, const void *from,
                    int64_t count);

/* Copies one value of `size` bytes. The constant sizes let the compiler inline each copy. */
static inline void value_move(size_t size, void *to, int64_t to_at, const void *from,
                              int64_t from_at) {
    char *target = (char *)to + (size_t)to_at * size;
    const char *source = (const char *)from + (size_t)from_at * size;
    if (size == 8)
        memcpy(target, source, 8);
    else if (size == 4)
        memcpy(target, source, 4);
    else if (size == 16)
        memcpy(target, source, 16);
    else
        memcpy(target, source, 2);
}

#endif
