#include "io/symmetry.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "io/coo_room.h"
#include "matrix/matrix.h"

#include <stdlib.h>

enum { PARTS = 256 };

spb_status symmetry_check_diagonal(symmetry_kind symmetry, spb_scalar value, spb_error *error) {
    if (symmetry == SKEW_SYMMETRIC && !scalar_is_zero(value))
        return FAIL(error, SPB_BAD_INPUT, "the diagonal of a skew-symmetric matrix must be zero");
    if (symmetry == HERMITIAN && value.im != 0)
        return FAIL(error, SPB_BAD_INPUT, "the diagonal of a hermitian matrix must be real");
    return SPB_OK;
}

static bool has_both_triangles(const spb_matrix *coo) {
    int lower = 0, upper = 0;
#pragma omp parallel for reduction(| : lower, upper) if (coo->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < coo->nnz; at++) {
        lower |= matrix_row(coo, at) > matrix_col(coo, at);
        upper |= matrix_row(coo, at) < matrix_col(coo, at);
    }
    return lower && upper;
}

/* This hash table holds the first entry, plus 1, at each pair of mirrored places. */
typedef struct {
    spb_index width;
    int64_t size;
    void *slots;
} pair_table;

static int64_t first_of_pair(pair_table *table, const spb_matrix *coo, int64_t at) {
    int64_t row = matrix_row(coo, at), col = matrix_col(coo, at);
    uint64_t key = random_bits(0, (uint64_t)min64(row, col));
    int64_t slot = random_below(key, (uint64_t)max64(row, col), table->size), other;
    while ((other = index_get(table->width, table->slots, slot) - 1) >= 0) {
        int64_t other_row = matrix_row(coo, other), other_col = matrix_col(coo, other);
        if ((other_row == row && other_col == col) || (other_row == col && other_col == row))
            return other;
        slot = slot + 1 < table->size ? slot + 1 : 0;
    }
    index_set(table->width, table->slots, slot, at + 1);
    return at;
}

spb_status symmetry_find_mirrored(const spb_matrix *coo, int64_t *position, spb_error *error) {
    *position = -1;
    if (!has_both_triangles(coo))
        return SPB_OK;
    pair_table table = {.width = index_for(coo->nnz), .size = 2 * coo->nnz};
    table.slots = memory_zeroed(table.size, index_size(table.width), error);
    if (!table.slots)
        return SPB_NO_MEMORY;
    for (int64_t at = 0; at < coo->nnz && *position < 0; at++)
        if (matrix_row(coo, first_of_pair(&table, coo, at)) != matrix_row(coo, at))
            *position = at;
    free(table.slots);
    return SPB_OK;
}

static int64_t count_off_diagonal(const spb_matrix *coo, int part) {
    int64_t count = 0, end = part_start(coo->nnz, part + 1, PARTS);
    for (int64_t at = part_start(coo->nnz, part, PARTS); at < end; at++)
        count += matrix_row(coo, at) != matrix_col(coo, at);
    return count;
}

static void mirror_part(spb_matrix coo, symmetry_kind symmetry, int part, int64_t to) {
    int64_t end = part_start(coo.nnz, part + 1, PARTS);
    for (int64_t at = part_start(coo.nnz, part, PARTS); at < end; at++) {
        int64_t row = matrix_row(&coo, at), col = matrix_col(&coo, at);
        if (row == col)
            continue;
        index_set(coo.index, coo.row_index, to, col);
        index_set(coo.index, coo.col_index, to, row);
        spb_scalar value = value_get(coo.type, coo.values, at);
        value_set(coo.type, coo.values, to++, mirror_value(value, symmetry));
    }
}

spb_status symmetry_expand(spb_matrix *coo, symmetry_kind symmetry, spb_error *error) {
    int64_t starts[PARTS + 1] = {coo->nnz};
#pragma omp parallel for if (coo->nnz > PARALLEL_ENTRIES)
    for (int part = 0; part < PARTS; part++)
        starts[part + 1] = count_off_diagonal(coo, part);
    for (int part = 0; part < PARTS; part++)
        starts[part + 1] += starts[part];
    if (starts[PARTS] > coo->stored)
        RETURN_IF_FAILED(coo_make_room(coo, starts[PARTS], error));
#pragma omp parallel for if (coo->nnz > PARALLEL_ENTRIES)
    for (int part = 0; part < PARTS; part++)
        mirror_part(*coo, symmetry, part, starts[part]);
    coo->nnz = starts[PARTS];
    return SPB_OK;
}
