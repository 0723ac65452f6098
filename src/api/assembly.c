/* A program's entries in any order, as sorted CSR that remembers where each value came from. */
#include "api/csr.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/assemble/canonical.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WORTH_THREADS = 1 << 16 };

/* Sorting takes f64 or c128. The entries keep the order of the program's arrays. */
static spb_status to_checked_coo(const spb_matrix *entries, int base, spb_matrix *coo,
                                 spb_error *error) {
    spb_type wide_type = type_is_complex(entries->type) ? SPB_C128 : SPB_F64;
    RETURN_IF_FAILED(matrix_cast(entries, wide_type, entries->index, coo, error));
    return coo->format == SPB_COO ? coo_check(coo, error) : compressed_accept(coo, base, error);
}

/* An entry's target is the position in `csr` to which its value goes. */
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

static void invert_targets(const void *targets, value_map *map) {
#pragma omp parallel for if (map->count > WORTH_THREADS)
    for (int64_t at = 0; at < map->count; at++)
        index_set(map->index, map->origins, index_get(map->index, targets, at), at + 1);
}

static int64_t add_to(spb_index index, void *array, int64_t at, int64_t term) {
    int64_t sum = index_get(index, array, at) + term;
    index_set(index, array, at, sum);
    return sum;
}

/* This is a counting sort, which keeps duplicates in the order that they are summed in. */
static void group_by_target(const void *targets, int64_t count, value_map *map) {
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
        group_by_target(targets, coo->nnz, map);
    else
        invert_targets(targets, map);
    free(targets);
    return SPB_OK;
}

spb_status assembly_refuse_sum(int64_t origin, spb_type type, spb_error *error) {
    if (origin == 0)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the sum of value %" PRId64 " (counted from 0) and its duplicates overflows %s",
                origin - 1, type_names[type]);
}

spb_status assemble_entries(const spb_matrix *entries, int base, spb_matrix *csr,
                            value_map *origins, spb_error *error) {
    spb_status status;
    spb_matrix coo = {0}, wide_csr = {0};
    bool is_sorted = false;
    if (entries->format == SPB_CSR)
        RETURN_IF_FAILED(csr_check(entries, base, &is_sorted, error));
    if (is_sorted)
        return SPB_OK;
    TRY(to_checked_coo(entries, base, &coo, error));
    TRY(coo_to_csr(&coo, &wide_csr, error));
    TRY(find_origins(&coo, &wide_csr, origins, error));
    TRY(assembly_refuse_sum(value_map_find_overflow(origins, entries->type, entries->values),
                            entries->type, error));
    matrix_free(&coo);
    TRY(matrix_cast(&wide_csr, entries->type, entries->index, csr, error));
done:
    matrix_free(&coo);
    matrix_free(&wide_csr);
    return status;
}
