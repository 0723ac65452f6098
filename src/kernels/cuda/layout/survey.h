/* The few figures about a problem from which a layout is chosen and built. */
#ifndef KERNELS_CUDA_LAYOUT_SURVEY_H
#define KERNELS_CUDA_LAYOUT_SURVEY_H

#include "kernels/common/packing.h"
#include "kernels/cuda/layout/exponents.h"

typedef enum {
#define LAYOUT(op, name, ...) LAYOUT_##op##_##name,
#include "kernels/cuda/layout/layouts.def"
    LAYOUT_COUNT
} layout_kind;

enum {
    /* Larger full blocks are found as multiples of these sizes. */
    SMALLEST_FULL_BLOCK = 3,
    LARGEST_FULL_BLOCK = 8,
    /* In BSR's `merge` layout, each row of a block needs a thread. */
    LARGEST_MERGED_BLOCK = 128,
    /* A supernode is a run of rows with the same columns. Taller ones are cut up. */
    TALLEST_SUPERNODE = 3,
    /* Each type and height is a kernel to compile, so the other types have no supernodes. */
    SUPERNODE_TYPES = SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32),
    /* A tall slice, in which `uniform` looks for constants, has this many parts of 32 rows. */
    TALL_SLICE_PARTS = 4,
    /* Tensor cores take a window of 8 rows at a time, from compute capability 80 on. */
    WINDOW_HEIGHT = 8,
    FIRST_TENSOR_CAPABILITY = 80
};

typedef struct {
    int multiprocessors, cache_bytes;
    int shared_bytes;       /* A block can have this much shared memory. */
    int code_capability;    /* The code that the GPU runs was compiled for this capability. */
    double bytes_per_cycle; /* The memory can deliver this much to each multiprocessor. */
} gpu_limits;

typedef struct {
    gpu_limits gpu;
    spb_op op;
    spb_format format; /* The format says what a layout may copy and exploit. */
    spb_type type;
    spb_type storage; /* If this narrows the type, it holds every value. */
    spb_index index;
    int64_t rows, cols, nnz, longest_row, empty_rows, nrhs;
    int64_t
        blocks; /* BSR has this many blocks, and its `longest_row` and `scatter` count blocks. */
    bool is_column_major;

    /* Samples give the following figures. */
    int block;             /* The matrix consists of full blocks of this size, which may be 1. */
    double diagonal_use;   /* 32 consecutive rows have this many entries on each diagonal. */
    double scatter;        /* This share of 4,096 consecutive entries needs a new sector of x. */
    double run_starts;     /* This share of the entries is not just right of the entry before. */
    double window_density; /* This share of the places in a window's columns holds an entry. */
    /* Most runs of columns start about this far after the run before. 0 says that they vary. */
    int run_stride;
    /* Supernodes of each height would have this many columns for each entry of the matrix. */
    double supernode_columns[TALLEST_SUPERNODE + 1];
    packing values; /* The values are sampled only for SPB_PACKED. */
    exponent_codes exponents;

    /* The following say what to build. */
    layout_kind layout;
    bool is_layout_named; /* A layout that --alg names is built even where it is slow. */
    bool finds_origins;   /* The layout will not run, but its unused values must be 0. */
} matrix_survey;

#endif
