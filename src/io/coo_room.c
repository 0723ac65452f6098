#include "io/coo_room.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/pages.h"
#include "matrix/matrix.h"

#include <stdlib.h>

spb_status coo_make_room(spb_matrix *coo, int64_t capacity, spb_error *error) {
    spb_matrix enlarged = *coo;
    enlarged.stored = capacity;
    RETURN_IF_FAILED(memory_require(matrix_bytes(&enlarged), "the list of entries", error));
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(coo, arrays);
    /* One array at a time, so that the matrix is never held twice. */
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        size_t size = arrays[i].item_size;
        if (size == 0)
            continue;
        void *larger = memory_alloc(capacity, size, error);
        if (!larger)
            return SPB_NO_MEMORY;
        pages_touch(larger, (size_t)capacity * size);
        if (coo->nnz > 0)
            memory_copy(larger, *arrays[i].data, (size_t)coo->nnz * size);
        free(*arrays[i].data);
        *arrays[i].data = larger;
    }
    coo->stored = capacity;
    return SPB_OK;
}
