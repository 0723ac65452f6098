#include "device/nvml/nvml.h"

#include "base/arithmetic.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A function that the driver lacks is NULL. */
static struct {
#define DECLARE(name, ...) unsigned (*name)(__VA_ARGS__);
    EACH_NVML_FUNCTION(DECLARE)
} nvml;

#define NVML_SUCCEEDS(name, ...) (nvml.name && nvml.name(__VA_ARGS__) == NVML_OK)

/* The library stays loaded and initialised until the process ends. */
static void load(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return;
#define FIND(name, ...) nvml.name = dlsym(library, "nvml" #name);
    EACH_NVML_FUNCTION(FIND)
    if (!nvml.Init_v2 || nvml.Init_v2() != NVML_OK)
        memset(&nvml, 0, sizeof nvml);
}

static void load_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

bool nvml_driver_release(char *release, size_t size) {
    load_once();
    return NVML_SUCCEEDS(SystemGetDriverVersion, release, (unsigned)size);
}

nvml_device nvml_find(const char *bus_id) {
    nvml_device gpu;
    load_once();
    return NVML_SUCCEEDS(DeviceGetHandleByPciBusId_v2, bus_id, &gpu) ? gpu : NULL;
}

gpu_configuration nvml_configuration(nvml_device gpu) {
    gpu_configuration configuration = {.max_sm_mhz = NVML_UNKNOWN,
                                       .max_memory_mhz = NVML_UNKNOWN,
                                       .power_limit_watts = NAN,
                                       .has_ecc = NVML_UNKNOWN,
                                       .has_mig = NVML_UNKNOWN};
    unsigned value, pending_value;
    if (!gpu)
        return configuration;
    if (!NVML_SUCCEEDS(DeviceGetUUID, gpu, configuration.uuid, sizeof configuration.uuid))
        configuration.uuid[0] = '\0';
    if (NVML_SUCCEEDS(DeviceGetMaxClockInfo, gpu, NVML_SM_CLOCK, &value))
        configuration.max_sm_mhz = value;
    if (NVML_SUCCEEDS(DeviceGetMaxClockInfo, gpu, NVML_MEMORY_CLOCK, &value))
        configuration.max_memory_mhz = value;
    if (NVML_SUCCEEDS(DeviceGetEnforcedPowerLimit, gpu, &value))
        configuration.power_limit_watts = value * 1e-3;
    if (NVML_SUCCEEDS(DeviceGetEccMode, gpu, &value, &pending_value))
        configuration.has_ecc = value == NVML_ECC_ON;
    if (NVML_SUCCEEDS(DeviceGetMigMode, gpu, &value, &pending_value))
        configuration.has_mig = value == NVML_MIG_ON;
    return configuration;
}

gpu_clocks gpu_clocks_unread(void) {
    return (gpu_clocks){
        .sm_mhz = NVML_UNKNOWN, .memory_mhz = NVML_UNKNOWN, .throttle = NVML_UNKNOWN};
}

static void keep_lowest_clock(nvml_device gpu, unsigned clock, int64_t *lowest_mhz) {
    unsigned mhz;
    if (NVML_SUCCEEDS(DeviceGetClockInfo, gpu, clock, &mhz))
        *lowest_mhz = *lowest_mhz == NVML_UNKNOWN ? mhz : min64(*lowest_mhz, mhz);
}

void nvml_read_clocks(nvml_device gpu, gpu_clocks *clocks) {
    unsigned long long reasons;
    if (!gpu)
        return;
    /* Older drivers have only the second name, and CUDA 13 deprecates it. */
    if (NVML_SUCCEEDS(DeviceGetCurrentClocksEventReasons, gpu, &reasons) ||
        NVML_SUCCEEDS(DeviceGetCurrentClocksThrottleReasons, gpu, &reasons))
        clocks->throttle = max64(clocks->throttle, 0) | (int64_t)(reasons & INT64_MAX);
    keep_lowest_clock(gpu, NVML_SM_CLOCK, &clocks->sm_mhz);
    keep_lowest_clock(gpu, NVML_MEMORY_CLOCK, &clocks->memory_mhz);
}

void throttle_to_text(int64_t throttle, char *text, size_t size) {
#define ROW(word, nvml_name, its_bit) {.name = #word, .bit = (its_bit)},
    static const struct {
        const char *name;
        int64_t bit;
    } reasons[] = {EACH_THROTTLE_REASON(ROW)};
    text[0] = '\0';
    if (throttle == NVML_UNKNOWN)
        return;
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        size_t length = strlen(text);
        if (throttle & reasons[i].bit)
            snprintf(text + length, size - length, "%s%s", length ? "," : "", reasons[i].name);
    }
    if (!text[0])
        snprintf(text, size, "none");
}

/* Counts the processes on a GPU or a MIG instance, and says whether this one is among them. */
static unsigned count_processes(nvml_device gpu, bool *has_this_process) {
    nvml_process processes[128];
    unsigned count = COUNT_OF(processes);
    unsigned status = nvml.DeviceGetComputeRunningProcesses_v3(gpu, &count, (void *)processes);
    *has_this_process = false;
    for (unsigned i = 0; status == NVML_OK && i < count; i++)
        *has_this_process |= processes[i].pid == (unsigned)getpid();
    return status == NVML_OK || status == NVML_TOO_SMALL ? count : 0;
}

/*
 * Under MIG the GPU's own list has every instance's processes, so only this process's instance is
 * counted. In a container NVML may give the host's process numbers, but it often shows one instance
 * only. Where neither tells the instance, the count is 0.
 */
static unsigned count_users(nvml_device gpu) {
    enum { MOST_INSTANCES = 8 };
    bool has_this_process;
    if (!gpu || !nvml.DeviceGetComputeRunningProcesses_v3)
        return 0;
    unsigned mode, pending_value, users = 0, instances = 0;
    if (!NVML_SUCCEEDS(DeviceGetMigMode, gpu, &mode, &pending_value) || mode != NVML_MIG_ON)
        return count_processes(gpu, &has_this_process);
    for (unsigned i = 0; i < MOST_INSTANCES; i++) {
        nvml_device instance;
        if (!NVML_SUCCEEDS(DeviceGetMigDeviceHandleByIndex, gpu, i, &instance))
            continue;
        instances++;
        users = count_processes(instance, &has_this_process);
        if (has_this_process)
            return users;
    }
    return instances == 1 ? users : 0;
}

bool gpu_is_disturbed(nvml_device gpu, int64_t throttle, char *cause, size_t size) {
    enum {
        HEAT = THROTTLE_sw_thermal | THROTTLE_hw_thermal,
        POWER = THROTTLE_power_cap | THROTTLE_hw_slowdown | THROTTLE_power_brake
    };
    unsigned users = count_users(gpu);
    if (users > 1) {
        snprintf(cause, size, "the GPU is shared with %u other process%s", users - 1,
                 users > 2 ? "es" : "");
        return true;
    }
    if (throttle == NVML_UNKNOWN || !(throttle & (HEAT | POWER)))
        return false;
    snprintf(cause, size, "the GPU is throttled by %s",
             throttle & HEAT ? "heat" : "its power limit");
    return true;
}

bool nvml_read_energy(nvml_device gpu, double *joules) {
    unsigned long long millijoules;
    if (!gpu || !NVML_SUCCEEDS(DeviceGetTotalEnergyConsumption, gpu, &millijoules))
        return false;
    *joules = (double)millijoules * 1e-3;
    return true;
}
