/* The pool of cuSPARSE's handles. */
#include "base/memory.h"
#include "device/cusparse/api.h"
#include "device/runtime/gpu.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static pooled_handle *idle;

static pooled_handle *take_idle(int device) {
    pthread_mutex_lock(&idle_lock);
    pooled_handle **link = &idle;
    while (*link && (*link)->device != device)
        link = &(*link)->next;
    pooled_handle *library = *link;
    if (library)
        *link = library->next;
    pthread_mutex_unlock(&idle_lock);
    return library;
}

spb_status handle_borrow(void *stream, pooled_handle **library, spb_error *error) {
    int device;
    *library = NULL;
    if (!cusparse.Create)
        return FAIL(error, SPB_UNAVAILABLE, "cuSPARSE is not loaded");
    RETURN_IF_FAILED(gpu_current(&device, error));
    *library = take_idle(device);
    if (!*library) {
        RETURN_IF_FAILED(ALLOC_ZEROED(*library, 1, error));
        (*library)->device = device;
        RETURN_IF_FAILED(CUSPARSE_CALL(error, Create, &(*library)->handle));
    }
    if (!(*library)->general && cusparse.CreateMatDescr)
        RETURN_IF_FAILED(CUSPARSE_CALL(error, CreateMatDescr, &(*library)->general));
    (*library)->stream = stream;
    return CUSPARSE_CALL(error, SetStream, (*library)->handle, stream);
}

spb_status handle_set_stream(pooled_handle *library, void *stream, spb_error *error) {
    if (library->stream != stream)
        RETURN_IF_FAILED(CUSPARSE_CALL(error, SetStream, library->handle, stream));
    library->stream = stream;
    return SPB_OK;
}

void handle_return(pooled_handle *library) {
    if (!library || !library->handle) {
        free(library);
        return;
    }
    pthread_mutex_lock(&idle_lock);
    library->next = idle;
    idle = library;
    pthread_mutex_unlock(&idle_lock);
}

void handles_destroy_idle(void) {
    pthread_mutex_lock(&idle_lock);
    for (pooled_handle *next; idle; idle = next) {
        next = idle->next;
        CUSPARSE_DESTROY(DestroyMatDescr, idle->general);
        cusparse.Destroy(idle->handle);
        free(idle);
    }
    pthread_mutex_unlock(&idle_lock);
}
