#include "device/context.h"

#include <dlfcn.h>
#include <stddef.h>

/* Returns NULL unless the process has loaded the driver already, which then stays loaded. */
static void *find_in_driver(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return driver ? dlsym(driver, name) : NULL;
}

void *gpu_context_current(void) {
    int (*get_current)(void **) = find_in_driver("cuCtxGetCurrent");
    void *context = NULL;
    return get_current && get_current(&context) == 0 ? context : NULL;
}

void gpu_context_restore(void *context) {
    int (*set_current)(void *) = find_in_driver("cuCtxSetCurrent");
    if (set_current)
        set_current(context);
}
