#include "bench/settings.h"

#include <stddef.h>
#include <string.h>

const char *const timing_names[] = {"warm", "cold", "stream", NULL};
const char *const convert_names[] = {"auto", "host", "device", "cusparse", NULL};
const char *const reader_names[] = {"fast", "mmio", NULL};

bool number_list_has(const number_list *list, int64_t item) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

bool name_list_has(const name_list *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return true;
    return false;
}

bool settings_want_backend(const settings *wanted, const char *backend) {
    return wanted->backends.count == 0 || name_list_has(&wanted->backends, backend);
}
