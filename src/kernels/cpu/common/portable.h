/* These serve the kernels that read a format's arrays in place. */
#ifndef KERNELS_CPU_COMMON_PORTABLE_H
#define KERNELS_CPU_COMMON_PORTABLE_H

#include "base/arithmetic.h"
#include "base/threads.h"
#include "kernels/cpu/common/isa.h"
#include "kernels/cpu/common/loads.h"
#include "matrix/formats/dense.h"
#include "matrix/matrix.h"

#define PORTABLE_KERNEL(op, format, flags)                                                         \
    HOST_KERNEL("cpu", "portable", op, format, SPB_KERNEL_THREADED | (flags)),                     \
        .parameter = ISA_PORTABLE

static inline int64_t block_side(const spb_matrix *a) {
    return a->format == SPB_BSR ? a->block : 1;
}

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

/* These list a kernel for each instruction set. */
const spb_kernel *cpu_sell_kernels(void), *cpu_spmm_kernels(void);

/* Runs SpMV or SpMM for CSR, COO and row-major BSR, and for CSC if the problem transposes it. */
spb_status rows_run(const spb_problem *problem, void *state, spb_error *error);

#endif
