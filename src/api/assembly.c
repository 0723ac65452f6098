#include "api/assembly.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/assemble/canonical.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WORTH_THREADS = 1 << 16 };

/* In f64 or c128, as sorting wants it, and with the entries in their given order. */
static spb_status to_checked_coo(const spb_matrix *given, int base, spb_matrix *coo,
                                 spb_error *error) {
    spb_type wide = type_is_complex(given->type) ? SPB_C128 : SPB_F64;
    RETURN_IF_FAILED(matrix_cast(given, wide, given->index, coo, error));
    return coo->format == SPB_COO ? coo_check(coo, error) : compressed_accept(coo, base, error);
}

static void find_targets(const spb_matrix *coo, const spb_matrix *csr, spb_index index,
                         void *targets) {
#pragma omp parallel for if (coo->nnz > WORTH_THREADS)
    for (int64_t at = 0; at < coo->nnz; at++) {
        int64_t row = matrix_row(coo, at);
        index_set(index, targets, at,
                  index_search(csr->index, csr->col_index, matrix_offset(csr, row),
                               matrix_offset(csr, row + 1), matrix_col(coo, at)));
    }
}

static void invert(const void *targets, value_map *map) {
#pragma omp parallel for if (map->count > WORTH_THREADS)
    for (int64_t at = 0; at < map->count; at++)
        index_set(map->index, map->origins, index_get(map->index, targets, at), at + 1);
}

static int64_t add_to(spb_index index, void *array, int64_t at, int64_t term) {
    int64_t sum = index_get(index, array, at) + term;
    index_set(index, array, at, sum);
    return sum;
}

/* A counting sort, which keeps duplicates in the order that they are summed in. */
static void invert_with_duplicates(const void *targets, int64_t count, value_map *map) {
    spb_index index = map->index;
    for (int64_t at = 0; at < count; at++)
        add_to(index, map->starts, index_get(index, targets, at), 1);
    for (int64_t at = 0; at < map->count; at++)
        add_to(index, map->starts, at + 1, index_get(index, map->starts, at));
    for (int64_t at = count - 1; at >= 0; at--)
        index_set(index, map->origins,
                  add_to(index, map->starts, index_get(index, targets, at), -1), at + 1);
}

static spb_status find_origins(const spb_matrix *coo, const spb_matrix *csr, value_map *map,
                               spb_error *error) {
    *map = (value_map){.place = SPB_HOST, .index = index_for(coo->nnz), .count = csr->nnz};
    size_t size = index_size(map->index);
    bool has_duplicates = csr->nnz < coo->nnz;
    map->origins = memory_alloc(coo->nnz, size, error);
    if (has_duplicates)
        map->starts = memory_zeroed(csr->nnz + 1, size, error);
    if (!map->origins || (has_duplicates && !map->starts))
        return SPB_NO_MEMORY;
    void *targets = memory_alloc(coo->nnz, size, error);
    if (!targets)
        return SPB_NO_MEMORY;
    find_targets(coo, csr, map->index, targets);
    if (has_duplicates)
        invert_with_duplicates(targets, coo->nnz, map);
    else
        invert(targets, map);
    free(targets);
    return SPB_OK;
}

static bool sum_overflows(const value_map *map, int64_t at, spb_type type, const void *values) {
    int64_t first = index_get(map->index, map->starts, at);
    int64_t end = index_get(map->index, map->starts, at + 1);
    spb_scalar sum = {0, 0};
    if (end - first < 2)
        return false;
    for (int64_t next = first; next < end; next++) {
        spb_scalar term = value_get(type, values, index_get(map->index, map->origins, next) - 1);
        if (!scalar_is_finite(term))
            return false;
        sum = (spb_scalar){sum.re + term.re, sum.im + term.im};
    }
    return !scalar_is_finite(value_rounded(type, sum));
}

spb_status assembly_check_sums(const value_map *map, spb_type type, const void *values,
                               spb_error *error) {
    int64_t count = map->starts ? map->count : 0, origin = 0;
#pragma omp parallel for reduction(max : origin) if (count > WORTH_THREADS)
    for (int64_t at = 0; at < count; at++)
        if (sum_overflows(map, at, type, values))
            origin = max64(origin, index_get(map->index, map->origins,
                                             index_get(map->index, map->starts, at)));
    return assembly_refuse_sum(origin, type, error);
}

spb_status assembly_refuse_sum(int64_t origin, spb_type type, spb_error *error) {
    if (origin == 0)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the sum of value %" PRId64 " (counted from 0) and its duplicates overflows %s",
                origin - 1, type_names[type]);
}

spb_status assemble_entries(const spb_matrix *given, int base, spb_matrix *csr, value_map *origins,
                            spb_error *error) {
    spb_status status;
    spb_matrix coo = {0}, wide = {0};
    bool is_sorted = false;
    if (given->format == SPB_CSR)
        RETURN_IF_FAILED(csr_check(given, base, &is_sorted, error));
    if (is_sorted)
        return SPB_OK;
    TRY(to_checked_coo(given, base, &coo, error));
    TRY(coo_to_csr(&coo, &wide, error));
    TRY(find_origins(&coo, &wide, origins, error));
    TRY(assembly_check_sums(origins, given->type, given->values, error));
    matrix_free(&coo);
    TRY(matrix_cast(&wide, given->type, given->index, csr, error));
done:
    matrix_free(&coo);
    matrix_free(&wide);
    return status;
}
