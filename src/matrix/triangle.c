#include "matrix/triangle.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *const triangle_names[] = {"lower", "upper", NULL};
const char *const diagonal_names[] = {
    [DIAGONAL_STORED] = "stored", [DIAGONAL_UNIT] = "unit", [DIAGONAL_DOMINANT] = "dominant", NULL};

triangle_spec triangle_spec_named(const char *triangle, const char *diagonal) {
    triangle_spec spec = {.is_upper = strcmp(triangle, "upper") == 0};
    while (spec.diagonal < DIAGONAL_DOMINANT &&
           strcmp(diagonal_names[spec.diagonal], diagonal) != 0)
        spec.diagonal++;
    return spec;
}

static int64_t first_entry_from(const spb_matrix *csr, int64_t row, int64_t col) {
    return index_search(csr->index, csr->col_index, matrix_offset(csr, row),
                        matrix_offset(csr, row + 1), col);
}

int64_t csr_pivot_at(const spb_matrix *csr, int64_t row) {
    return first_entry_from(csr, row, row);
}

uint64_t csr_find_pivot_fault(const spb_matrix *csr) {
    uint64_t fault = NO_PIVOT_FAULT;
#pragma omp parallel for schedule(static) reduction(min : fault) if (csr->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t at = csr_pivot_at(csr, row);
        bool is_stored = at < matrix_offset(csr, row + 1) && matrix_col(csr, at) == row;
        if (fault == NO_PIVOT_FAULT &&
            (!is_stored || scalar_is_zero(value_get(csr->type, csr->values, at))))
            fault = 2 * row + is_stored;
    }
    return fault;
}

spb_status refuse_pivot_fault(uint64_t fault, const char *advice, spb_error *error) {
    if (fault == NO_PIVOT_FAULT)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the pivot of row %" PRIu64 " is %s, so the triangle is singular: %s",
                fault / 2 + 1, fault % 2 ? "0" : "missing", advice);
}

/* Returns how many entries a row of `a` has on that side of the diagonal. */
static int64_t count_beside_pivot(const spb_matrix *a, bool is_upper, int64_t row) {
    if (row >= a->rows)
        return 0;
    return is_upper ? matrix_offset(a, row + 1) - first_entry_from(a, row, row + 1)
                    : csr_pivot_at(a, row) - matrix_offset(a, row);
}

/* The entries beside a row's pivot lie together, in `a` at `source` and in `t` at `target`. */
typedef struct {
    int64_t source, target, count, pivot;
} row_span;

static inline row_span span_of(const spb_matrix *a, bool is_upper, const spb_matrix *t,
                               int64_t row) {
    int64_t start = matrix_offset(t, row), count = matrix_offset(t, row + 1) - start - 1;
    if (is_upper)
        return (row_span){matrix_offset(a, min64(row + 1, a->rows)) - count, start + 1, count,
                          start};
    return (row_span){matrix_offset(a, min64(row, a->rows)), start, count, start + count};
}

static void copy_span(row_span span, size_t size, void *to, const void *from) {
    if (span.count > 0)
        memcpy((char *)to + span.target * size, (const char *)from + span.source * size,
               span.count * size);
}

spb_status triangle_take_pattern(const spb_matrix *a, bool is_upper, spb_matrix *t,
                                 spb_error *error) {
    spb_status status;
    int64_t size = max64(a->rows, a->cols), *offsets = NULL;
    *t = (spb_matrix){.type = a->type, .index = a->index, .rows = size, .cols = size};
    TRY(ALLOC(offsets, size + 1, error));
#pragma omp parallel for if (a->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < size; row++)
        offsets[row] = count_beside_pivot(a, is_upper, row) + 1;
    t->nnz = t->stored = lengths_to_offsets(offsets, size);
    TRY(matrix_check_index(t, error));
    TRY(matrix_alloc(t, error));
    matrix_set_offsets(t, offsets, size);
#pragma omp parallel for if (a->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < size; row++) {
        row_span span = span_of(a, is_upper, t, row);
        copy_span(span, index_size(t->index), t->col_index, a->col_index);
        index_set(t->index, t->col_index, span.pivot, row);
    }
done:
    free(offsets);
    return status;
}

/* The square of a complex pivot's size could overflow, so its direction and size are taken apart.
 */
static void divide_values(spb_type type, void *values, int64_t first, int64_t end,
                          spb_scalar pivot) {
    if (type == SPB_F64) {
#pragma omp simd
        for (int64_t at = first; at < end; at++)
            ((double *)values)[at] /= pivot.re;
        return;
    }
    if (type == SPB_F32) {
#pragma omp simd
        for (int64_t at = first; at < end; at++)
            ((float *)values)[at] /= (float)pivot.re;
        return;
    }
    double size = hypot(pivot.re, pivot.im), re = pivot.re / size, im = pivot.im / size;
    for (int64_t at = first; at < end; at++) {
        spb_scalar value = value_get(type, values, at);
        value_set(type, values, at,
                  (spb_scalar){(value.re * re + value.im * im) / size,
                               (value.im * re - value.re * im) / size});
    }
}

void triangle_take_values(const spb_matrix *a, triangle_spec spec, const spb_matrix *t) {
    spb_type type = t->type;
#pragma omp parallel for if (a->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < t->rows; row++) {
        row_span span = span_of(a, spec.is_upper, t, row);
        int64_t end = span.target + span.count;
        spb_scalar pivot = {1, 0};
        copy_span(span, type_size(type), t->values, a->values);
        if (triangle_needs_pivots(spec))
            pivot = value_get(type, a->values, span.source + (spec.is_upper ? -1 : span.count));
        for (int64_t at = span.target; spec.diagonal == DIAGONAL_DOMINANT && at < end; at++)
            pivot.re += value_magnitude(type, t->values, at);
        if (spec.diagonal == DIAGONAL_DIVIDED)
            divide_values(type, t->values, span.target, end, pivot);
        value_set(type, t->values, span.pivot,
                  spec.diagonal == DIAGONAL_DIVIDED ? (spb_scalar){1, 0} : pivot);
    }
}

int64_t triangle_find_levels(const spb_matrix *csr, bool is_upper, void *levels) {
    const spb_matrix a = *csr;
    int64_t highest = 0;
    for (int64_t step = 0; step < a.rows; step++) {
        int64_t row = triangle_row_at(&a, is_upper, step), level = 0;
        int64_t start = matrix_offset(&a, row), end = matrix_offset(&a, row + 1);
        for (int64_t at = start; !is_upper && at < end && matrix_col(&a, at) < row; at++)
            level = max64(level, index_get(a.index, levels, matrix_col(&a, at)));
        for (int64_t at = end - 1; is_upper && at >= start && matrix_col(&a, at) > row; at--)
            level = max64(level, index_get(a.index, levels, matrix_col(&a, at)));
        index_set(a.index, levels, row, level + 1);
        highest = max64(highest, level + 1);
    }
    return highest;
}

spb_status triangle_count_levels(const spb_matrix *csr, bool is_upper, int64_t *count,
                                 spb_error *error) {
    void *levels = memory_alloc(csr->rows, index_size(csr->index), error);
    if (!levels)
        return SPB_NO_MEMORY;
    *count = triangle_find_levels(csr, is_upper, levels);
    free(levels);
    return SPB_OK;
}
