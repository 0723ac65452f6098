/* A program's own arrays on the GPU. */
#ifndef DEVICE_RUNTIME_USER_ARRAYS_H
#define DEVICE_RUNTIME_USER_ARRAYS_H

#include "spbench.h"

#include <stddef.h>

/* Refuses an array in which work on `stream` could not read items of that size. */
spb_status gpu_check_array(const void *array, size_t item_size, const char *name, void *stream,
                           spb_error *error);

/*
 * Enqueues a copy of `lines` lines of `bytes` each, whose starts are a pitch apart. Either side may
 * be on the host.
 */
spb_status gpu_copy_lines(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t bytes, size_t lines, void *stream, spb_error *error);

/* Refuses an array in a GPU's memory, which the host cannot read. */
spb_status gpu_check_host_array(const void *array, const char *name, spb_error *error);

/* Says whether 0-based CSR is valid, sorted and free of duplicates. Any contents are safe. */
spb_status gpu_csr_is_canonical(const spb_matrix *csr, bool *is_canonical, spb_error *error);

#endif
