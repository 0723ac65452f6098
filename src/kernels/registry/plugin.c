#include "kernels/registry/plugin.h"

#include "base/error.h"
#include "base/memory.h"
#include "kernels/registry/shared_object.h"
#include "matrix/matrix.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_KERNEL_NAME = 31, MOST_PLUGINS = 256 };

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";

/* A plug-in under the name that the user gave it. Like its code, it stays for good. */
typedef struct renamed_plugin {
    struct renamed_plugin *next;
    void *library;
    char name[LONGEST_KERNEL_NAME + 1];
    const spb_kernel *originals;
    int count;
    spb_kernel kernels[];
} renamed_plugin;

static renamed_plugin *renamed_plugins;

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

/* A name must work in a LIST and fit a table. */
static bool is_name(const char *name) {
    return name && name[0] && strlen(name) <= LONGEST_KERNEL_NAME &&
           !name[strspn(name, NAME_CHARACTERS)];
}

static spb_status check_fields(const spb_kernel *kernel, spb_error *error) {
    const char *name = is_name(kernel->backend) ? kernel->alg : kernel->backend;
    if (!is_name(name))
        return FAIL(error, SPB_BAD_INPUT,
                    "`backend` and `alg` must each be 1 to %d letters, digits, '_', '-' or '.', "
                    "unlike the name '%s'",
                    LONGEST_KERNEL_NAME, name ? name : "");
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

static const renamed_plugin *renamed_owner(const spb_kernel *kernel) {
    const renamed_plugin *plugin = renamed_plugins;
    while (plugin && kernel->backend != plugin->name)
        plugin = plugin->next;
    return plugin;
}

bool kernel_is_renamed(const spb_kernel *kernel) {
    return renamed_owner(kernel) != NULL;
}

/* A plug-in may tell its kernels apart by their addresses or names, so it gets its own. */
static spb_status prepare_original(const spb_kernel *kernel, const spb_problem *problem,
                                   spb_plan *plan, spb_error *error) {
    const renamed_plugin *plugin = renamed_owner(kernel);
    const spb_kernel *original = &plugin->originals[kernel - plugin->kernels];
    return original->prepare(original, problem, plan, error);
}

static spb_status rename_kernels(void *library, const char *name, spb_plugin *plugin,
                                 spb_error *error) {
    const char *backend = plugin->kernels->backend;
    for (const spb_kernel *kernel = plugin->kernels; kernel < plugin->kernels + plugin->count;
         kernel++)
        if (backend && kernel->backend && strcmp(kernel->backend, backend) != 0)
            return FAIL(error, SPB_BAD_INPUT,
                        "it has the back ends '%s' and '%s', which cannot share a name", backend,
                        kernel->backend);
    size_t bytes = sizeof(renamed_plugin) + plugin->count * sizeof(spb_kernel);
    renamed_plugin *self = memory_alloc(1, bytes, error);
    if (!self)
        return SPB_NO_MEMORY;
    *self = (renamed_plugin){.next = renamed_plugins,
                             .library = library,
                             .originals = plugin->kernels,
                             .count = plugin->count};
    snprintf(self->name, sizeof self->name, "%s", name);
    for (int i = 0; i < self->count; i++) {
        spb_kernel *kernel = &self->kernels[i];
        *kernel = self->originals[i];
        kernel->backend = kernel->backend ? self->name : NULL;
        kernel->prepare = kernel->prepare ? prepare_original : NULL;
    }
    renamed_plugins = self;
    plugin->kernels = self->kernels;
    return SPB_OK;
}

static spb_status find_plugin(void *library, spb_plugin *plugin, spb_error *error) {
    const spb_plugin *symbol = dlsym(library, "spbench_plugin");
    if (!symbol)
        return FAIL(error, SPB_BAD_INPUT, "it is no spbench plug-in: it lacks SPB_PLUGIN(...)");
    RETURN_IF_FAILED(check_interface(symbol, error));
    *plugin = *symbol;
    return SPB_OK;
}

/* `name` is "" for a plug-in that keeps its own. */
static spb_status open_plugin(const char *path, const char *name, spb_plugin *plugin,
                              spb_error *error) {
    char absolute_path[PATH_MAX]; /* dlopen would search the system for a bare name. */
    struct stat facts;
    void *library, *instance;
    if (!realpath(path, absolute_path) || stat(absolute_path, &facts) != 0)
        return FAIL(error, SPB_BAD_INPUT, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, SPB_BAD_INPUT, "cannot load it as a plug-in: it is not a file");
    RETURN_IF_FAILED(shared_object_open(absolute_path, &library, error));
    RETURN_IF_FAILED(check_unchanged(library, facts.st_mtim, error));
    RETURN_IF_FAILED(find_plugin(library, plugin, error));
    if (!name[0])
        return SPB_OK;
    for (const renamed_plugin *other = renamed_plugins; other; other = other->next)
        if (other->library == library && strcmp(other->name, name) == 0) {
            plugin->kernels = other->kernels;
            return SPB_OK;
        }
    RETURN_IF_FAILED(shared_object_isolate(library, &instance, error));
    RETURN_IF_FAILED(find_plugin(instance, plugin, error));
    return rename_kernels(library, name, plugin, error);
}

const char *plugin_path(const char *argument) {
    size_t length = strspn(argument, NAME_CHARACTERS);
    bool has_name = length > 0 && length <= LONGEST_KERNEL_NAME && argument[length] == '=';
    return has_name && access(argument, F_OK) != 0 ? argument + length + 1 : argument;
}

spb_status plugin_add(const spb_plugin *plugin, kernel_check *check, kernel_list *kernels,
                      spb_error *error) {
    spb_status status = check_interface(plugin, error);
    for (int i = 0; status == SPB_OK && i < plugin->count; i++) {
        const spb_kernel *kernel = &plugin->kernels[i];
        bool ends_family = i > 0 && !kernel->backend && !kernel->run;
        status = ends_family ? SPB_OK : add_kernel(kernel, check, kernels, error);
        if (status != SPB_OK)
            error_prefix(error, "kernel %d", i + 1);
    }
    return status;
}

spb_status plugin_load(const char *argument, kernel_check *check, kernel_list *kernels,
                       spb_error *error) {
    spb_plugin plugin = {0};
    const char *path = plugin_path(argument);
    char name[LONGEST_KERNEL_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)(path - argument) - (path != argument), argument);
    spb_status status = open_plugin(path, name, &plugin, error);
    if (status == SPB_OK)
        status = plugin_add(&plugin, check, kernels, error);
    if (status != SPB_OK)
        error_prefix(error, "%s", argument);
    return status;
}
