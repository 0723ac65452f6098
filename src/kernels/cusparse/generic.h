/* What the kernels that call cuSPARSE share. Each case has fresh descriptors and workspace. */
#ifndef KERNELS_CUSPARSE_GENERIC_H
#define KERNELS_CUSPARSE_GENERIC_H

#include "base/value.h"
#include "device/cusparse/api.h"
#include "matrix/formats/dense.h"

/* The tables of kernels use these short names, and these parts of initialisers. */
enum {
    DEFAULT = SPB_KERNEL_DEFAULT,
    DETERMINISTIC = SPB_KERNEL_DETERMINISTIC,
    TRANSPOSES = SPB_KERNEL_TRANSPOSES,
    NO_HALVES = SPB_ALL_TYPES & ~SPB_BIT(SPB_F16) & ~SPB_BIT(SPB_BF16)
};
#define ANY_TYPE .types = SPB_ALL_TYPES, .indices = SPB_ALL_INDICES
#define CUSPARSE_KERNEL(its_op, its_format, name, algorithm, its_flags)                            \
    .backend = "cusparse", .place = SPB_DEVICE, .op = (its_op), .format = (its_format),            \
    .alg = (name), .parameter = (algorithm), .flags = (its_flags), .prepare = prepare

/* cuSPARSE's kernels load and store up to this many bytes at once. */
enum { VECTOR_BYTES = 16 };

/* Before 12.8, cuSPARSE fails on CSR with more entries than this, whatever the index width. */
enum { MOST_ENTRIES = INT32_MAX - (1 << 20) };
bool has_too_many_entries(const spb_matrix *a);

/* These are the arguments of one call of cuSPARSE. */
typedef struct {
    pooled_handle *library;
    cusparseOperation_t operation;
    cudaDataType compute_type;
    _Alignas(16) double alpha[2], beta[2]; /* They hold values of the compute type. */
    int algorithm;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x_vector, y_vector;
    cusparseDnMatDescr_t x_matrix, y_matrix;
    const void *x; /* The descriptors of x and y point to these two. */
    void *y;
    void *workspace;
    struct cusparseSpMVOpDescr *op_analysis;
    struct cusparseSpMVOpPlan *op_plan;
} generic_call;

spb_status describe_matrix(const spb_matrix *a, cusparseSpMatDescr_t *descriptor, spb_error *error);

/* Takes a handle and describes A. End the call also after a failure. */
spb_status generic_begin(const spb_problem *problem, generic_call *call, spb_error *error);
void generic_end(generic_call *call);

spb_status generic_describe_vectors(const spb_problem *problem, generic_call *call,
                                    spb_error *error);
spb_status generic_add_workspace(generic_call *call, size_t bytes, spb_plan *plan,
                                 spb_error *error);

/* A plan's calls differ in their scalars, stream, x and y. */
spb_status generic_set_operands(const spb_problem *problem, generic_call *call, spb_error *error);

/* Says whether A is stored by the columns of op(A), so that cuSPARSE adds to y atomically. */
bool generic_scatters(const spb_problem *problem);

/* Withdraws the plan's claim to repeat bit for bit, or declines if the problem needs it. */
spb_status generic_may_vary(const spb_problem *problem, spb_plan *plan, const char *cause,
                            spb_error *error);

/*
 * The state of an SpMV or SpMM is a list of parts, each of which is one call. There are several
 * only if A has too many entries for cuSPARSE, or x too many columns.
 */
typedef spb_status generic_product(const spb_matrix *a, const generic_call *call, spb_error *error);
typedef struct product_part {
    generic_call call; /* It is not begun if A is empty, which cuSPARSE may refuse. */
    generic_product *multiply;
    spb_matrix a;
    void *own_offsets;         /* A block of rows needs offsets that start from 0. */
    size_t x_offset, y_offset; /* These count bytes from the start of x and y. */
    int64_t panels;            /* The call serves this many equal panels of x and y, in turn. */
    size_t x_stride, y_stride; /* These count bytes from one panel to the next. */
    struct product_part *next;
} product_part;

/* Puts a part that covers the whole problem at the head of the plan's list. */
spb_status parts_add(const spb_problem *problem, generic_product *multiply, spb_plan *plan,
                     spb_error *error);
spb_problem part_problem(const spb_problem *whole, const product_part *part);

spb_status parts_run(const spb_problem *problem, void *parts, spb_error *error);
spb_status parts_update(const spb_problem *problem, void *parts, spb_error *error);
void parts_release(void *parts);

#define KERNEL_OF_PARTS(...)                                                                       \
    CUSPARSE_KERNEL(__VA_ARGS__), .run = parts_run, .release = parts_release

#endif
