#include "io/coo_room.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

spb_status coo_make_room(spb_matrix *coo, int64_t capacity, spb_error *error) {
    spb_matrix enlarged = *coo;
    enlarged.stored = capacity;
    RETURN_IF_FAILED(memory_require(matrix_bytes(&enlarged), "the list of entries", error));
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(coo, arrays);
    /* The arrays move one at a time, so that the matrix is never held twice. */
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        size_t size = arrays[i].item_size;
        if (size == 0)
            continue;
        void *larger = memory_alloc(capacity, size, error);
        if (!larger)
            return SPB_NO_MEMORY;
        memory_touch(larger, (size_t)capacity * size);
        if (coo->nnz > 0)
            memory_copy(larger, *arrays[i].data, (size_t)coo->nnz * size);
        free(*arrays[i].data);
        *arrays[i].data = larger;
    }
    coo->stored = capacity;
    return SPB_OK;
}

spb_status coo_append(spb_matrix *coo, int64_t row, int64_t col, spb_scalar value, int64_t most,
                      spb_error *error) {
    enum { GROWTH = 4, LEAST_ROOM = 1024 };
    if (coo->nnz == coo->stored)
        RETURN_IF_FAILED(coo_make_room(coo, min64(GROWTH * coo->nnz + LEAST_ROOM, most), error));
    index_set(coo->index, coo->row_index, coo->nnz, row);
    index_set(coo->index, coo->col_index, coo->nnz, col);
    value_set(coo->type, coo->values, coo->nnz++, value);
    return SPB_OK;
}

spb_status coo_finish(spb_matrix *coo, spb_error *error) {
    if (coo->stored > coo->nnz || !coo->values)
        RETURN_IF_FAILED(coo_make_room(coo, coo->nnz, error));
    spb_index index = index_for(max64(max64(coo->rows, coo->cols), coo->nnz));
    if (index == coo->index)
        return SPB_OK;
    spb_matrix old = *coo;
    spb_status status = matrix_cast(&old, old.type, index, coo, error);
    matrix_free(&old);
    return status;
}

spb_status offsets_append(offset_list *offsets, int64_t offset, int64_t groups, int64_t entries,
                          int base, spb_error *error) {
    if (offsets->count == 0 && offset != base)
        return FAIL(error, SPB_BAD_INPUT, "the first offset is %" PRId64 ", not %d", offset, base);
    if (offsets->count > 0 && offset - base < offsets->items[offsets->count - 1])
        return FAIL(error, SPB_BAD_INPUT,
                    "the offsets are out of order: %" PRId64 " follows %" PRId64, offset,
                    offsets->items[offsets->count - 1] + base);
    if (offsets->count == groups && offset - base != entries)
        return FAIL(error, SPB_BAD_INPUT,
                    "the offsets hold %" PRId64 " entries, but the header declares %" PRId64,
                    offset - base, entries);
    RETURN_IF_FAILED(MAKE_ROOM(offsets, 1, error));
    offsets->items[offsets->count++] = offset - base;
    return SPB_OK;
}
