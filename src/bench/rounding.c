#include "bench/rounding.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/diagnosis/values.h"

#include <stdlib.h>

enum { WORTH_THREADS = 1 << 16 };

/* Uniform values in (-1, 1) have a few that are subnormal in f16, and those do no harm. */
static const double MOST_SUBNORMALS = 0.01;

static void warn_of_input(const char *name, const spb_matrix *matrix, spb_type type,
                          const observer *watcher) {
    if (!name || !matrix->values || matrix->type == type)
        return;
    type_fit fit = values_fit(matrix, type);
    if (fit.vanishing > 0)
        observer_warn(watcher,
                      "%s: %s of %s values are too small for %s, and became 0; scale them, or use "
                      "a wider type",
                      name, text_count(fit.vanishing).text, text_count(matrix->nnz).text,
                      type_names[type]);
    if ((double)fit.subnormal > MOST_SUBNORMALS * (double)matrix->nnz)
        observer_warn(
            watcher,
            "%s: %s of %s values underflow %s, and lost digits; scale them, or use a wider type",
            name, text_count(fit.subnormal).text, text_count(matrix->nnz).text, type_names[type]);
}

void warn_of_underflow(const op_inputs *inputs, operand_kind kind, const observer *watcher) {
    spb_type type = kind.type;
    warn_of_input(inputs->a_name, inputs->a, kind.storage, watcher);
    warn_of_input(inputs->b_name, &inputs->b, type, watcher);
    warn_of_input(inputs->x_name, &inputs->x, type, watcher);
    warn_of_input(inputs->y_name, &inputs->y, type_of_result(type), watcher);
}

static spb_type widest_like(spb_type type) {
    return type_is_complex(type) ? SPB_C128 : SPB_F64;
}

static spb_status keep_values(const reference *expected, unrounded_result *self, spb_error *error) {
    self->count = expected->count;
    self->values = memory_alloc(self->count, type_size(self->type), error);
    if (!self->values)
        return SPB_NO_MEMORY;
#pragma omp parallel for if (self->count > WORTH_THREADS)
    for (int64_t at = 0; at < self->count; at++)
        value_set(self->type, self->values, at, reference_value(expected, at));
    return SPB_OK;
}

/* One column stands for all, since a second reference of SpMM would double a run's longest part. */
spb_status unrounded_provide(const op_inputs *inputs, operand_kind kind, unrounded_result *self,
                             spb_error *error) {
    spb_type wide_type = widest_like(kind.type);
    if (kind.storage == wide_type || (self->is_computed && self->type == wide_type))
        return SPB_OK;
    unrounded_free(self);
    self->type = wide_type;
    spb_status status;
    operands wide;
    kind = (operand_kind){.type = self->type, .index = kind.index, .nrhs = 1};
    TRY(operands_make(inputs, kind, CONVERT_HOST, NAN, &wide, error));
    TRY(operands_expect(inputs, &wide, error));
    if (!wide.expected.unverifiable[0])
        TRY(keep_values(&wide.expected, self, error));
    self->is_computed = true;
done:
    operands_free(&wide);
    return status;
}

void unrounded_free(unrounded_result *self) {
    free(self->values);
    *self = (unrounded_result){0};
}

double storage_error(const unrounded_result *unrounded, operand_kind kind,
                     const op_result *result) {
    if (kind.storage == widest_like(kind.type) || !unrounded->values ||
        (result->y ? result->shape.rows : result->c.nnz) != unrounded->count)
        return NAN;
    spb_type type = result->y ? result->shape.type : result->c.type;
    const void *values = result->y ? result->y : result->c.values;
    int64_t step = result->y ? result->shape.row_step : 1;
    long double distance = 0, size = 0; /* Their range holds the square of any double. */
#pragma omp parallel for reduction(+ : distance, size) if (unrounded->count > WORTH_THREADS)
    for (int64_t at = 0; at < unrounded->count; at++) {
        spb_scalar exact = value_get(unrounded->type, unrounded->values, at);
        spb_scalar value = value_get(type, values, at * step);
        long double re = exact.re, im = exact.im;
        distance += (value.re - re) * (value.re - re) + (value.im - im) * (value.im - im);
        size += re * re + im * im;
    }
    return isnan(distance) ? INFINITY : distance == 0 ? 0 : (double)sqrtl(distance / size);
}
