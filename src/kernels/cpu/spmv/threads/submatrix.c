#include "kernels/cpu/spmv/threads/submatrix.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"

#include <stdlib.h>
#include <string.h>

/* A window's values are read out of order, which the hardware's prefetcher does not follow. */
enum { READ_AHEAD_BYTES = 1 << 15 };

spb_status submatrix_alloc(submatrix *sub, void **array, int64_t bytes, spb_error *error) {
    *array = memory_alloc(bytes + SUBMATRIX_PADDING, 1, error);
    if (!*array)
        return SPB_NO_MEMORY;
    memset((char *)*array + bytes, 0, SUBMATRIX_PADDING);
    sub->bytes += bytes;
    return SPB_OK;
}

static spb_status copy_entries(submatrix *sub, void **to, const char *from, int64_t entry_bytes,
                               spb_error *error) {
    RETURN_IF_FAILED(submatrix_alloc(sub, to, sub->entries * entry_bytes, error));
    if (sub->entries > 0) /* or a program may have given no arrays */
        memcpy(*to, from + sub->first_entry * entry_bytes, sub->entries * entry_bytes);
    return SPB_OK;
}

spb_status submatrix_copy(submatrix *sub, spb_error *error) {
    const spb_matrix *a = sub->a;
    int64_t index_bytes = (int64_t)index_size(a->index), side = block_side(a);
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->offsets, (sub->rows + 1) * index_bytes, error));
    for (int64_t row = 0; row <= sub->rows; row++)
        index_set(a->index, sub->offsets, row, submatrix_row_start(sub, row) - sub->first_entry);
    RETURN_IF_FAILED(copy_entries(sub, &sub->columns, a->col_index, index_bytes, error));
    return copy_entries(sub, &sub->values, a->values, side * side * (int64_t)type_size(a->type),
                        error);
}

static size_t entry_size(const submatrix *sub) {
    return block_side(sub->a) * block_side(sub->a) * type_size(sub->a->type);
}

void submatrix_take_values(const submatrix *sub, const void *values) {
    const submatrix own = *sub; /* which no store can alias */
    size_t size = entry_size(sub);
    const char *first = (const char *)values + own.first_entry * size;
    if (!own.origins)
        memcpy(own.values, first, own.entries * size);
    for (int64_t at = 0; own.origins && at < own.entries; at++) {
        __builtin_prefetch(first + at * size + READ_AHEAD_BYTES);
        value_move(size, own.values, at, first, own.origins[at]);
    }
}

void submatrix_give_values(const submatrix *sub, void *values) {
    size_t size = entry_size(sub);
    char *first = (char *)values + sub->first_entry * size;
    if (!sub->origins)
        memcpy(first, sub->values, sub->entries * size);
    for (int64_t at = 0; sub->origins && at < sub->entries; at++)
        value_move(size, first, sub->origins[at], sub->values, at);
}

void submatrix_free(submatrix *sub) {
    free(sub->origins);
    free(sub->offsets);
    free(sub->columns);
    free(sub->values);
    free(sub->prefetch_list);
}
