/* Arrays and matrices that may be on the host or the GPU. */
#ifndef DEVICE_PLACE_H
#define DEVICE_PLACE_H

#include "spbench.h"

#include <stddef.h>

spb_status place_alloc(spb_place place, void **memory, size_t bytes, spb_error *error);
void place_free(spb_place place, void *memory);
spb_status place_fill(spb_place place, void *memory, int byte, size_t bytes, spb_error *error);

/* Copies between the host and `place`, in either direction. */
spb_status place_copy(spb_place place, void *to, const void *from, size_t bytes, spb_error *error);

/* The lines of a strided array are equally long, and start `pitch` bytes apart. */
typedef struct {
    void *start;
    size_t pitch;
} strided;

/* Copies within `place`, or between it and the host. On the GPU it only enqueues the copy. */
spb_status place_copy_lines(spb_place place, strided to, strided from, size_t bytes, size_t lines,
                            void *stream, spb_error *error);

/* Allocates `*to` and sets to[i] = from[i] + shift. A NULL `from` stands for 0, 1, 2 and so on. */
spb_status place_shifted_indices(spb_place place, spb_index index, const void *from, int64_t count,
                                 int64_t shift, void **to, spb_error *error);

/* Allocates `*to`, and copies 32-bit indices to it as 64-bit ones. */
spb_status place_widened_indices(spb_place place, const void *from, int64_t count, void **to,
                                 spb_error *error);

/* Returns when the work given to `place` has finished. */
spb_status place_wait(spb_place place, spb_error *error);

/* Allocates a matrix's arrays on the GPU, as matrix_alloc does on the host. */
spb_status device_matrix_alloc(spb_matrix *matrix, spb_error *error);

/* Copies a matrix from the host to the GPU, or the reverse. */
spb_status matrix_transfer(const spb_matrix *from, spb_matrix *to, spb_error *error);

/* Points `*matrix` at a `download` if it is on the GPU. The caller frees that in either case. */
spb_status matrix_on_host(const spb_matrix **matrix, spb_matrix *download, spb_error *error);

/* Copies a matrix within its place. */
spb_status matrix_duplicate(const spb_matrix *from, spb_matrix *to, spb_error *error);

spb_status matrix_conjugate(spb_matrix *matrix, spb_error *error);

/* Frees a matrix's arrays, wherever they are. */
void matrix_release(spb_matrix *matrix);

#endif
