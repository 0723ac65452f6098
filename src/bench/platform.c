#include "bench/platform.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/text.h"
#include "base/threads.h"
#include "device/context.h"
#include "kernels/registry/plugin.h"

#include <string.h>
#include <unistd.h>

static void add_name(const char **names, const char *name) {
    for (; *names; names++)
        if (strcmp(*names, name) == 0)
            return;
    *names = name;
}

static spb_status check_name(const char *name, const char *const *known_names, const char *option,
                             spb_error *error) {
    spb_status status = text_to_choice(name, known_names, &(int){0}, error);
    if (status != SPB_OK)
        error_prefix(error, "%s", option);
    return status;
}

static spb_status check_list(const name_list *list, const char *const *known_names,
                             const char *option, spb_error *error) {
    for (int i = 0; i < list->count; i++)
        RETURN_IF_FAILED(check_name(list->items[i], known_names, option, error));
    return SPB_OK;
}

spb_status platform_find_kernels(const settings *options, kernel_list *kernels, spb_error *error) {
    if (options->plugins.count > 0)
        cusparse_pin();
    for (int i = 0; i < options->plugins.count; i++)
        RETURN_IF_FAILED(plugin_load(options->plugins.items[i], op_check_kernel, kernels, error));
    const char *backends[2 * MOST_KERNELS] = {0}, *algs[2 * MOST_KERNELS] = {"default", "all"};
    for (int i = 0; builtin_backends[i].name; i++)
        add_name(backends, builtin_backends[i].name);
    for (int i = 0; i < kernels->count; i++) {
        add_name(backends, kernels->items[i]->backend);
        add_name(algs, kernels->items[i]->alg);
    }
    const named_method *baseline = &options->baseline.method;
    if (baseline_is_named(&options->baseline)) {
        RETURN_IF_FAILED(check_name(baseline->backend, backends, "--baseline", error));
        RETURN_IF_FAILED(check_name(baseline->alg, algs, "--baseline", error));
    }
    bool by_method = options->methods.count > 0;
    RETURN_IF_FAILED(
        check_list(&options->backends, backends, by_method ? "--method" : "--backend", error));
    return check_list(&options->algs, algs, by_method ? "--method" : "--alg", error);
}

static void open_sensors(platform *machine, const settings *options) {
    machine->sensors = machine->has_gpu ? nvml_find(machine->gpu.bus_id) : NULL;
    machine->configuration = nvml_configuration(machine->sensors);
    machine->measures_energy = options->energy && nvml_read_energy(machine->sensors, &(double){0});
    if (options->energy && !machine->measures_energy)
        machine->why_no_energy = !machine->has_gpu  ? "only a GPU's is measured, and none is in use"
                                 : machine->sensors ? "this GPU has no energy counter"
                                                    : "the driver's libnvidia-ml.so.1 is missing, "
                                                      "or does not know this GPU";
}

spb_status platform_open(platform *machine, const settings *options, const kernel_list *builtin,
                         spb_error *error) {
    *machine = (platform){.kernels = *builtin, .probes.gpu = &machine->gpu};
    RETURN_IF_FAILED(platform_find_kernels(options, &machine->kernels, error));
    gethostname(machine->host, sizeof machine->host);
    machine_cpu_name(machine->cpu, sizeof machine->cpu);
    RETURN_IF_FAILED(threads_require(error)); /* Finding the caches starts the threads. */
    machine->cpu_cache_bytes = machine_cache_bytes();
    bool needs_cusparse = options->convert == CONVERT_CUSPARSE || options->cusparse ||
                          settings_name_cusparse(options);
    bool needs_gpu = options->convert >= CONVERT_DEVICE;
    for (int i = 0; i < options->backends.count; i++)
        needs_gpu |= backend_place(&machine->kernels, options->backends.items[i]) == SPB_DEVICE;

    if (needs_gpu || options->backends.count == 0) {
        int device = (int)options->device;
        machine->callers_context = gpu_context_current();
        machine->has_gpu = gpu_describe(device, &machine->gpu, &machine->why_no_gpu) == SPB_OK &&
                           gpu_open(device, &machine->stream, &machine->why_no_gpu) == SPB_OK;
    }
    if (!machine->has_gpu && (needs_gpu || options->device > 0) && machine->why_no_gpu.message[0])
        return FAIL(error, SPB_UNAVAILABLE, "no GPU: %s", machine->why_no_gpu.message);
    open_sensors(machine, options);

    if (needs_cusparse || (machine->has_gpu && options->backends.count == 0))
        machine->has_cusparse = cusparse_load(options->cusparse, &machine->cusparse,
                                              &machine->why_no_cusparse) == SPB_OK;
    if (needs_cusparse && !machine->has_cusparse)
        return FAIL(error, SPB_UNAVAILABLE, "%s", machine->why_no_cusparse.message);
    return SPB_OK;
}

void platform_close(platform *machine) {
    memory_probes_free(&machine->probes);
    cusparse_unload();
    gpu_close(machine->stream);
    if (machine->has_gpu || machine->why_no_gpu.message[0])
        gpu_context_restore(machine->callers_context);
}

void platform_explain_absences(const platform *machine, const observer *watcher) {
    if (!machine->has_gpu && machine->why_no_gpu.message[0])
        observer_warn(watcher, "no GPU, so only the CPU cases run: %s",
                      machine->why_no_gpu.message);
    if (!machine->has_cusparse && machine->why_no_cusparse.message[0])
        observer_warn(watcher, "cuSPARSE is left out: %s", machine->why_no_cusparse.message);
    if (machine->why_no_energy)
        observer_warn(watcher, "the energy is left out: %s", machine->why_no_energy);
}

bool platform_can_run(const platform *machine, const spb_kernel *kernel) {
    if (backend_named(kernel->backend)->uses_cusparse && !machine->has_cusparse)
        return false;
    return kernel->place == SPB_HOST || machine->has_gpu;
}
