/* A runnable for a program: its operands differ from call to call, and its values may change. */
#ifndef PLAN_MULTIPLIER_H
#define PLAN_MULTIPLIER_H

#include "device/value_map.h"
#include "plan/runnable.h"

/* It points into itself, so it must not move. A zeroed one is empty, and safe to free. */
typedef struct {
    const spb_matrix *csr; /* It is where the kernel runs. Its owner may change its `values`. */
    staging matrices;
    runnable runnable;
    value_map to_format; /* from the first update on, unless the kernel is handed CSR */
} multiplier;

/* The request's A must stay where it is. A failure leaves the multiplier empty. */
spb_status multiplier_build(multiplier *self, runnable_request request, spb_error *error);
void multiplier_free(multiplier *self);

/* Whether one preparation serves every `nrhs` up to its own, with any leading dimensions. */
bool multiplier_takes_any_columns(const multiplier *self);

/* Allocates the copies through which the kernel takes operands that have gaps. */
spb_status multiplier_allow_gaps(multiplier *self, spb_error *error);

/*
 * Takes the scalars, stream, x, y, nrhs, ldx and ldy of `call`, in the prepared layout and without
 * BSR's padding. On the GPU it only enqueues work.
 */
spb_status multiplier_run(const multiplier *self, const spb_problem *call, spb_error *error);

/* Whether an update can succeed without a new build. */
bool multiplier_may_update(const multiplier *self);

/* Whether the kernel reads the CSR's values only during an update. */
bool multiplier_copies_values(const multiplier *self);

/* Takes the CSR's present values. After any failure the multiplier has to be built anew. */
spb_status multiplier_update(multiplier *self, void *stream, spb_error *error);

/* Whether multiplier_read_values can give back its CSR's values of the latest update. */
bool multiplier_returns_values(const multiplier *self);
spb_status multiplier_read_values(const multiplier *self, void *values, spb_error *error);

#endif
