#include "kernels/registry/plugin.h"

#include "base/error.h"
#include "base/memory.h"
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

/* By interface, for a description that was written out and so states no sizes. */
static const uint32_t KERNEL_SIZES[] = {[1] = 72, [2] = 72, [3] = 88};
_Static_assert(SPB_PLUGIN_INTERFACE == 3 && sizeof(spb_kernel) == 88,
               "a larger spb_kernel needs a new interface, and its size here");

/* A kernel whose struct is smaller than this spbench's, with zeros for the members that it lacks.
 */
typedef struct {
    spb_kernel kernel;
    const spb_kernel *original;
} widened_kernel;

/* Kept until the process ends, as the library is. */
typedef struct {
    void *library;
    struct timespec modified;
    spb_plugin described;    /* with all of its sizes */
    widened_kernel *widened; /* NULL if the plug-in's own structs serve */
} loaded_plugin;

/* dlopen hands back what it has already loaded, so a rebuilt kernel would get the old times. */
static spb_status find_loaded(void *library, struct timespec modified, loaded_plugin **found,
                              spb_error *error) {
    static loaded_plugin loaded[MOST_PLUGINS];
    int at = 0;
    while (at < MOST_PLUGINS && loaded[at].library && loaded[at].library != library)
        at++;
    if (at == MOST_PLUGINS)
        return FAIL(error, SPB_BAD_INPUT, "a process can load only %d plug-ins", MOST_PLUGINS);
    if (!loaded[at].library)
        loaded[at] = (loaded_plugin){.library = library, .modified = modified};
    *found = &loaded[at];
    if (loaded[at].modified.tv_sec == modified.tv_sec &&
        loaded[at].modified.tv_nsec == modified.tv_nsec)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "it has changed since this process loaded it: restart, or give it a new name");
}

/* Interface 1's spb_plugin ends before the sizes. */
static spb_status read_description(const spb_plugin *exported, spb_plugin *full, spb_error *error) {
    int version = exported->interface_version;
    if (version < 1 || version > SPB_PLUGIN_INTERFACE)
        return FAIL(error, SPB_BAD_INPUT,
                    "it was built for plug-in interface %d, and this spbench has %d: build it with "
                    "this one's spbench.h",
                    version, SPB_PLUGIN_INTERFACE);
    *full = (spb_plugin){0};
    memcpy(full, exported, version == 1 ? offsetof(spb_plugin, kernel_size) : sizeof *full);
    if (full->kernel_size == 0)
        full->kernel_size = KERNEL_SIZES[version];
    if (full->kernel_size > sizeof(spb_kernel) || full->problem_size > sizeof(spb_problem) ||
        full->plan_size > sizeof(spb_plan) || full->matrix_size > sizeof(spb_matrix))
        return FAIL(error, SPB_BAD_INPUT,
                    "it was built with a later spbench.h, whose structs are larger: build it with "
                    "this one's");
    if (full->kernel_size < offsetof(spb_kernel, release) ||
        full->kernel_size % _Alignof(spb_kernel))
        return FAIL(error, SPB_BAD_INPUT, "its `kernel_size` is wrong: use SPB_PLUGIN(...)");
    return full->count < 1 || !full->kernels ? FAIL(error, SPB_BAD_INPUT, "it has no kernels")
                                             : SPB_OK;
}

/* A plug-in may tell its kernels apart by their addresses, so it gets its own struct back. */
static spb_status prepare_original(const spb_kernel *kernel, const spb_problem *problem,
                                   spb_plan *plan, spb_error *error) {
    const spb_kernel *original = ((const widened_kernel *)kernel)->original;
    return original->prepare(original, problem, plan, error);
}

static spb_status widen_kernels(loaded_plugin *plugin, spb_error *error) {
    size_t size = plugin->described.kernel_size;
    if (size == sizeof(spb_kernel) || plugin->widened)
        return SPB_OK;
    RETURN_IF_FAILED(ALLOC_ZEROED(plugin->widened, plugin->described.count, error));
    for (int i = 0; i < plugin->described.count; i++) {
        widened_kernel *copy = &plugin->widened[i];
        copy->original = (const spb_kernel *)((const char *)plugin->described.kernels + i * size);
        memcpy(&copy->kernel, copy->original, size);
        if (copy->kernel.prepare)
            copy->kernel.prepare = prepare_original;
    }
    return SPB_OK;
}

/* Loading what was built with -Ofast makes the thread flush subnormals, for the reference too. */
static void *open_library(const char *path) {
    fenv_t before;
    fegetenv(&before);
    plugin_activity_begin("its constructors");
    void *library = dlopen(path, RTLD_NOW);
    plugin_activity_end();
    fesetenv(&before);
    return library;
}

static spb_status open_plugin(const char *path, loaded_plugin **plugin, spb_error *error) {
    char absolute[PATH_MAX]; /* dlopen would search the system for a bare name */
    struct stat facts;
    if (!realpath(path, absolute) || stat(absolute, &facts) != 0)
        return FAIL(error, SPB_BAD_INPUT, "%s", strerror(errno));
    void *library = S_ISREG(facts.st_mode) ? open_library(absolute) : NULL;
    if (!library)
        return FAIL(error, SPB_BAD_INPUT, "cannot load it as a plug-in: %s",
                    S_ISREG(facts.st_mode) ? dlerror() : "it is not a file");
    RETURN_IF_FAILED(find_loaded(library, facts.st_mtim, plugin, error));
    const spb_plugin *exported = dlsym(library, "spbench_plugin");
    if (!exported)
        return FAIL(error, SPB_BAD_INPUT, "it is no spbench plug-in: it lacks SPB_PLUGIN(...)");
    RETURN_IF_FAILED(read_description(exported, &(*plugin)->described, error));
    return widen_kernels(*plugin, error);
}

/* A name must work in a LIST and fit a table. */
static bool is_name(const char *name) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    return name && name[0] && strlen(name) <= LONGEST_KERNEL_NAME && !name[strspn(name, allowed)];
}

static spb_status check_fields(const spb_kernel *kernel, spb_error *error) {
    if (!is_name(kernel->backend) || !is_name(kernel->alg))
        return FAIL(error, SPB_BAD_INPUT,
                    "`backend` and `alg` must each be 1 to %d letters, digits, '_', '-' or '.'",
                    LONGEST_KERNEL_NAME);
    if (backend_is_builtin(kernel->backend))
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

static spb_status check_beside(const spb_kernel *kernel, const spb_kernel *other,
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
        if (kernels->items[i] == kernel) /* the plug-in was named twice */
            return SPB_OK;
        RETURN_IF_FAILED(check_beside(kernel, kernels->items[i], error));
    }
    if (kernels->count == MOST_KERNELS)
        return FAIL(error, SPB_BAD_INPUT, "there is room for %d kernels in all", MOST_KERNELS);
    kernels->items[kernels->count++] = kernel;
    return SPB_OK;
}

spb_status plugin_load(const char *path, kernel_check *check, kernel_list *kernels,
                       spb_error *error) {
    loaded_plugin *plugin = NULL;
    spb_status status = open_plugin(path, &plugin, error);
    for (int i = 0; status == SPB_OK && i < plugin->described.count; i++) {
        const spb_kernel *kernel =
            plugin->widened ? &plugin->widened[i].kernel : &plugin->described.kernels[i];
        bool ends_family = i > 0 && !kernel->backend && !kernel->run;
        status = ends_family ? SPB_OK : add_kernel(kernel, check, kernels, error);
        if (status != SPB_OK)
            error_prefix(error, "kernel %d", i + 1);
    }
    if (status != SPB_OK)
        error_prefix(error, "%s", path);
    return status;
}
