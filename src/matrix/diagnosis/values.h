/* Figures about the values of a host matrix. */
#ifndef MATRIX_DIAGNOSIS_VALUES_H
#define MATRIX_DIAGNOSIS_VALUES_H

#include "spbench.h"

/* How many values a type changes. `rounded` includes the others, which exclude each other. */
typedef struct {
    int64_t rounded;
    int64_t overflowing, vanishing; /* they become infinite, or 0 */
    int64_t subnormal;              /* so they keep fewer digits than the type has */
} type_fit;

type_fit values_fit(const spb_matrix *matrix, spb_type type);

typedef struct {
    double smallest, largest; /* of the finite magnitudes above 0; NaN if there are none */
    int64_t zeros, not_finite;
} value_range;

value_range values_range(const spb_matrix *matrix);

enum { MOST_DISTINCT_VALUES = 1 << 16 };

/* Counts bit patterns. It stops at one more than MOST_DISTINCT_VALUES. */
spb_status values_count_distinct(const spb_matrix *matrix, int64_t *count, spb_error *error);

#endif
