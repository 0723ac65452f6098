#include "io/growing.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

spb_status growing_enlarge(void *items_address, int64_t *capacity, int64_t needed, size_t item_size,
                           spb_error *error) {
    int64_t enlarged = max64(needed, 2 * *capacity);
    void *items, *larger = memory_alloc(enlarged, item_size, error);
    if (!larger)
        return SPB_NO_MEMORY;
    memcpy(&items, items_address, sizeof items);
    if (items)
        memcpy(larger, items, (size_t)*capacity * item_size);
    free(items);
    memcpy(items_address, &larger, sizeof larger);
    *capacity = enlarged;
    return SPB_OK;
}
