#include "record/numbering.h"

#include "record/stored.h"

#include <stdlib.h>

spb_status number_of_text(json_t *numbers, char *text, int32_t *number, spb_error *error) {
    const json_t *known = json_object_get(numbers, text);
    *number = (int32_t)(known ? json_integer_value(known) : (json_int_t)json_object_size(numbers));
    bool is_kept = known || json_object_set_new_nocheck(numbers, text, json_integer(*number)) == 0;
    free(text);
    return stored_enough_memory(is_kept, error);
}
