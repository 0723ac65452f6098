/* These do on the GPU what matrix/triangle.h does on the host, for square matrices. */
#ifndef DEVICE_TRIANGLE_H
#define DEVICE_TRIANGLE_H

#include "matrix/triangle.h"

spb_status gpu_triangle_take_pattern(const spb_matrix *a, bool is_upper, spb_matrix *t,
                                     spb_error *error);

/* These two only enqueue their work. `fault` is on the GPU too. */
spb_status gpu_triangle_take_values(const spb_matrix *a, triangle_spec spec, const spb_matrix *t,
                                    void *stream, spb_error *error);
spb_status gpu_find_pivot_fault(const spb_matrix *csr, uint64_t *fault, void *stream,
                                spb_error *error);

#endif
