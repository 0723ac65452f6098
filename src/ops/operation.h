/* All that the harness knows of an operation. Nothing outside this folder asks which one it is. */
#ifndef OPS_OPERATION_H
#define OPS_OPERATION_H

#include "base/observer.h"
#include "base/text.h"
#include "device/contents.h"
#include "matrix/reorder/permutation.h"
#include "ops/probe.h"

#include <limits.h>

/* The operands as the user named them, and those that come from files: f64 or c128 CSR. */
typedef struct {
    const char *a_name, *b_name, *x_name, *y_name; /* `b_name` is NULL without --b */
    const spb_matrix *a;
    spb_matrix b, x, y;
    const permutation *order; /* NULL, or that of A and B, which x and y are to follow */
    spb_trans trans;
    uint64_t seed;
    const int64_t *nrhs; /* each count of columns that a case will use */
    int nrhs_count;
} op_inputs;

/* What the records of one matrix say of the product. */
typedef struct {
    const char *b_name;
    spb_trans trans;
    bool is_square;
    bool has_counts; /* some case was verified */
    int64_t c_nnz, products;
} op_facts;

/* Two lines of the table's heading. An empty one is left out. */
typedef struct {
    char product[PATH_MAX + 128], counts[192];
} op_heading;

/* The options that an operation takes, which are also the record fields that it fills. */
enum {
    OP_TAKES_VECTORS = 1, /* --x, --y and --beta */
    OP_TAKES_COLUMNS = 2, /* --nrhs and --layout */
    OP_TAKES_B = 4        /* --b */
};

/* NaN in every value type, and -1 as an index. */
enum { POISON_BYTE = 0xff };

/*
 * A `host` problem has all its operands on the host, without padding. A `placed` one is what a
 * kernel is handed: its operands are where its A is.
 */
typedef struct {
    const char *equation;
    unsigned takes;   /* OP_TAKES_* */
    unsigned formats; /* SPB_BIT of each that a kernel may have */
    int64_t usual_nrhs;
    bool waits_for_gpu; /* so a graph cannot capture it */

    /* Once for a matrix: reads or derives what `inputs` lacks, and checks the sizes. */
    spb_status (*complete_inputs)(op_inputs *inputs, const observer *watcher, spb_error *error);
    /* Optional. The narrowest index that holds the result. */
    spb_status (*result_index)(const spb_matrix *op_a, const spb_matrix *b, spb_index *index,
                               spb_error *error);

    /* Once for a type: gives `host` its operands beside A. The caller frees x, y and `*b`. */
    spb_status (*make_operands)(const op_inputs *inputs, spb_problem *host, spb_matrix *b,
                                spb_error *error);
    /* `host` has op(A) as untransposed CSR, which must outlive the reference. */
    spb_status (*compute_reference)(const spb_problem *host, reference *expected, spb_error *error);

    /* Before a kernel's `prepare`: x and y as zeros, which the caller frees, or the shape of `*c`.
     */
    spb_status (*place_operands)(spb_problem *placed, spb_matrix *c, spb_error *error);
    /* Optional. The same in one allocation, for timing. Without it, candidates are not timed. */
    spb_status (*place_scratch)(spb_problem *placed, void **memory, spb_error *error);
    /* Optional. After `prepare`: hands over the values that it must not see. */
    spb_status (*fill_operands)(const spb_problem *host, const spb_problem *placed,
                                spb_error *error);

    /* Before a multiplication that is verified: fills with `byte` what it must not read. */
    spb_status (*reset_result)(const spb_problem *host, const spb_problem *placed,
                               const spb_plan *plan, int byte, spb_error *error);
    /* After it. The values are those of y, with its padding, or of C. */
    value_span (*result_values)(const spb_problem *placed);
    spb_status (*fetch_result)(const spb_problem *placed, op_result *result, spb_error *error);
    verdict (*verify)(const reference *expected, const op_result *result);
    /* Leaves `outcome` as it is unless a probe finds fault. */
    spb_status (*probe)(const spb_problem *host, reference *expected, probed_kernel kernel,
                        verdict *outcome, spb_error *error);

    /* Each operand but A once, which is the least that any kernel can move. */
    double (*bytes_beside_a)(const spb_problem *placed);
    void (*describe)(const op_facts *facts, op_heading *heading);
} operation;

/* By spb_op, spb_trans and spb_layout. Each list ends with NULL. */
extern const operation *const operations[];
extern const char *const op_names[], *const trans_names[], *const layout_names[];

/* For --help: what each operation computes. */
extern const char op_help[];

/* The name of the first operation that has this OP_TAKES_* flag. */
const char *op_that_takes(unsigned option);

/* SPB_BAD_INPUT if a kernel's `op` is unknown, or does not go with its `format`. */
spb_status op_check_kernel(const spb_kernel *kernel, spb_error *error);

void op_inputs_free(op_inputs *inputs);

static inline const spb_matrix *op_inputs_b(const op_inputs *inputs) {
    return inputs->b.offsets ? &inputs->b : inputs->a;
}

/* The columns of op(A). */
static inline int64_t op_inner_size(const op_inputs *inputs) {
    return inputs->trans == SPB_N ? inputs->a->cols : inputs->a->rows;
}

static inline const char *op_a_symbol(spb_trans trans) {
    return trans == SPB_N ? "A" : trans == SPB_T ? "A^T" : "A^H";
}

#endif
