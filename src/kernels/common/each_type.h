/*
 * Includes the file named by TEMPLATE once for each value type and index width. That file can use
 *   VALUE, INDEX   the types of A's and x's values, and of A's indices
 *   SUM            the type of y and of sums
 *   WIDEN(value)   a VALUE as a SUM
 *   STORED(storage, values, at)  a value of A as a SUM, from a narrow storage or from FULL_STORAGE
 *   HAS_STORAGES   whether a narrow storage exists for the type
 *   SCALAR(s)      an spb_scalar as a SUM
 *   CONJUGATE(sum) the complex conjugate of a SUM
 *   TYPED(name)    the name of this instance of a function
 * and TYPED_TABLE(name) then initialises an array of them, indexed [spb_type][spb_index].
 */
#include "base/value.h"

#include <complex.h>

#ifndef TYPED
#define TYPED_PASTE(name, type, bits) name##_##type##_##bits
#define TYPED_EXPAND(name, type, bits) TYPED_PASTE(name, type, bits)
#define TYPED(name) TYPED_EXPAND(name, OF_TYPE(NAME_COLUMN, TYPE), INSTANCE)
/* TYPE is a row of four columns: its name, VALUE, SUM, and the function or cast that widens. */
#define OF_TYPE(column, row) column(row)
#define NAME_COLUMN(name, value, sum, widen) name
#define VALUE_COLUMN(name, value, sum, widen) value
#define SUM_COLUMN(name, value, sum, widen) sum
#define WIDEN_COLUMN(name, value, sum, widen) widen
#define VALUE OF_TYPE(VALUE_COLUMN, TYPE)
#define SUM OF_TYPE(SUM_COLUMN, TYPE)
#define WIDEN(value) OF_TYPE(WIDEN_COLUMN, TYPE)(value)
#define HAS_STORAGES _Generic((VALUE)0, float : true, double : true, default : false)
#define FULL_STORAGE SPB_F64
#define STORED(storage, values, at)                                                                \
    ((storage) == FULL_STORAGE ? WIDEN(((const VALUE *)(values))[at])                              \
                               : (SUM)narrow_value_get(storage, values, at))
#define SCALAR(s)                                                                                  \
    ((SUM) _Generic((SUM)0, float : (s).re, double : (s).re, default : (s).re + (s).im * I))
#define CONJUGATE(sum) ((SUM) _Generic((sum), float : (sum), double : (sum), default : conj(sum)))
/* These fields describe a default, repeatable host kernel that is built from such a template. */
#define HOST_KERNEL(its_backend, its_alg, its_op, its_format, more_flags)                          \
    .backend = (its_backend), .alg = (its_alg), .op = (its_op), .format = (its_format),            \
    .place = SPB_HOST, .types = SPB_ALL_TYPES, .indices = SPB_ALL_INDICES,                         \
    .flags = SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC | (more_flags)
/* clang-format off */
#define TYPED_TABLE(name) { \
    [SPB_F64] = {name##_f64_32, name##_f64_64},  [SPB_F32] = {name##_f32_32, name##_f32_64}, \
    [SPB_F16] = {name##_f16_32, name##_f16_64},  [SPB_BF16] = {name##_bf16_32, name##_bf16_64}, \
    [SPB_C64] = {name##_c64_32, name##_c64_64},  [SPB_C128] = {name##_c128_32, name##_c128_64}}
/* clang-format on */
#endif

#define TYPE f64, double, double, (double)
#include "kernels/common/each_index.h"
#define TYPE f32, float, float, (float)
#include "kernels/common/each_index.h"
#define TYPE f16, uint16_t, float, f16_to_float
#include "kernels/common/each_index.h"
#define TYPE bf16, uint16_t, float, bf16_to_float
#include "kernels/common/each_index.h"
#define TYPE c64, float complex, float complex, (float complex)
#include "kernels/common/each_index.h"
#define TYPE c128, double complex, double complex, (double complex)
#include "kernels/common/each_index.h"
#undef TEMPLATE
