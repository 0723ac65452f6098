/* The types that spbench's harness and its kernels share. */
#ifndef SPBENCH_H
#define SPBENCH_H

#include <stdbool.h>
#include <stdint.h>

#define SPB_VERSION "0.1.0"

typedef enum {
    SPB_OK,
    SPB_BAD_INPUT,    /* a file, an option or an argument is wrong */
    SPB_UNSUPPORTED,  /* a kernel lacks this combination */
    SPB_NO_MEMORY,    /* on the host or the GPU */
    SPB_UNAVAILABLE,  /* no GPU, or a library is missing */
    SPB_CANNOT_WRITE, /* an output file or stream */
    SPB_FAILED        /* a kernel or a library call failed */
} spb_status;

/* Filled whenever a call returns anything but SPB_OK: where, what, and what to do. */
typedef struct {
    char message[2048];
} spb_error;

/* The type of A and x. y has the same type, except that the halves give SPB_F32. */
typedef enum { SPB_F64, SPB_F32, SPB_F16, SPB_BF16, SPB_C64, SPB_C128 } spb_type;
typedef enum { SPB_I32, SPB_I64 } spb_index;
typedef enum { SPB_HOST, SPB_DEVICE } spb_place;

/* SPB_TUNED is a kernel's own layout: it is handed CSR and builds the rest in `prepare`. */
typedef enum { SPB_CSR, SPB_COO, SPB_SELL, SPB_BSR, SPB_TUNED } spb_format;

typedef struct {
    double re, im;
} spb_scalar;

/*
 * A matrix with 0-based indices. Arrays that a format lacks are NULL. What a kernel is handed is
 * sorted by row, then column, and free of duplicates.
 *
 *          offsets                      row_index   col_index       values
 *   CSR    rows + 1                     -           nnz             nnz
 *   COO    -                            nnz         nnz             nnz
 *   SELL   slices + 1, in values        -           stored, or -1   stored, a column at a time
 *   BSR    block rows + 1, in blocks    -           one a block     stored, a block at a time
 */
typedef struct {
    spb_format format;
    spb_place place;
    spb_type type;
    spb_index index;
    int64_t rows, cols;
    int64_t nnz;        /* entries, without padding */
    int64_t stored;     /* values, with padding */
    int64_t block;      /* BSR: rows and columns of a block. SELL: rows of a slice */
    bool column_blocks; /* BSR: each block is column-major */
    void *offsets, *row_index, *col_index, *values;
} spb_matrix;

/*
 * y = alpha A x + beta y, with every array where the kernel runs. With beta = 0, y is not read.
 * For BSR, x and y are padded with zeros to whole blocks.
 */
typedef struct {
    const spb_matrix *a;
    const void *x;
    void *y;
    spb_scalar alpha, beta;
    int threads;        /* host kernels */
    void *stream;       /* GPU kernels: the cudaStream_t for all of their work */
    bool deterministic; /* a kernel that has a choice must repeat bit for bit */
} spb_problem;

/* What `prepare` leaves for `run` and for the record. The harness fills in the defaults. */
typedef struct {
    void *state;
    char variant[48];   /* the algorithm or layout chosen. Default: the kernel's `alg` */
    int64_t bytes;      /* of the matrix, read by one multiplication. Default: all its arrays */
    int64_t stored;     /* values, with padding. Default: the matrix's */
    bool deterministic; /* default: whether the kernel has SPB_KERNEL_DETERMINISTIC */
} spb_plan;

enum {
    SPB_KERNEL_DEFAULT = 1,       /* runs for its back end and format when no algorithm is named */
    SPB_KERNEL_DETERMINISTIC = 2, /* repeats bit for bit, at least when the problem asks */
    SPB_KERNEL_COLUMN_BLOCKS = 4, /* takes BSR with column-major blocks */
    SPB_KERNEL_THREADED = 8       /* uses the problem's `threads` */
};

#define SPB_BIT(value) (1u << (value))
#define SPB_ALL_TYPES (SPB_BIT(SPB_C128 + 1) - 1)
#define SPB_ALL_INDICES (SPB_BIT(SPB_I32) | SPB_BIT(SPB_I64))

/* One algorithm of one back end on one format. It never prints, times or checks results. */
typedef struct spb_kernel {
    const char *backend;
    const char *alg;
    spb_format format;
    spb_place place;
    unsigned types, indices; /* SPB_BIT of each that it takes */
    unsigned flags;          /* SPB_KERNEL_* */
    int parameter;           /* the kernel's own, for kernels that share their functions */

    /* Optional. Must not read x or y. Returns SPB_UNSUPPORTED to decline a problem. */
    spb_status (*prepare)(const struct spb_kernel *kernel, const spb_problem *problem,
                          spb_plan *plan, spb_error *error);
    /* On the GPU it only enqueues work, so that it can be captured in a graph. */
    spb_status (*run)(const spb_problem *problem, void *state, spb_error *error);
    /* Optional. Called if the plan has a state, even after `prepare` failed. */
    void (*release)(void *state);
} spb_kernel;

#endif
