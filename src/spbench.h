/* All that a program (docs/library.md) or a plug-in (docs/plugins.md) needs of spbench. */
#ifndef SPBENCH_H
#define SPBENCH_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPB_VERSION "0.3.0"

/* --- Types --- */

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

/*
 * SPB_TUNED and SPB_PACKED are a kernel's own layout: it is handed CSR and builds the rest in
 * `prepare`. A tuned layout keeps every value as it is. A packed one may depend on the values, as
 * long as it gives each back bit for bit.
 */
typedef enum { SPB_CSR, SPB_CSC, SPB_COO, SPB_SELL, SPB_BSR, SPB_TUNED, SPB_PACKED } spb_format;

typedef enum { SPB_SPMV, SPB_SPMM, SPB_SPGEMM, SPB_SPSV } spb_op;

/* op(A) is A, its transpose or its conjugate transpose. Real types never get SPB_H. */
typedef enum { SPB_N, SPB_T, SPB_H } spb_trans;
typedef enum { SPB_ROW_MAJOR, SPB_COLUMN_MAJOR } spb_layout;

typedef struct {
    double re, im;
} spb_scalar;

/*
 * A matrix with 0-based indices. Arrays that a format lacks are NULL. What a kernel is handed is
 * sorted by row, then column (CSC: by column, then row), and free of duplicates.
 *
 *          offsets                      row_index   col_index       values
 *   CSR    rows + 1                     -           nnz             nnz
 *   CSC    cols + 1                     nnz         -               nnz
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

/* --- Kernels --- */

/*
 * Every array is where the kernel runs. A kernel writes only to y or C.
 *
 * SpMV and SpMM: y = alpha op(A) x + beta y. With beta = 0, y is not read. For BSR, x and y are
 * padded with rows of zeros to whole blocks. They have no other gaps.
 *
 * SpGEMM: C = alpha op(A) B, all in CSR. C comes with its size and types, which are those of y.
 * Each run finds its pattern and values anew, unless the plan `keeps_pattern`: sorted, with every
 * entry that a product reaches. The kernel sets C's `nnz`, `stored` and arrays, and owns the
 * arrays.
 *
 * SpSV: op(A) y = alpha x, where A is triangular CSR with every diagonal entry stored.
 */
typedef struct {
    const spb_matrix *a;
    const void *x;
    void *y;
    spb_scalar alpha, beta;
    int threads;        /* host kernels */
    void *stream;       /* GPU kernels: the cudaStream_t for all of their work */
    bool deterministic; /* a kernel that has a choice must repeat bit for bit */
    spb_trans trans;    /* SPB_N unless the kernel has SPB_KERNEL_TRANSPOSES */
    int64_t nrhs;       /* SpMM: the columns of x and y */
    spb_layout layout;  /* SpMM: of both */
    const spb_matrix *b;
    spb_matrix *c;
    int candidate; /* which of the plan's `candidates` to prepare. 0 is the kernel's best guess */
    int64_t products; /* SpGEMM: how many scalar products op(A) B has */
    /* SpMM: values from one row (column, if column-major) to the next. 0 stands for no gaps, and
     * only kernels with SPB_KERNEL_ANY_COLUMNS get anything else. */
    int64_t ldx, ldy;
    bool is_upper; /* SpSV: op(A) is upper triangular, not lower */
    /* Under a --storage that the kernel claims, A with its values in that type; otherwise NULL. It
     * shares the pattern of `a`, whose values are the same numbers. */
    const spb_matrix *narrow_a;
} spb_problem;

/*
 * What `prepare` leaves for `run` and for the record. The harness fills in the defaults. It stays
 * in place until `release`, so a kernel can add what only its first run shows.
 */
typedef struct {
    void *state;
    char variant[48];       /* the algorithm or layout chosen. Default: the kernel's `alg` */
    int64_t bytes;          /* of the matrix, read by one multiplication. Default: all its arrays */
    int64_t stored;         /* values, with padding. Default: the matrix's */
    bool deterministic;     /* default: whether the kernel has SPB_KERNEL_DETERMINISTIC */
    int64_t workspace;      /* bytes of scratch memory. Default: 0 */
    int candidates;         /* how many are worth timing; the fastest is kept. Default: 1 */
    bool depends_on_values; /* other values on this pattern may be slower. Default: false */
    bool keeps_pattern;     /* SpGEMM: `prepare` found C's, and runs give values. Default: false */
    bool holds_values;      /* `run` reads the values only from the state. Default: false */
    int alignment;          /* up to 64 bytes: an x or y without it is copied. Default: 0 */
    spb_type storage;       /* of the values that `run` reads. Default: `narrow_a`'s, or else A's */

    /* The rest is optional, and for benchmarking a library with arrays or streams of its own. */
    void *own_x; /* x is written here, before the timer starts */
    /* Copies the last run's result to y, and does nothing else. It is not timed. */
    spb_status (*copy_result)(void *state, void *y, spb_error *error);
    /* Makes `calls` runs for one sample, which is no graph, and lasts until the GPU is idle. */
    spb_status (*run_batch)(void *state, int64_t calls, spb_error *error);
} spb_plan;

enum {
    SPB_KERNEL_DEFAULT = 1,       /* runs for its back end and format when no algorithm is named */
    SPB_KERNEL_DETERMINISTIC = 2, /* repeats bit for bit, at least when the problem asks */
    SPB_KERNEL_COLUMN_BLOCKS = 4, /* takes BSR with column-major blocks */
    SPB_KERNEL_THREADED = 8,      /* uses the problem's `threads` */
    SPB_KERNEL_TRANSPOSES = 16, /* applies `trans`. Every kernel also has a case that gets op(A) */
    SPB_KERNEL_ANY_COLUMNS = 32 /* SpMM: `run` also takes a smaller nrhs, and any ldx and ldy */
};

#define SPB_BIT(value) (1u << (value))
/* This flag claims a storage: the kernel then gets `narrow_a` in that type, for any wider one. */
#define SPB_KERNEL_STORAGE(type) SPB_BIT(16 + (type))
#define SPB_ALL_TYPES (SPB_BIT(SPB_C128 + 1) - 1)
#define SPB_ALL_INDICES (SPB_BIT(SPB_I32) | SPB_BIT(SPB_I64))

/* One algorithm of one back end for one operation and format. It never prints, times or checks
 * results. */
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
    /* On the GPU, all but SpGEMM only enqueue work, so that a graph can capture them. */
    spb_status (*run)(const spb_problem *problem, void *state, spb_error *error);
    /* Optional. Called if the plan has a state, even after `prepare` failed. */
    void (*release)(void *state);

    spb_op op;

    /*
     * Optional, for spb_spmv_update. `problem->a` is the prepared matrix with new values, perhaps
     * at another address. Without this, or after SPB_UNSUPPORTED, the kernel is prepared anew.
     */
    spb_status (*update)(const spb_problem *problem, void *state, spb_error *error);
    /*
     * Optional, and called only after an update. Writes what the state holds to `values`, in the
     * matrix's order. With it, a plan that `holds_values` is spared a second copy in each update.
     */
    spb_status (*read_values)(const spb_problem *problem, void *state, void *values,
                              spb_error *error);
} spb_kernel;

/*
 * The structs above grow only at their ends, and SPB_PLUGIN records their sizes. This number rises
 * with any other change. A plug-in with another number, or another spb_kernel, must be rebuilt.
 */
#define SPB_PLUGIN_INTERFACE 3

typedef struct {
    int interface_version;
    int count;
    const spb_kernel *kernels;
    uint32_t kernel_size, problem_size, plan_size, matrix_size;
} spb_plugin;

extern __attribute__((visibility("default"))) const spb_plugin spbench_plugin;

#ifdef __cplusplus
#define SPB_C_LINKAGE extern "C"
#else
#define SPB_C_LINKAGE
#endif

/* Makes a shared object a plug-in. `array` holds its kernels. */
#define SPB_PLUGIN(array)                                                                          \
    SPB_C_LINKAGE const spb_plugin spbench_plugin = {SPB_PLUGIN_INTERFACE,                         \
                                                     sizeof(array) / sizeof((array)[0]),           \
                                                     array,                                        \
                                                     sizeof(spb_kernel),                           \
                                                     sizeof(spb_problem),                          \
                                                     sizeof(spb_plan),                             \
                                                     sizeof(spb_matrix)}

/* --- The library --- */

/*
 * `options` are the command's own, as in {"--type=f32", "--deterministic", NULL}. `options`,
 * `listener` and `error` may be NULL. A call that fails leaves NULL in its result.
 */

typedef struct spb_csr spb_csr;
typedef struct spb_spmv_plan spb_spmv_plan;
typedef struct spb_spgemm_plan spb_spgemm_plan;

/* A program's own CSR arrays. */
typedef struct {
    spb_place place;
    spb_type type;
    spb_index index;
    int base; /* what offsets and columns count from: 0 or 1 */
    int64_t rows, cols, nnz;
    const void *offsets, *columns, *values;
} spb_csr_view;

/* A program's own CSR, CSC or COO arrays, named as in spb_matrix. Those a format lacks are NULL. */
typedef struct {
    spb_format format;
    spb_place place;
    spb_type type;
    spb_index index;
    int base; /* what offsets and indices count from: 0 or 1 */
    int64_t rows, cols, nnz;
    const void *offsets, *row_index, *col_index, *values;
} spb_sparse_view;

/* What a plan multiplies by, and how. It may grow at its end. */
typedef struct {
    spb_place place;     /* of x and y */
    spb_type type;       /* of the values and x */
    spb_trans trans;     /* as it was asked for */
    int64_t rows, cols;  /* of op(A) */
    int64_t value_count; /* how many values an update takes */
    const char *backend, *format, *alg;
    int64_t block; /* of BSR or SELL, or 0 */
    int threads;   /* as asked for or chosen by `fastest`; 0 leaves them to the product's size */
    bool transposes_natively;
    spb_type storage;      /* what the values are rounded to */
    spb_type storage_used; /* in which SpMV reads them: `type` if its layout has no narrow form */
} spb_spmv_info;

/* A factor's new values: those of `matrix` or, if that is NULL, an array as for spb_spmv_update. */
typedef struct {
    const spb_csr *matrix;
    const void *values;
    int64_t count;
    spb_place place;
} spb_factor_values;

/* A benchmark case's record. Missing text is "", and a missing figure NaN. */
typedef struct {
    const char *json; /* every field, as --output=json prints them */
    const char *backend, *format, *variant, *status, *reason;
    double time_us, gflops;
} spb_record;

/* Either function may be NULL. What they are handed is valid only during the call. */
typedef struct {
    bool (*on_record)(void *context, const spb_record *record); /* false stops the run */
    void (*on_warning)(void *context, const char *message);
    void *context;
} spb_listener;

const char *spb_version(void);

/* `path` is as for --cusparse, or NULL. Needs no GPU. */
spb_status spb_cusparse_version(const char *path, char version[32], spb_error *error);

/*
 * A file, `ss:` or `gen:`, on the host. Options: type, index, tile, seed, reader, threads,
 * from, variable, base, undirected, columns, first-line, rectangular, renumber, petsc-scalar,
 * petsc-storage.
 */
spb_status spb_csr_read(const char *matrix, const char *const *options,
                        const spb_listener *listener, spb_csr **a, spb_error *error);

/*
 * Checks and borrows the arrays, which must not change while `a` lives, except for values that each
 * plan is then updated with. Options: threads.
 */
spb_status spb_csr_wrap(const spb_csr_view *view, const char *const *options, spb_csr **a,
                        spb_error *error);

/* The same for CSR, CSC or COO. All but sorted CSR is copied, and its duplicates are summed. */
spb_status spb_csr_assemble(const spb_sparse_view *view, const char *const *options, spb_csr **a,
                            spb_error *error);

/* 0-based, sorted and free of duplicates. Valid while `a` lives. */
const spb_matrix *spb_csr_arrays(const spb_csr *a);
void spb_csr_free(spb_csr *a);

/*
 * Chooses and builds a layout. `a` must outlive the plan. Options: backend (default: cpu or cuda,
 * where `a` is), format (default: tuned; or fastest), block, slice, alg, trans, transpose, threads,
 * deterministic, storage, max-time, cusparse, plugin; and type and index, which must be the
 * matrix's.
 */
spb_status spb_spmv_prepare(const spb_csr *a, const char *const *options, spb_spmv_plan **plan,
                            spb_error *error);

/* The layout or algorithm that was chosen. */
const char *spb_spmv_variant(const spb_spmv_plan *plan);

/* Valid while the plan lives. NULL for NULL. */
const spb_spmv_info *spb_spmv_describe(const spb_spmv_plan *plan);

/*
 * The plan for A, its transpose or its conjugate transpose, with the options of `plan`. It is built
 * at the first request. The two share their updates, and it goes when the prepared one is freed.
 */
spb_status spb_spmv_for_trans(spb_spmv_plan *plan, spb_trans trans, spb_spmv_plan **sibling,
                              spb_error *error);

/*
 * y = alpha op(A) x + beta y, with x and y where the plan runs. On the GPU it only enqueues its
 * work on `stream`, a cudaStream_t. Calls that share a plan take turns, whatever their threads
 * and streams.
 */
spb_status spb_spmv(spb_spmv_plan *plan, spb_scalar alpha, const void *x, spb_scalar beta, void *y,
                    void *stream, spb_error *error);

/* The same with x and y on the host, wherever the plan runs. It returns when y is complete. */
spb_status spb_spmv_host(spb_spmv_plan *plan, spb_scalar alpha, const void *x, spb_scalar beta,
                         void *y, spb_error *error);

/*
 * The same for `nrhs` columns. `ldx` and `ldy` count values from one row (column, if column-major)
 * to the next; 0 stands for no gaps. The first call for a layout, or with more columns than before,
 * does spb_spmm_prepare's work.
 */
spb_status spb_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_scalar alpha,
                    const void *x, int64_t ldx, spb_scalar beta, void *y, int64_t ldy, void *stream,
                    spb_error *error);
spb_status spb_spmm_host(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_scalar alpha,
                         const void *x, int64_t ldx, spb_scalar beta, void *y, int64_t ldy,
                         spb_error *error);

/*
 * Builds what spb_spmm needs for this shape, so that it then only enqueues work on the GPU. That
 * may free the kernel for another shape, and with it what a graph has captured.
 */
spb_status spb_spmm_prepare(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_error *error);

/*
 * Copies new values for the same pattern: `count` of the matrix's type, in the order of the array
 * that the matrix was made from. They are in `place`, wherever the plan runs. Work on the GPU goes
 * to `stream`; values on the host may change as soon as this returns.
 */
spb_status spb_spmv_update(spb_spmv_plan *plan, const void *values, int64_t count, spb_place place,
                           void *stream, spb_error *error);

/*
 * Copies the values of a matrix with the plan's type and pattern, whatever the order of the arrays
 * that either was made from. It checks the pattern, and returns when the update is complete.
 */
spb_status spb_spmv_update_from(spb_spmv_plan *plan, const spb_csr *a, spb_error *error);

/* Does nothing to a sibling from spb_spmv_for_trans. */
void spb_spmv_free(spb_spmv_plan *plan);

/*
 * These make the plan of an inverse: that of op(T), for a triangle T of `a`, or that of a symmetric
 * Gauss-Seidel sweep from zero. Every function of plans takes it, with beta = 0. Options: those of
 * spb_spmv_prepare but block, slice, storage and transpose; for spb_spsv_prepare also triangle and
 * diagonal.
 */
spb_status spb_spsv_prepare(const spb_csr *a, const char *const *options, spb_spmv_plan **plan,
                            spb_error *error);
spb_status spb_gauss_seidel_prepare(const spb_csr *a, const char *const *options,
                                    spb_spmv_plan **plan, spb_error *error);

/* Solves op(T) y = alpha x, or sweeps, with such a plan. The rest is as for spb_spmv. */
spb_status spb_spsv(spb_spmv_plan *plan, spb_scalar alpha, const void *x, void *y, void *stream,
                    spb_error *error);
spb_status spb_spsv_host(spb_spmv_plan *plan, spb_scalar alpha, const void *x, void *y,
                         spb_error *error);

/*
 * Computes C = op(A) B. The factors have one type, and must outlive the plan. Options: backend
 * (default: cpu or cuda, where both are), alg, trans, threads, deterministic, index (C's; default:
 * the narrowest that holds C and the factors).
 */
spb_status spb_spgemm_prepare(const spb_csr *a, const spb_csr *b, const char *const *options,
                              spb_spgemm_plan **plan, spb_error *error);

/* C is where the plan runs, and goes with the plan. Each update changes its values in place. */
spb_status spb_spgemm_result(spb_spgemm_plan *plan, const spb_csr **c, spb_error *error);

/* Copies C to arrays in `place`, but for those that are NULL. It returns when they are complete. */
spb_status spb_spgemm_copy_result(spb_spgemm_plan *plan, void *offsets, void *columns, void *values,
                                  spb_place place, void *stream, spb_error *error);

/*
 * Computes C's values anew. A factor that gets NULL keeps its values, and a matrix must have its
 * factor's type and pattern. Work on the GPU goes to `stream`, and is complete on return.
 */
spb_status spb_spgemm_update(spb_spgemm_plan *plan, const spb_factor_values *a,
                             const spb_factor_values *b, void *stream, spb_error *error);
void spb_spgemm_free(spb_spgemm_plan *plan);

/*
 * Times and verifies as the command does: on `a` under the name `matrix`, or, if `a` is NULL, on
 * what `matrix` names. How each case went is in its record, not in the status.
 */
spb_status spb_run(const char *matrix, const spb_csr *a, const char *const *options,
                   const spb_listener *listener, spb_error *error);

/* The same for SpGEMM on `b`, under the name that --b gives. With a NULL `b` it is spb_run. */
spb_status spb_run_with_b(const char *matrix, const spb_csr *a, const spb_csr *b,
                          const char *const *options, const spb_listener *listener,
                          spb_error *error);

/* The same with the program's own kernels, for this run only. `plugin` and `b` may be NULL. */
spb_status spb_run_with_plugin(const char *matrix, const spb_csr *a, const spb_csr *b,
                               const spb_plugin *plugin, const char *const *options,
                               const spb_listener *listener, spb_error *error);

#ifdef __cplusplus
}
#endif

#endif
