/* The few figures from which a layout is chosen. */
#ifndef KERNELS_CUDA_SPMV_CHOICE_SURVEY_H
#define KERNELS_CUDA_SPMV_CHOICE_SURVEY_H

#include "kernels/cuda/spmv/choice/packing.h"

/* Larger blocks consist of these. */
enum { SMALLEST_FULL_BLOCK = 3, LARGEST_FULL_BLOCK = 8 };

/* The rows of a supernode, which all have the same columns. Taller ones are cut up. */
enum { TALLEST_SUPERNODE = 3 };

/* Each type and height is a kernel to compile, so the others stay with single rows. */
enum { SUPERNODE_TYPES = SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32) };

typedef struct {
    int multiprocessors, cache_bytes;
    int shared_bytes;       /* the most that a block can have */
    double bytes_per_cycle; /* that the memory can deliver to one multiprocessor */
} gpu_limits;

typedef struct {
    gpu_limits gpu;
    spb_format format;    /* what was asked for, which says what a layout may copy and exploit */
    bool is_layout_named; /* by --alg, and so built even where it is slow */
    bool clears_unused_values; /* of a layout's room for values, for which set-up has no time */
    spb_type type;
    spb_index index;
    int64_t rows, cols, nnz, longest_row, empty_rows;

    /* From samples: */
    int block;           /* the matrix seems to consist of full blocks of this size, or 1 */
    double diagonal_use; /* entries on a diagonal that 32 consecutive rows use; at most 32 */
    double scatter;      /* distinct groups of 4 columns for each of 4,096 consecutive entries */
    double run_starts;   /* the share of entries that are not just right of the one before */
    /* By the rows of a supernode: the columns of all supernodes, for each entry. */
    double supernode_columns[TALLEST_SUPERNODE + 1];
    packing values; /* only for SPB_PACKED */
} survey;

#endif
