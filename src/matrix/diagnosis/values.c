#include "matrix/diagnosis/values.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { HASH_SLOTS = 4 * MOST_DISTINCT_VALUES };

type_fit values_fit(const spb_matrix *matrix, spb_type type) {
    int64_t rounded = 0, overflowing = 0, vanishing = 0, subnormal = 0;
    double normal = type_smallest_normal(type);
#pragma omp parallel for reduction(+ : rounded, overflowing, vanishing, subnormal)                 \
    if (matrix->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < matrix->nnz; at++) {
        spb_scalar value = value_get(matrix->type, matrix->values, at);
        spb_scalar stored_value = value_rounded(type, value);
        if (!scalar_is_finite(value) ||
            (stored_value.re == value.re && stored_value.im == value.im))
            continue;
        rounded++;
        overflowing += !scalar_is_finite(stored_value);
        vanishing += scalar_is_zero(stored_value);
        subnormal += !scalar_is_zero(stored_value) && fabs(stored_value.re) < normal &&
                     fabs(stored_value.im) < normal;
    }
    return (type_fit){.rounded = rounded,
                      .overflowing = overflowing,
                      .vanishing = vanishing,
                      .subnormal = subnormal};
}

value_range values_range(const spb_matrix *matrix) {
    double smallest = INFINITY, largest = 0;
    int64_t zeros = 0, not_finite = 0;
#pragma omp parallel for reduction(min : smallest) reduction(max : largest)                        \
    reduction(+ : zeros, not_finite) if (matrix->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < matrix->nnz; at++) {
        spb_scalar value = value_get(matrix->type, matrix->values, at);
        double size = value.im == 0 ? fabs(value.re) : fmin(hypot(value.re, value.im), DBL_MAX);
        zeros += scalar_is_zero(value);
        not_finite += !scalar_is_finite(value);
        if (scalar_is_finite(value) && size > 0) {
            smallest = fmin(smallest, size);
            largest = fmax(largest, size);
        }
    }
    return (value_range){.smallest = largest > 0 ? smallest : NAN,
                         .largest = largest > 0 ? largest : NAN,
                         .zeros = zeros,
                         .not_finite = not_finite};
}

typedef struct {
    uint64_t bits[2];
    bool is_taken;
} hash_slot;

/* Returns whether the value is new. */
static bool insert(hash_slot *slots, spb_scalar value) {
    hash_slot new_slot = {.is_taken = true};
    memcpy(new_slot.bits, &value, sizeof new_slot.bits);
    int64_t at = random_below(random_bits(0, new_slot.bits[1]), new_slot.bits[0], HASH_SLOTS);
    for (; slots[at].is_taken; at = (at + 1) % HASH_SLOTS)
        if (memcmp(slots[at].bits, new_slot.bits, sizeof new_slot.bits) == 0)
            return false;
    slots[at] = new_slot;
    return true;
}

spb_status values_count_distinct(const spb_matrix *matrix, int64_t *count, spb_error *error) {
    hash_slot *slots;
    RETURN_IF_FAILED(ALLOC_ZEROED(slots, HASH_SLOTS, error));
    *count = 0;
    for (int64_t at = 0; at < matrix->nnz && *count <= MOST_DISTINCT_VALUES; at++)
        *count += insert(slots, value_get(matrix->type, matrix->values, at));
    free(slots);
    return SPB_OK;
}
