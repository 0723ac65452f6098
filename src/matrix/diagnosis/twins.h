/* How symmetric a matrix is: each entry against its twin across the diagonal. */
#ifndef MATRIX_DIAGNOSIS_TWINS_H
#define MATRIX_DIAGNOSIS_TWINS_H

#include "spbench.h"

/* What a value is to its twin. The two bits say: negated, conjugated. */
typedef enum {
    TWIN_EQUAL,
    TWIN_NEGATED,
    TWIN_CONJUGATE,
    TWIN_NEGATED_CONJUGATE,
    TWIN_KINDS
} twin_kind;

/* "symmetric", "skew-symmetric" and so on. */
extern const char *const twin_kind_names[TWIN_KINDS];

/* An entry on the diagonal is its own twin. */
typedef struct {
    int64_t off_diagonal, paired; /* entries off the diagonal; those of them that have a twin */
    twin_kind kind;               /* that the fewest entries break */
    int64_t matching;             /* the entries off the diagonal that obey it exactly */
    bool is_exact;                /* no entry breaks it; a stored 0 needs no twin */
    bool is_exact_to_rounding;    /* the same to 12 digits of both rows' largest values */
} twin_counts;

/* For square, sorted host CSR. */
spb_status twins_count(const spb_matrix *csr, twin_counts *counts, spb_error *error);

#endif
