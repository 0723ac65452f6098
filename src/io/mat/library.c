#include "io/mat/library.h"

#include "io/mat/mat.h"

#ifdef SPB_HAVE_MATIO

#include <dlfcn.h>
#include <pthread.h>

matio_functions matio;

static void *library;
static spb_error load_failure, logged;
static pthread_mutex_t in_use = PTHREAD_MUTEX_INITIALIZER;

static void note_message(int level, char *message) {
    if (level & (MATIO_LOG_LEVEL_ERROR | (MATIO_LOG_LEVEL_CRITICAL)) && !logged.message[0])
        error_format(&logged, "%.*s", (int)strcspn(message, "\n"), message);
}

static bool find_functions(void) {
    bool found_all = true;
#define FIND(name)                                                                                 \
    found_all = found_all && (matio.name = (__typeof__(matio.name))dlsym(library, #name));
    EACH_MATIO_FUNCTION(FIND)
    return found_all;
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
    logged.message[0] = '\0';
}

void matio_unlock(void) {
    pthread_mutex_unlock(&in_use);
}

spb_status matio_check(bool succeeded, spb_error *error) {
    if (succeeded && !logged.message[0])
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "libmatio cannot read it (%s): " FETCH_AGAIN,
                logged.message[0] ? logged.message : "it gives no cause");
}

#else

spb_status mat_require(spb_error *error) {
    return FAIL(error, SPB_UNAVAILABLE,
                "this is a MATLAB file, and this build has no libmatio: write the matrix as .npz "
                "or .mtx, or install libmatio-dev and run make");
}

spb_status mat_read_variable(const char *path, int64_t variable_count, reading *job) {
    (void)path, (void)variable_count;
    return mat_require(&job->why.error);
}

spb_status mat_read_hdf5(const seekable_file *file, reading *job) {
    (void)file;
    return mat_require(&job->why.error);
}

#endif
