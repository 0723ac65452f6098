/* For the kernels that read a format's arrays in place, with one loop for all processors. */
#ifndef KERNELS_CPU_COMMON_PORTABLE_H
#define KERNELS_CPU_COMMON_PORTABLE_H

#include "base/arithmetic.h"
#include "base/threads.h"
#include "kernels/cpu/common/isa.h"
#include "kernels/cpu/common/loads.h"
#include "matrix/formats/dense.h"
#include "matrix/matrix.h"

/* The fields that the rows of these kernels have in common. */
#define PORTABLE_KERNEL                                                                            \
    .backend = "cpu", .alg = "portable", .place = SPB_HOST, .types = SPB_ALL_TYPES,                \
    .indices = SPB_ALL_INDICES, .parameter = ISA_PORTABLE

enum { PORTABLE_FLAGS = SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_THREADED };

/*
 * Splits the `groups` rows, columns or slices that a's offsets delimit into `parts` ranges of about
 * equal entries, and returns the first group of range `part`.
 */
static inline int64_t balanced_start(const spb_matrix *a, int64_t groups, int part, int parts) {
    if (part == parts)
        return groups;
    return index_search(a->index, a->offsets, 0, groups,
                        part_start(matrix_offset(a, groups), part, parts));
}

#endif
