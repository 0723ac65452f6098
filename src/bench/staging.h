/* Brings the operands into the format and the place that a kernel wants. */
#ifndef BENCH_STAGING_H
#define BENCH_STAGING_H

#include "bench/operands.h"
#include "bench/trial.h"

/* A, or op(A) if `transposed`. The result is valid until the next call. */
spb_status stage_matrix(operands *made, format_spec spec, spb_place place, bool transposed,
                        const staged_matrix **staged, spb_error *error);

typedef struct {
    trial ready;
    const staged_matrix *a;
    double b_upload_us; /* 0 if B took no copy of its own */
} staged_trial;

/*
 * Begins a trial, on an explicit transpose if the kernel has no transposed product of its own for
 * this problem. It ends any trial that `begun` holds.
 */
spb_status stage_trial(operands *made, const spb_kernel *kernel, format_spec spec, int threads,
                       void *stream, staged_trial *begun, spb_error *error);

#endif
