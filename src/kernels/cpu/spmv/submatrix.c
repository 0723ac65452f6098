#include "kernels/cpu/spmv/packed.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

spb_status submatrix_alloc(submatrix *sub, void **array, int64_t bytes, spb_error *error) {
    *array = memory_alloc(bytes + SUBMATRIX_PADDING, 1, error);
    if (!*array)
        return SPB_NO_MEMORY;
    memset((char *)*array + bytes, 0, SUBMATRIX_PADDING);
    sub->bytes += bytes;
    return SPB_OK;
}

/* In BSR an entry is a block of values. */
static int64_t entry_size(const submatrix *sub) {
    return block_side(sub->a) * block_side(sub->a) * (int64_t)type_size(sub->a->type);
}

spb_status submatrix_copy(submatrix *sub, void *values, spb_error *error) {
    const spb_matrix *a = sub->a;
    int64_t index_bytes = (int64_t)index_size(a->index);
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->offsets, (sub->rows + 1) * index_bytes, error));
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->columns, sub->entries * index_bytes, error));
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->values, sub->entries * entry_size(sub), error));
    for (int64_t row = 0; row <= sub->rows; row++)
        index_set(a->index, sub->offsets, row, submatrix_row_start(sub, row) - sub->first_entry);
    if (sub->entries > 0) /* A program may give no arrays for a matrix without entries. */
        memcpy(sub->columns, (const char *)a->col_index + sub->first_entry * index_bytes,
               sub->entries * index_bytes);
    return submatrix_take_values(sub, values, error);
}

spb_status submatrix_take_values(submatrix *sub, void *values, spb_error *error) {
    int64_t size = entry_size(sub);
    (void)error;
    if (sub->entries > 0)
        memcpy(sub->values, (char *)values + sub->first_entry * size, sub->entries * size);
    return SPB_OK;
}

spb_status submatrix_give_values(submatrix *sub, void *values, spb_error *error) {
    int64_t size = entry_size(sub);
    (void)error;
    if (sub->entries > 0)
        memcpy((char *)values + sub->first_entry * size, sub->values, sub->entries * size);
    return SPB_OK;
}

void submatrix_free(submatrix *sub) {
    if (sub->coded)
        coded_part_free(sub->coded);
    free(sub->coded);
    free(sub->origins);
    free(sub->offsets);
    free(sub->columns);
    free(sub->values);
    free(sub->prefetch_list);
}
