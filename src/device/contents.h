/* Negating and rounding arrays, and noticing their changes, on the host or the GPU. */
#ifndef DEVICE_CONTENTS_H
#define DEVICE_CONTENTS_H

#include "spbench.h"

/* A span is an array of values. Its `data` is NULL if there is none. */
typedef struct {
    spb_place place;
    spb_type type;
    void *data;
    int64_t count;
} value_span;

/* Negating is exact in every type, and zeros keep their signs. The GPU only enqueues it. */
spb_status span_negate(value_span span, void *stream, spb_error *error);

/*
 * Rounds each value to `storage`, and writes it in the type of `to`, which may be `from` itself.
 * Unless it is NULL, `largest` is in the spans' place, and gets the largest finite magnitude of
 * any part of a value before the rounding. The GPU only enqueues its work.
 */
spb_status span_round(value_span from, spb_type storage, value_span to, double *largest,
                      void *stream, spb_error *error);

static inline value_span span_of_values(const spb_matrix *matrix) {
    value_span values = {matrix->place, matrix->type, matrix->values, matrix->stored};
    return values;
}

/* These two mix the contents into `*checksum`. */
spb_status span_checksum(value_span span, uint64_t *checksum, spb_error *error);
spb_status matrix_checksum(const spb_matrix *matrix, uint64_t *checksum, spb_error *error);

#endif
