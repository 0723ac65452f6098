/* A triangle is one side of a sorted CSR matrix, with every diagonal entry stored. */
#ifndef MATRIX_TRIANGLE_H
#define MATRIX_TRIANGLE_H

#include "spbench.h"

typedef enum {
    DIAGONAL_STORED,
    DIAGONAL_UNIT,
    DIAGONAL_DOMINANT, /* A pivot is 1 plus the magnitudes of the other entries in its row. */
    DIAGONAL_DIVIDED   /* Each row is divided by its stored pivot. */
} diagonal_kind;

typedef struct {
    bool is_upper;
    diagonal_kind diagonal;
} triangle_spec;

/* These are the values of --triangle and --diagonal. Each list ends with NULL. */
extern const char *const triangle_names[], *const diagonal_names[];

triangle_spec triangle_spec_named(const char *triangle, const char *diagonal);

static inline bool triangle_needs_pivots(triangle_spec spec) {
    return spec.diagonal == DIAGONAL_STORED || spec.diagonal == DIAGONAL_DIVIDED;
}

/* Returns the row that substitution solves at this step, or the step of this row. */
static inline int64_t triangle_row_at(const spb_matrix *csr, bool is_upper, int64_t step) {
    return is_upper ? csr->rows - 1 - step : step;
}

/* The rest is for the host. This returns where a row's diagonal entry is, or would be. */
int64_t csr_pivot_at(const spb_matrix *csr, int64_t row);

/*
 * A fault is twice the number of a row without a usable pivot, plus 1 if that is 0 and not missing.
 * So the least fault is that of the first such row.
 */
#define NO_PIVOT_FAULT UINT64_MAX
uint64_t csr_find_pivot_fault(const spb_matrix *csr);

/* Fails with the row and the `advice`, unless there is no fault. */
spb_status refuse_pivot_fault(uint64_t fault, const char *advice, spb_error *error);

/*
 * Makes the triangle's pattern, and room for its values. A matrix that is not square is padded with
 * zeros. Free `t` after a failure too.
 */
spb_status triangle_take_pattern(const spb_matrix *a, bool is_upper, spb_matrix *t,
                                 spb_error *error);

/* If the spec needs pivots, `a` must have them all. */
void triangle_take_values(const spb_matrix *a, triangle_spec spec, const spb_matrix *t);

/*
 * A row's level is 1 more than the highest of the rows that it depends on, on that side of a square
 * matrix's diagonal. Fills `levels`, which has the matrix's index type, and returns the highest.
 */
int64_t triangle_find_levels(const spb_matrix *csr, bool is_upper, void *levels);
spb_status triangle_count_levels(const spb_matrix *csr, bool is_upper, int64_t *count,
                                 spb_error *error);

#endif
