#include "kernels/registry/plugin.h"

#include "base/error.h"
#include "kernels/registry/activity.h"
#include "matrix/matrix.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_KERNEL_NAME = 31, MOST_PLUGINS = 256 };

/* dlopen hands back what it has already loaded, so a rebuilt kernel would get the old times. */
static spb_status check_unchanged(void *library, struct timespec modification, spb_error *error) {
    static struct {
        void *library;
        struct timespec modification;
    } plugins[MOST_PLUGINS];
    int at = 0;
    while (at < MOST_PLUGINS && plugins[at].library && plugins[at].library != library)
        at++;
    if (at == MOST_PLUGINS)
        return FAIL(error, SPB_BAD_INPUT, "a process can load only %d plug-ins", MOST_PLUGINS);
    if (!plugins[at].library) {
        plugins[at].library = library;
        plugins[at].modification = modification;
    }
    if (memcmp(&plugins[at].modification, &modification, sizeof modification) == 0)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "it has changed since this process loaded it: restart, or give it a new name");
}

/* spbench allocates the problems, plans and matrices, so a plug-in may know only their starts. */
static spb_status check_interface(const spb_plugin *plugin, spb_error *error) {
    if (plugin->interface_version != SPB_PLUGIN_INTERFACE)
        return FAIL(error, SPB_BAD_INPUT,
                    "it was built for plug-in interface %d, and this spbench has %d: rebuild it "
                    "with this one's spbench.h",
                    plugin->interface_version, SPB_PLUGIN_INTERFACE);
    if (plugin->kernel_size != sizeof(spb_kernel) || plugin->problem_size > sizeof(spb_problem) ||
        plugin->plan_size > sizeof(spb_plan) || plugin->matrix_size > sizeof(spb_matrix))
        return FAIL(error, SPB_BAD_INPUT,
                    "its structs have other sizes: rebuild it with this spbench's spbench.h and "
                    "SPB_PLUGIN(...)");
    return plugin->count < 1 || !plugin->kernels ? FAIL(error, SPB_BAD_INPUT, "it has no kernels")
                                                 : SPB_OK;
}

/* Loading what was built with -Ofast makes the thread flush subnormals, for the reference too. */
static void *open_library(const char *path) {
    fenv_t environment;
    fegetenv(&environment);
    plugin_activity_begin("its constructors");
    void *library = dlopen(path, RTLD_NOW);
    plugin_activity_end();
    fesetenv(&environment);
    return library;
}

static spb_status open_plugin(const char *path, const spb_plugin **plugin, spb_error *error) {
    char absolute_path[PATH_MAX]; /* dlopen would search the system for a bare name. */
    struct stat facts;
    if (!realpath(path, absolute_path) || stat(absolute_path, &facts) != 0)
        return FAIL(error, SPB_BAD_INPUT, "%s", strerror(errno));
    void *library = S_ISREG(facts.st_mode) ? open_library(absolute_path) : NULL;
    if (!library)
        return FAIL(error, SPB_BAD_INPUT, "cannot load it as a plug-in: %s",
                    S_ISREG(facts.st_mode) ? dlerror() : "it is not a file");
    RETURN_IF_FAILED(check_unchanged(library, facts.st_mtim, error));
    *plugin = dlsym(library, "spbench_plugin");
    if (!*plugin)
        return FAIL(error, SPB_BAD_INPUT, "it is no spbench plug-in: it lacks SPB_PLUGIN(...)");
    return check_interface(*plugin, error);
}

/* A name must work in a LIST and fit a table. */
static bool is_name(const char *name) {
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    return name && name[0] && strlen(name) <= LONGEST_KERNEL_NAME &&
           !name[strspn(name, characters)];
}

static spb_status check_fields(const spb_kernel *kernel, spb_error *error) {
    if (!is_name(kernel->backend) || !is_name(kernel->alg))
        return FAIL(error, SPB_BAD_INPUT,
                    "`backend` and `alg` must each be 1 to %d letters, digits, '_', '-' or '.'",
                    LONGEST_KERNEL_NAME);
    if (!kernel_is_plugin(kernel))
        return FAIL(error, SPB_BAD_INPUT, "the back end '%s' is spbench's own", kernel->backend);
    if (strcmp(kernel->alg, "default") == 0 || strcmp(kernel->alg, "all") == 0)
        return FAIL(error, SPB_BAD_INPUT, "`alg` cannot be '%s'", kernel->alg);
    if ((unsigned)kernel->format >= FORMAT_COUNT || (unsigned)kernel->place > SPB_DEVICE)
        return FAIL(error, SPB_BAD_INPUT, "`format` or `place` has no such value");
    if (!(kernel->types & SPB_ALL_TYPES) || !(kernel->indices & SPB_ALL_INDICES))
        return FAIL(error, SPB_BAD_INPUT,
                    "`types` and `indices` each need a bit, such as SPB_BIT(SPB_F64)");
    return kernel->run ? SPB_OK : FAIL(error, SPB_BAD_INPUT, "`run` is NULL");
}

static spb_status check_no_clash(const spb_kernel *kernel, const spb_kernel *other,
                                 spb_error *error) {
    if (strcmp(kernel->backend, other->backend) != 0)
        return SPB_OK;
    if (kernel->place != other->place)
        return FAIL(error, SPB_BAD_INPUT, "the back end '%s' is on both the host and the GPU",
                    kernel->backend);
    if (strcmp(kernel->alg, other->alg) == 0 && kernel->op == other->op &&
        kernel->format == other->format && (kernel->types & other->types) &&
        (kernel->indices & other->indices))
        return FAIL(error, SPB_BAD_INPUT, "there already is a kernel '%s %s' for that format",
                    kernel->backend, kernel->alg);
    return SPB_OK;
}

static spb_status add_kernel(const spb_kernel *kernel, kernel_check *check, kernel_list *kernels,
                             spb_error *error) {
    RETURN_IF_FAILED(check_fields(kernel, error));
    RETURN_IF_FAILED(check(kernel, error));
    for (int i = 0; i < kernels->count; i++) {
        if (kernels->items[i] == kernel) /* The plug-in was named twice. */
            return SPB_OK;
        RETURN_IF_FAILED(check_no_clash(kernel, kernels->items[i], error));
    }
    if (kernels->count == MOST_KERNELS)
        return FAIL(error, SPB_BAD_INPUT, "there is room for %d kernels in all", MOST_KERNELS);
    kernels->items[kernels->count++] = kernel;
    return SPB_OK;
}

spb_status plugin_load(const char *path, kernel_check *check, kernel_list *kernels,
                       spb_error *error) {
    const spb_plugin *plugin = NULL;
    spb_status status = open_plugin(path, &plugin, error);
    for (int i = 0; status == SPB_OK && i < plugin->count; i++) {
        const spb_kernel *kernel = &plugin->kernels[i];
        bool ends_family = i > 0 && !kernel->backend && !kernel->run;
        status = ends_family ? SPB_OK : add_kernel(kernel, check, kernels, error);
        if (status != SPB_OK)
            error_prefix(error, "kernel %d", i + 1);
    }
    if (status != SPB_OK)
        error_prefix(error, "%s", path);
    return status;
}
