/* What bears on how fast a matrix can be multiplied. docs/info.md gives each rule. */
#ifndef MATRIX_DIAGNOSIS_DIAGNOSIS_H
#define MATRIX_DIAGNOSIS_DIAGNOSIS_H

#include "base/value.h"
#include "matrix/diagnosis/blocks.h"
#include "matrix/diagnosis/twins.h"
#include "matrix/diagnosis/values.h"
#include "matrix/structure.h"

typedef enum { ROWS_EVEN, ROWS_UNEVEN, ROWS_SKEWED } row_balance;
typedef enum { READS_LOCAL, READS_CACHED, READS_SCATTERED } read_locality;

extern const char *const row_balance_names[], *const read_locality_names[];

typedef struct {
    const spb_matrix *csr;
    structure shape;
    row_balance balance;
    twin_counts twins; /* only if it is square */
    block_structure blocks;
    read_locality locality;
    double x_misses;
    double x_misses_after_rcm; /* NaN unless it is square, and its reads are scattered */
    int64_t distinct_values;   /* as values_count_distinct gives it */
    value_range range;
    type_fit fits[TYPE_COUNT]; /* for each type that type_is_narrower */
} diagnosis;

/* `csr` is f64 or c128, sorted and on the host, and must outlive `found`. */
spb_status diagnose(const spb_matrix *csr, diagnosis *found, spb_error *error);

static inline bool type_is_narrower(spb_type type, spb_type than) {
    return type != than && type_is_complex(type) == type_is_complex(than);
}

/* Whether a type takes every value with all the digits that it has. */
static inline bool is_in_range(type_fit fit) {
    return fit.overflowing + fit.vanishing + fit.subnormal == 0;
}

static inline bool rcm_helps(const diagnosis *found) {
    return found->x_misses_after_rcm < found->x_misses / 2;
}

#endif
