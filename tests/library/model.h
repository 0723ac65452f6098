/* A matrix as a list of entries with small whole values, whose products are exact in every type. */
#ifndef TESTS_LIBRARY_MODEL_H
#define TESTS_LIBRARY_MODEL_H

#include "library/harness.h"

typedef struct {
    int64_t row, col;
    spb_scalar value;
} entry;

typedef struct {
    spb_type type;
    int64_t rows, cols, count;
    entry *entries; /* in the order of the value array */
} model;

typedef struct {
    spb_layout layout;
    int64_t nrhs, x_gap, y_gap; /* a gap is what the leading dimension has beyond a line */
    bool from_host;             /* through spb_spmv_host or spb_spmm_host */
    bool is_vector;             /* through spb_spmv or spb_spmv_host */
} product_shape;

/* Below `limit`, from one sequence, which `reseed` restarts. */
int64_t draw(int64_t limit);
void reseed(int seed);

/* It may be empty, and has duplicates unless it is to be sorted CSR. */
model model_random(spb_type type, spb_format format, bool is_sorted);

/* The pattern of a `gen:` matrix, in CSR's order. */
model model_generated(spb_type type, const char *matrix);
void model_free(model *a);

void model_draw_values(model *a);
size_t model_value_bytes(const model *a);

/* These copies last as those of `placed` do. */
void *model_values(const model *a, spb_place where);
spb_sparse_view model_view(const model *a, spb_format format, spb_place where, spb_index index,
                           int base);

/* Draws new values, updates the plan from `where`, and then spoils the array that it was given. */
void model_update(model *a, spb_spmv_plan *plan, spb_place where);
void model_send_values(const model *a, spb_spmv_plan *plan, spb_place where);

product_shape draw_shape(void);

/* With random scalars and operands, which start on a boundary of 16 bytes or just past one. */
void expect_product_of(const model *a, spb_spmv_plan *plan, spb_trans trans, product_shape shape);
void expect_spmv_of(const model *a, spb_spmv_plan *plan, spb_trans trans);

/* The same for the plan's sibling. */
void expect_sibling_of(const model *a, spb_spmv_plan *plan, spb_trans trans, product_shape shape);

#endif
