/* All that the harness knows of an operation. Nothing outside this folder asks which one it is. */
#ifndef OPS_OPERATION_H
#define OPS_OPERATION_H

#include "base/observer.h"
#include "base/text.h"
#include "device/contents.h"
#include "matrix/reorder/permutation.h"
#include "matrix/triangle.h"
#include "ops/probe.h"

#include <limits.h>

/* What is to be computed, as the user named it. The matrices are f64 or c128 CSR. */
typedef struct {
    spb_op op;
    spb_trans trans;
    spb_scalar alpha, beta;
    const char *a_name, *b_name, *x_name, *y_name; /* `b_name` is NULL without --b. */
    const char *triangle, *diagonal;
    const spb_matrix *a;
    spb_matrix b, x, y;       /* Each is empty unless it comes from a file or is derived. */
    const permutation *order; /* If A and B were reordered, x and y are to follow them. */
    uint64_t seed;
    const int64_t *nrhs; /* each count of columns that a case will use */
    int nrhs_count;
} op_inputs;

/* What the records of one matrix say of the operation. */
typedef struct {
    const char *b_name, *triangle, *diagonal;
    spb_trans trans;
    bool is_square;
    bool has_counts; /* The counts are known only if some case was verified. */
    int64_t c_nnz, products;
} op_facts;

/* Two lines of the table's heading. An empty one is left out. */
typedef struct {
    char equation[PATH_MAX + 128], counts[192];
} op_heading;

/* The options that an operation takes, which are also the record fields that it fills. */
enum {
    OP_TAKES_X = 1,         /* --x */
    OP_TAKES_Y = 2,         /* --y and --beta */
    OP_TAKES_COLUMNS = 4,   /* --nrhs and --layout */
    OP_TAKES_B = 8,         /* --b */
    OP_TAKES_STORAGE = 256, /* --storage */
    OP_TAKES_TRIANGLE = 16  /* --triangle and --diagonal */
};

/* This byte makes NaN in every value type, and -1 as an index. */
enum { POISON_BYTE = 0xff };

/*
 * How the operands beside A reach a kernel, and how its result comes back. A `host` problem has all
 * its operands on the host, without padding. A `placed` one is what a kernel is handed: its
 * operands are where its A is.
 */
typedef struct {
    /* Before `prepare`, makes x and y as zeros, which the caller frees, or the shape of `*c`. */
    spb_status (*place)(spb_problem *placed, spb_matrix *c, spb_error *error);
    /* Optional. Makes x and y in one allocation. Without this, candidates are not timed. */
    spb_status (*place_scratch)(spb_problem *placed, void **memory, spb_error *error);
    /* Optional. After `prepare`, hands over the values that the set-up must not see. */
    spb_status (*hand_over)(const spb_problem *host, const spb_problem *placed, spb_error *error);
    /* Before a call that is verified, fills with `byte` what the kernel must not read. */
    spb_status (*reset_result)(const spb_problem *host, const spb_problem *placed,
                               const spb_plan *plan, int byte, spb_error *error);
    /* The values of y, with its padding, or of C. */
    value_span (*result_values)(const spb_problem *placed);
    spb_status (*fetch_result)(const spb_problem *placed, op_result *result, spb_error *error);
    /* Counts each operand but A once, which is the least that any kernel can move. */
    double (*bytes_beside_a)(const spb_problem *placed);
} operand_handling;

/*
 * How many conformance cases a shape gets; with a fraction, only some shapes get one. A usual case
 * has the first type and index width that a kernel claims, and a single case has f32. Neither is
 * transposed. A varied case draws its type, width and transpose.
 */
enum { USUAL_CASES, SINGLE_CASES, VARIED_CASES, CASE_KINDS };
typedef struct {
    double small[CASE_KINDS], large[CASE_KINDS];
} case_rates;

/* What the conformance suite tries. */
typedef struct {
    case_rates full, quick;
    /* An infinity in x reaches only the rows that use it or, if it spreads, that use their y. */
    enum { INFINITY_UNTRIED, INFINITY_CONFINED, INFINITY_SPREADS } infinity;
    enum { NO_PACKINGS, SAMPLED_PACKINGS, ALL_PACKINGS } packings; /* that are read back */
    /* Optional. Chooses the inputs beside A. SPB_UNSUPPORTED leaves the shape out. */
    spb_status (*choose_inputs)(op_inputs *inputs, int variation, spb_error *error);
    /* Optional. Makes a fair problem of random values, which are small integers if `is_exact`. */
    void (*adapt_values)(const spb_problem *host, bool is_exact);
} op_conformance;

typedef struct {
    unsigned takes;            /* OP_TAKES_* */
    unsigned formats, types;   /* SPB_BIT of each that a kernel may have */
    bool waits_for_gpu;        /* A graph cannot capture a kernel that waits. */
    bool tries_every_baseline; /* Each algorithm of a baseline runs, and the fastest counts. */
    const char *call_name;     /* Optional. It stands for "multiplications" in a break-even. */
    const char *flop_rule; /* Optional. It says how `flops` counts, unless that is 2 a product. */
    const operand_handling *operands;

    /* Once for a matrix, reads or derives what `inputs` lacks, and refuses what does not fit. */
    spb_status (*complete_inputs)(op_inputs *inputs, const observer *watcher, spb_error *error);
    /* Optional. Finds the narrowest index that holds the result. */
    spb_status (*result_index)(const spb_matrix *op_a, const spb_matrix *b, spb_index *index,
                               spb_error *error);
    /* Once for a type, gives `host` its operands. The caller frees x, y and `*own_matrix`. */
    spb_status (*make_operands)(const op_inputs *inputs, spb_problem *host, spb_matrix *own_matrix,
                                spb_error *error);
    /* `host` has op(A) as untransposed CSR. Its arrays must outlive the reference. */
    spb_status (*compute_reference)(const spb_problem *host, reference *expected, spb_error *error);
    /* Applies the operation's error bound. */
    verdict (*verify)(const reference *expected, const op_result *result);
    /* Leaves `outcome` as it is unless a probe finds fault. */
    spb_status (*probe)(const spb_problem *host, reference *expected, probed_kernel kernel,
                        verdict *outcome, spb_error *error);
    /* Counts one call's flops as if its values were real. */
    double (*flops)(const spb_problem *problem);
    void (*describe)(const op_facts *facts, op_heading *heading);
    op_conformance conformance;
} operation;

/* The first lists are indexed by spb_op, spb_trans and spb_layout. Each ends with NULL. */
extern const operation *const operations[];
extern const char *const op_names[], *const trans_names[], *const layout_names[];

/* Says for --help what each operation computes. */
extern const char op_help[];

/* `name` must be one of op_names. */
const operation *operation_named(const char *name);

/* The first operation that has this OP_TAKES_* flag. */
spb_op op_that_takes(unsigned option);

/* Gives SPB_BAD_INPUT if a kernel's `op` is unknown, or does not go with its format or types. */
spb_status op_check_kernel(const spb_kernel *kernel, spb_error *error);

/* Counts a multiplication and an addition for each of the problem's scalar products. */
double flops_of_products(const spb_problem *problem);

void op_inputs_free(op_inputs *inputs);

static inline const spb_matrix *op_inputs_b(const op_inputs *inputs) {
    return inputs->b.offsets ? &inputs->b : inputs->a;
}

/* The columns of op(A). */
static inline int64_t op_inner_size(const op_inputs *inputs) {
    return inputs->trans == SPB_N ? inputs->a->cols : inputs->a->rows;
}

/* What follows a matrix's letter in an equation. */
static inline const char *trans_mark(spb_trans trans) {
    return trans == SPB_N ? "" : trans == SPB_T ? "^T" : "^H";
}

#endif
