#include "bench/platform.h"

#include "base/error.h"
#include "base/machine.h"
#include "device/convert.h"
#include "device/place.h"

#include <string.h>

static bool names_gpu_backend(const settings *wanted) {
    return name_list_has(&wanted->backends, "cusparse") || name_list_has(&wanted->backends, "cuda");
}

spb_status platform_open(platform *machine, const settings *wanted, spb_error *error) {
    memset(machine, 0, sizeof *machine);
    machine_cpu_name(machine->cpu, sizeof machine->cpu);
    bool needs_cusparse = wanted->convert == CONVERT_CUSPARSE || wanted->cusparse ||
                          name_list_has(&wanted->backends, "cusparse");
    bool needs_gpu = wanted->convert >= CONVERT_DEVICE || names_gpu_backend(wanted);

    if (needs_gpu || wanted->backends.count == 0) {
        int device = (int)wanted->device;
        machine->has_gpu = gpu_describe(device, &machine->gpu, &machine->why_no_gpu) == SPB_OK &&
                           gpu_open(device, &machine->stream, &machine->why_no_gpu) == SPB_OK;
    }
    if (!machine->has_gpu && (needs_gpu || wanted->device > 0) && machine->why_no_gpu.message[0])
        return FAIL(error, SPB_UNAVAILABLE, "no GPU: %s", machine->why_no_gpu.message);

    if (needs_cusparse || (machine->has_gpu && wanted->backends.count == 0))
        machine->has_cusparse = cusparse_load(wanted->cusparse, &machine->cusparse,
                                              &machine->why_no_cusparse) == SPB_OK;
    if (needs_cusparse && !machine->has_cusparse)
        return FAIL(error, SPB_UNAVAILABLE, "%s", machine->why_no_cusparse.message);
    return SPB_OK;
}

void platform_close(platform *machine) {
    place_free(SPB_HOST, machine->probes[SPB_HOST].buffer);
    place_free(SPB_DEVICE, machine->probes[SPB_DEVICE].buffer);
    cusparse_unload();
    gpu_close(machine->stream);
}

bool platform_can_run(const platform *machine, const spb_kernel *kernel) {
    if (strcmp(kernel->backend, "cusparse") == 0 && !machine->has_cusparse)
        return false;
    return kernel->place == SPB_HOST || machine->has_gpu;
}

const converter *converter_for(convert_choice choice, spb_place needed_in) {
    if (choice == CONVERT_CUSPARSE)
        return &cusparse_converter;
    bool on_device = choice == CONVERT_AUTO ? needed_in == SPB_DEVICE : choice == CONVERT_DEVICE;
    return on_device ? &device_converter : &host_converter;
}
