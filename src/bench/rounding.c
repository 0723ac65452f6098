#include "bench/rounding.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"

#include <stdlib.h>

enum { WORTH_THREADS = 1 << 16 };

static spb_type widest_like(spb_type type) {
    return type_is_complex(type) ? SPB_C128 : SPB_F64;
}

static spb_status keep_values(const reference *expected, unrounded_result *made, spb_error *error) {
    made->count = expected->count;
    made->values = memory_alloc(made->count, type_size(made->type), error);
    if (!made->values)
        return SPB_NO_MEMORY;
#pragma omp parallel for if (made->count > WORTH_THREADS)
    for (int64_t at = 0; at < made->count; at++) {
        wide_sum sum = reference_load(expected, at);
        value_set(made->type, made->values, at, (spb_scalar){(double)sum.re, (double)sum.im});
    }
    return SPB_OK;
}

/* One column stands for all, since a second reference of SpMM would double a run's longest part. */
spb_status unrounded_provide(const op_inputs *inputs, const settings *wanted, operand_kind kind,
                             unrounded_result *made, spb_error *error) {
    spb_type widest = widest_like(kind.type);
    if (kind.type == widest || (made->is_computed && made->type == widest))
        return SPB_OK;
    unrounded_free(made);
    made->type = widest;
    spb_status status;
    operands wide;
    settings on_host = *wanted;
    on_host.convert = CONVERT_HOST;
    kind = (operand_kind){.type = made->type, .index = kind.index, .nrhs = 1};
    TRY(operands_make(inputs, &on_host, kind, NAN, NULL, &wide, error));
    TRY(operands_expect(&wide, error));
    if (!wide.expected.unverifiable[0])
        TRY(keep_values(&wide.expected, made, error));
    made->is_computed = true;
done:
    operands_free(&wide);
    return status;
}

void unrounded_free(unrounded_result *made) {
    free(made->values);
    *made = (unrounded_result){0};
}

double storage_error(const unrounded_result *unrounded, operand_kind kind, const op_result *got) {
    if (kind.type == widest_like(kind.type) || !unrounded->values ||
        (got->y ? got->shape.rows : got->c.nnz) != unrounded->count)
        return NAN;
    spb_type type = got->y ? got->shape.type : got->c.type;
    const void *values = got->y ? got->y : got->c.values;
    int64_t step = got->y ? got->shape.row_step : 1;
    long double off = 0, size = 0; /* whose range holds the square of any double */
#pragma omp parallel for reduction(+ : off, size) if (unrounded->count > WORTH_THREADS)
    for (int64_t at = 0; at < unrounded->count; at++) {
        spb_scalar exact = value_get(unrounded->type, unrounded->values, at);
        spb_scalar value = value_get(type, values, at * step);
        long double re = exact.re, im = exact.im;
        off += (value.re - re) * (value.re - re) + (value.im - im) * (value.im - im);
        size += re * re + im * im;
    }
    return isnan(off) ? INFINITY : off == 0 ? 0 : (double)sqrtl(off / size);
}
