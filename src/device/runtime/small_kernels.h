/* Small kernels that the harness needs. Each only enqueues its work. */
#ifndef DEVICE_RUNTIME_SMALL_KERNELS_H
#define DEVICE_RUNTIME_SMALL_KERNELS_H

#include "device/contents.h"

#include <stddef.h>

/* Reads all of a zero-filled buffer as fast as the GPU can. */
spb_status gpu_read_through(void *zeros, size_t bytes, void *stream, spb_error *error);

/* Keeps the stream busy, so that the host can queue work ahead of it. */
spb_status gpu_pause(int microseconds, void *stream, spb_error *error);

/* Sets y = beta y, which is the whole product when A has no entries. */
spb_status gpu_scale_y(const spb_problem *problem, spb_error *error);

/* This is the GPU's side of place_shifted_indices. It works on the default stream. */
spb_status gpu_shift_indices(spb_index to_index, void *to, spb_index from_index, const void *from,
                             int64_t count, int64_t shift, spb_error *error);

/* Flips the signs of floating-point numbers of `size` bytes, but not those of zeros. */
spb_status gpu_negate(void *numbers, size_t size, int64_t count, void *stream, spb_error *error);

/* This is the GPU's side of span_round, for real types. */
spb_status gpu_round(value_span from, spb_type storage, value_span to, double *largest,
                     void *stream, spb_error *error);

/* The checksum waits for its result on the default stream, and serves one thread at a time. */
spb_status gpu_checksum(const void *bytes, int64_t size, uint64_t *checksum, spb_error *error);

#endif
