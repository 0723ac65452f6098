#include "kernels/cpu/spmv/dictionary.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value_bits.h"
#include "kernels/cpu/common/loads.h"

#include <stdlib.h>

enum { CELLS_PER_ITEM = 4 };

spb_status dictionary_alloc(dictionary *self, size_t item_size, int64_t capacity,
                            spb_error *error) {
    *self = (dictionary){.item_size = item_size, .capacity = capacity};
    RETURN_IF_FAILED(ALLOC(self->items, capacity * (int64_t)item_size, error));
    RETURN_IF_FAILED(ALLOC(self->cells, CELLS_PER_ITEM * capacity, error));
    memset(self->cells, 0, CELLS_PER_ITEM * capacity * sizeof *self->cells);
    return SPB_OK;
}

ALWAYS_INLINE int64_t code_of_size(dictionary *self, const char *item, size_t size) {
    size_t word_size = size < sizeof(uint64_t) ? size : sizeof(uint64_t);
    uint64_t hash = 0, cells = CELLS_PER_ITEM * self->capacity;
    for (size_t at = 0; at < size; at += word_size)
        hash = VALUE_HASH(((value_bits){.low = hash + unsigned_at(item + at, word_size, 0)}));
    uint64_t cell = (hash >> 32) * cells >> 32;
    for (; self->cells[cell]; cell = cell + 1 < cells ? cell + 1 : 0)
        if (memcmp(self->items + (self->cells[cell] - 1) * size, item, size) == 0)
            return self->cells[cell] - 1;
    if (self->count == self->capacity)
        return NO_CODE;
    memcpy(self->items + self->count * size, item, size);
    self->cells[cell] = (uint32_t)++self->count;
    return self->count - 1;
}

/* A constant size lets the compiler inline the copies and comparisons. */
int64_t dictionary_code(dictionary *self, const void *item) {
    enum { STEP_SIZE = 8 * sizeof(double) };
    return self->item_size == sizeof(double) ? code_of_size(self, item, sizeof(double))
           : self->item_size == STEP_SIZE    ? code_of_size(self, item, STEP_SIZE)
                                             : code_of_size(self, item, self->item_size);
}

void dictionary_free(dictionary *self) {
    free(self->items);
    free(self->cells);
    *self = (dictionary){0};
}
