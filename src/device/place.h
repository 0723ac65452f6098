/* Arrays and matrices that may be on the host or the GPU. */
#ifndef DEVICE_PLACE_H
#define DEVICE_PLACE_H

#include "spbench.h"

#include <stddef.h>

spb_status place_alloc(spb_place place, void **memory, size_t bytes, spb_error *error);
void place_free(spb_place place, void *memory);
spb_status place_fill(spb_place place, void *memory, int byte, size_t bytes, spb_error *error);

/* Between the host and `place`, in either direction. */
spb_status place_copy(spb_place place, void *to, const void *from, size_t bytes, spb_error *error);

/* Lines of equal length, whose starts are `pitch` bytes apart. */
typedef struct {
    void *start;
    size_t pitch;
} strided;

/* Within `place`, or between it and the host. On the GPU it only enqueues the copy on `stream`. */
spb_status place_copy_lines(spb_place place, strided to, strided from, size_t bytes, size_t lines,
                            void *stream, spb_error *error);

/* Returns when the work given to `place` has finished. */
spb_status place_wait(spb_place place, spb_error *error);

/* matrix_alloc for the GPU. */
spb_status device_matrix_alloc(spb_matrix *matrix, spb_error *error);

/* A copy on the GPU of a host matrix, or the reverse. */
spb_status matrix_transfer(const spb_matrix *from, spb_matrix *to, spb_error *error);

/* A copy in the place of `from`. */
spb_status matrix_duplicate(const spb_matrix *from, spb_matrix *to, spb_error *error);

spb_status matrix_conjugate(spb_matrix *matrix, spb_error *error);

/* matrix_free for the host or the GPU. */
void matrix_release(spb_matrix *matrix);

#endif
