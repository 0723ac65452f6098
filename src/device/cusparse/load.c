#include "device/cusparse/load.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "device/cusparse/api.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SONAME "libcusparse.so.12" /* CUDA 12 and 13 both have this name. */

cusparse_functions cusparse;
static void *library;

/* This is what the usual places held before any plug-in was loaded. */
static struct {
    bool is_set;
    spb_status status;
    spb_error reason;
    cusparse_facts facts;
} usual_library;

/* Once a plan has filled this in, the library is never unloaded. */
static cusparse_facts kept_library;

static void *open_in(const char *folder, const char *subfolder) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/" SONAME, folder, subfolder);
    return dlopen(path, RTLD_NOW);
}

static spb_status open_named(const char *path, void **handle, spb_error *error) {
    char absolute_path[PATH_MAX]; /* dlopen would search the system for a bare name. */
    struct stat facts;
    if (!realpath(path, absolute_path) || stat(absolute_path, &facts) != 0)
        return FAIL(error, SPB_UNAVAILABLE, "%s: %s", path, strerror(errno));
    *handle = S_ISDIR(facts.st_mode) ? open_in(absolute_path, "") : dlopen(absolute_path, RTLD_NOW);
    return *handle ? SPB_OK : FAIL(error, SPB_UNAVAILABLE, "%s", dlerror());
}

static spb_status open_usual(spb_error *error) {
    const char *places[][2] = {{SPB_CUDA_LIBRARY_DIR, ""},
                               {getenv("CUDA_HOME"), "/lib64"},
                               {getenv("CONDA_PREFIX"), "/lib"},
                               {"/usr/local/cuda", "/lib64"}};
    library = dlopen(SONAME, RTLD_NOW);
    if (library)
        return SPB_OK;
    error_format(error, "cannot load cuSPARSE (%s); looked in the system's library path",
                 dlerror());
    for (int i = 0; i < COUNT_OF(places); i++) {
        if (!places[i][0])
            continue;
        library = open_in(places[i][0], places[i][1]);
        if (library)
            return SPB_OK;
        spb_error search = *error;
        error_format(error, "%s, %s%s", search.message, places[i][0], places[i][1]);
    }
    spb_error search = *error;
    return FAIL(error, SPB_UNAVAILABLE, "%s; name it with --cusparse=PATH", search.message);
}

static spb_status find_functions(spb_error *error) {
#define FIND(name) cusparse.name = dlsym(library, "cusparse" #name);
    CUSPARSE_REQUIRED(FIND)
    CUSPARSE_OPTIONAL(FIND)
    CUSPARSE_LATER(FIND)
#define REQUIRE(name)                                                                              \
    if (!cusparse.name)                                                                            \
        return FAIL(error, SPB_UNAVAILABLE, "the library lacks cusparse" #name ": is it cuSPARSE?");
    CUSPARSE_REQUIRED(REQUIRE)
    return SPB_OK;
}

static spb_status identify(cusparse_facts *facts, spb_error *error) {
    int major, minor, patch;
    RETURN_IF_FAILED(CUSPARSE_CALL(error, GetProperty, MAJOR_VERSION, &major));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, GetProperty, MINOR_VERSION, &minor));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, GetProperty, PATCH_LEVEL, &patch));
    cusparse.version = 1000 * major + 100 * minor + patch;
    snprintf(facts->version, sizeof facts->version, "%d.%d.%d", major, minor, patch);
    if (major != CUSPARSE_VER_MAJOR)
        return FAIL(error, SPB_UNAVAILABLE, "it is cuSPARSE %s, and spbench was built for %d.x",
                    facts->version, CUSPARSE_VER_MAJOR);
    if (SPMV_OP_IS_KNOWN(cusparse.version)) {
        CUSPARSE_SPMV_OP(FIND)
    }
    Dl_info origin;
    if (!dladdr((void *)cusparse.SpMV, &origin) || !realpath(origin.dli_fname, facts->path))
        facts->path[0] = '\0';
    return SPB_OK;
}

static spb_status check_is_kept(const char *path, spb_error *error) {
    void *handle;
    RETURN_IF_FAILED(open_named(path, &handle, error));
    dlclose(handle);
    if (handle == library)
        return SPB_OK;
    return FAIL(error, SPB_UNAVAILABLE, "%s: a process has one cuSPARSE, and a plan has loaded %s",
                path, kept_library.path);
}

spb_status cusparse_load(const char *path, cusparse_facts *facts, spb_error *error) {
    if (kept_library.version[0]) {
        *facts = kept_library;
        return path ? check_is_kept(path, error) : SPB_OK;
    }
    cusparse_unload();
    if (!path && usual_library.is_set && usual_library.status != SPB_OK)
        return FAIL(error, usual_library.status, "%s", usual_library.reason.message);
    if (!path && usual_library.facts.path[0])
        path = usual_library.facts.path;
    RETURN_IF_FAILED(path ? open_named(path, &library, error) : open_usual(error));
    if (find_functions(error) == SPB_OK && identify(facts, error) == SPB_OK)
        return SPB_OK;
    error_prefix(error, "%s", path ? path : SONAME);
    cusparse_unload();
    return SPB_UNAVAILABLE;
}

spb_status cusparse_keep(const char *path, spb_error *error) {
    cusparse_facts facts;
    RETURN_IF_FAILED(cusparse_load(path, &facts, error));
    kept_library = facts;
    return SPB_OK;
}

void cusparse_pin(void) {
    if (usual_library.is_set)
        return;
    usual_library.status = cusparse_load(NULL, &usual_library.facts, &usual_library.reason);
    usual_library.is_set = true;
    cusparse_unload();
}

void cusparse_unload(void) {
    if (kept_library.version[0])
        return;
    handles_destroy_idle();
    if (library)
        dlclose(library);
    library = NULL;
    cusparse = (cusparse_functions){0};
}

spb_status cusparse_check(cusparseStatus_t result, const char *call, spb_error *error) {
    if (result == CUSPARSE_STATUS_SUCCESS)
        return SPB_OK;
    error_format(error, "%s: %s (%s)", call, cusparse.GetErrorString(result),
                 cusparse.GetErrorName(result));
    if (result == CUSPARSE_STATUS_ALLOC_FAILED || result == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES)
        return SPB_NO_MEMORY;
    return result == CUSPARSE_STATUS_NOT_SUPPORTED ? SPB_UNSUPPORTED : SPB_FAILED;
}
