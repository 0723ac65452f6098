/* A handle serves one GPU, stream and thread at a time, and is too slow to make for each case. */
#include "base/memory.h"
#include "device/cusparse/api.h"
#include "device/runtime/gpu.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static lent_handle *idle;

static lent_handle *take_idle(int device) {
    pthread_mutex_lock(&idle_lock);
    lent_handle **link = &idle;
    while (*link && (*link)->device != device)
        link = &(*link)->next;
    lent_handle *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&idle_lock);
    return found;
}

spb_status handle_borrow(void *stream, lent_handle **lent, spb_error *error) {
    int device;
    if (!cusparse.Create)
        return FAIL(error, SPB_UNAVAILABLE, "cuSPARSE is not loaded");
    RETURN_IF_FAILED(gpu_current(&device, error));
    *lent = take_idle(device);
    if (!*lent) {
        RETURN_IF_FAILED(ALLOC_ZEROED(*lent, 1, error));
        (*lent)->device = device;
        RETURN_IF_FAILED(CUSPARSE_CALL(error, Create, &(*lent)->handle));
    }
    (*lent)->stream = stream;
    return CUSPARSE_CALL(error, SetStream, (*lent)->handle, stream);
}

spb_status handle_follow(lent_handle *lent, void *stream, spb_error *error) {
    if (lent->stream != stream)
        RETURN_IF_FAILED(CUSPARSE_CALL(error, SetStream, lent->handle, stream));
    lent->stream = stream;
    return SPB_OK;
}

void handle_return(lent_handle *lent) {
    if (!lent || !lent->handle) {
        free(lent);
        return;
    }
    pthread_mutex_lock(&idle_lock);
    lent->next = idle;
    idle = lent;
    pthread_mutex_unlock(&idle_lock);
}

void handles_destroy_idle(void) {
    pthread_mutex_lock(&idle_lock);
    for (lent_handle *next; idle; idle = next) {
        next = idle->next;
        cusparse.Destroy(idle->handle);
        free(idle);
    }
    pthread_mutex_unlock(&idle_lock);
}
