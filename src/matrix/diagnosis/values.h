/* Measures the values of a host matrix. */
#ifndef MATRIX_DIAGNOSIS_VALUES_H
#define MATRIX_DIAGNOSIS_VALUES_H

#include "spbench.h"

/* These count the values that a type changes. `rounded` includes the other, disjoint counts. */
typedef struct {
    int64_t rounded;
    int64_t overflowing, vanishing; /* These values become infinite, or 0. */
    int64_t subnormal;              /* These values keep fewer digits than the type has. */
} type_fit;

type_fit values_fit(const spb_matrix *matrix, spb_type type);

typedef struct {
    double smallest, largest; /* They bound the finite magnitudes above 0, or are NaN. */
    int64_t zeros, not_finite;
} value_range;

value_range values_range(const spb_matrix *matrix);

enum { MOST_DISTINCT_VALUES = 1 << 16 };

/* Counts bit patterns. It stops at one more than MOST_DISTINCT_VALUES. */
spb_status values_count_distinct(const spb_matrix *matrix, int64_t *count, spb_error *error);

#endif
