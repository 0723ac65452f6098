/* A program's own arrays on the GPU. */
#ifndef DEVICE_RUNTIME_USER_ARRAYS_H
#define DEVICE_RUNTIME_USER_ARRAYS_H

#include "spbench.h"

#include <stddef.h>

/* SPB_BAD_INPUT, naming `what`, unless work on `stream` can read items of that size there. */
spb_status gpu_check_array(const void *array, size_t item_size, const char *what, void *stream,
                           spb_error *error);

/*
 * Enqueues a copy of `lines` lines of `bytes` each, whose starts are a pitch apart. Either side may
 * be on the host.
 */
spb_status gpu_copy_lines(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t bytes, size_t lines, void *stream, spb_error *error);

/* SPB_BAD_INPUT, naming `what`, if that is memory of a GPU which the host cannot read. */
spb_status gpu_check_host_array(const void *array, const char *what, spb_error *error);

/* Whether 0-based CSR is valid, sorted and free of duplicates. Any contents are safe to check. */
spb_status gpu_csr_is_canonical(const spb_matrix *csr, bool *canonical, spb_error *error);

/* to = from - by */
spb_status gpu_lower_indices(spb_index index, void *to, const void *from, int64_t count, int64_t by,
                             spb_error *error);

#endif
