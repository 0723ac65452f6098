#include "io/mat/mat.h"

#ifdef SPB_HAVE_MATIO

#include <dlfcn.h>
#include <pthread.h>

matio_functions matio;

static void *library;
static spb_error load_failure, logged_error;
static pthread_mutex_t in_use = PTHREAD_MUTEX_INITIALIZER;

static void note_message(int level, char *message) {
    if (level & (MATIO_LOG_LEVEL_ERROR | (MATIO_LOG_LEVEL_CRITICAL)) && !logged_error.message[0])
        error_format(&logged_error, "%.*s", (int)strcspn(message, "\n"), message);
}

static bool find_functions(void) {
    bool has_all = true;
#define FIND(name)                                                                                 \
    has_all = has_all && (matio.name = (__typeof__(matio.name))dlsym(library, #name));
    EACH_MATIO_FUNCTION(FIND)
    return has_all;
}

static void load(void) {
    library = dlopen(SPB_MATIO_LIBRARY, RTLD_NOW);
    if (library && find_functions())
        matio.Mat_LogInitFunc("spbench", note_message);
    else
        error_format(&load_failure, "%s", dlerror());
}

spb_status mat_require(spb_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_failure.message[0])
        return FAIL(error, SPB_UNAVAILABLE, "a MATLAB file needs libmatio, which did not load: %s",
                    load_failure.message);
    return SPB_OK;
}

void *matio_symbol(const char *name) {
    return dlsym(library, name);
}

void matio_lock(void) {
    pthread_mutex_lock(&in_use);
    logged_error.message[0] = '\0';
}

void matio_unlock(void) {
    pthread_mutex_unlock(&in_use);
}

spb_status matio_check(bool succeeded, spb_error *error) {
    if (succeeded && !logged_error.message[0])
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "libmatio cannot read it (%s): " FETCH_AGAIN,
                logged_error.message[0] ? logged_error.message : "it gives no cause");
}

#endif
