/* Finds what bears on how fast a matrix can be multiplied. docs/info.md gives each rule. */
#ifndef MATRIX_DIAGNOSIS_DIAGNOSIS_H
#define MATRIX_DIAGNOSIS_DIAGNOSIS_H

#include "base/value.h"
#include "matrix/diagnosis/values.h"
#include "matrix/structure.h"
#include "matrix/symmetry.h"

/* An x of this size stays in a core's own cache, however it is read. */
enum { CACHED_X_BYTES = 1 << 19 };
enum { SKEWED_ROW = 32 }; /* A row of so many times the mean holds up its warp. */
static const double MOST_LOCAL_MISSES = 0.25, MOST_EVEN_DEVIATION = 0.25, MOST_ALIGNED_FILL = 1.2;

extern const char *const symmetry_titles[SYMMETRY_KINDS];

/* The mirror image of a(i,j) is a(j,i). The first three counts leave out the diagonal. */
typedef struct {
    int64_t off_diagonal, paired; /* A paired entry has its mirror image stored. */
    symmetry_kind kind;           /* The fewest entries break this symmetry. */
    int64_t matching;             /* So many entries obey it exactly. */
    bool is_exact;                /* No entry breaks it. A stored 0 needs no mirror image. */
    bool is_exact_to_rounding;    /* It holds to 12 digits of both rows' largest values. */
} symmetry_counts;

/* The matrix is square, sorted host CSR. */
spb_status symmetry_measure(const spb_matrix *csr, symmetry_counts *counts, spb_error *error);

typedef struct {
    int64_t size; /* The size is 1 if there are no blocks. */
    bool are_aligned;
    double fill; /* BSR of that size stores so many values for each entry. */
    double
        run_share; /* Unless they are aligned, so many entries are in runs of two rows or more. */
} block_structure;

/* Finds blocks in sorted host CSR. Unaligned ones show as runs of rows with the same columns. */
spb_status blocks_find(const spb_matrix *csr, block_structure *blocks, spb_error *error);

/*
 * Returns the share of the reads of x that need a new cache line, within windows of consecutive
 * entries that are spread over the host CSR matrix. It is NaN if there are no entries.
 */
double x_miss_share(const spb_matrix *csr);

typedef enum { ROWS_EVEN, ROWS_UNEVEN, ROWS_SKEWED } row_balance;
typedef enum { READS_LOCAL, READS_CACHED, READS_SCATTERED } read_locality;

extern const char *const row_balance_names[], *const read_locality_names[];

typedef struct {
    const spb_matrix *csr;
    structure shape;
    row_balance balance;
    symmetry_counts symmetry;           /* Only a square matrix has these counts. */
    int64_t lower_levels, upper_levels; /* Only a square matrix has these too. */
    block_structure blocks;
    read_locality locality;
    double x_misses;
    double x_misses_after_rcm; /* It is NaN unless the matrix is square and its reads scattered. */
    int64_t distinct_values;   /* The count stops above MOST_DISTINCT_VALUES. */
    value_range range;
    type_fit fits[TYPE_COUNT]; /* Only the narrower types are filled in. */
} diagnosis;

/* `csr` is f64 or c128, sorted and on the host, and must outlive `findings`. */
spb_status diagnose(const spb_matrix *csr, diagnosis *findings, spb_error *error);

static inline bool type_is_narrower(spb_type type, spb_type other_type) {
    return type != other_type && type_is_complex(type) == type_is_complex(other_type);
}

/* Returns whether a type takes every value with all the digits that it has. */
static inline bool is_in_range(type_fit fit) {
    return fit.overflowing + fit.vanishing + fit.subnormal == 0;
}

static inline bool rcm_helps(const diagnosis *findings) {
    return findings->x_misses_after_rcm < findings->x_misses / 2;
}

#endif
