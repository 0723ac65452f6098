/*
 * NVML for the two GPUs of tests/programs/fake_gpu.c, which it numbers the other way round.
 *   $FAKE_NVML_LACKS    the functions that answer "not supported", by name
 *   $FAKE_NVML_REASONS  the throttle bits of the second reading, in which the clock dips too
 *   $FAKE_NVML_USERS    the processes on a GPU, or on the MIG instance that this process is on
 *   $FAKE_NVML_HOST_IDS set if process numbers are not this process's, as in a container
 *   $FAKE_NVML_WATTS    the power, which the energy counter adds up every 100 ms
 */
#include "device/nvml/api.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 3, NOT_FOUND = 6, IDLE = 1 };

#define DECLARE(name, ...) unsigned nvml##name(__VA_ARGS__);
EACH_NVML_FUNCTION(DECLARE)

struct nvmlDevice_st {
    const char *bus_id, *uuid;
    unsigned milliwatts, ecc, mig;
    int readings;
};

static struct nvmlDevice_st gpus[] = {
    {.bus_id = "0000:02:00.0", .uuid = "GPU-second", .milliwatts = 350500, .mig = 1},
    {.bus_id = "0000:01:00.0", .uuid = "GPU-first", .milliwatts = 700000, .ecc = 1}};

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 0) : 0;
}

static unsigned status_of(const char *function) {
    const char *lacking = getenv("FAKE_NVML_LACKS");
    return lacking && strstr(lacking, function) ? NOT_SUPPORTED : NVML_OK;
}

unsigned nvmlInit_v2(void) {
    return status_of(__func__);
}

unsigned nvmlSystemGetDriverVersion(char *release, unsigned size) {
    snprintf(release, size, "1.2.3");
    return status_of(__func__);
}

unsigned nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvml_device *gpu) {
    *gpu = &gpus[strcmp(bus_id, gpus[0].bus_id) != 0];
    return strcmp(bus_id, (*gpu)->bus_id) == 0 ? status_of(__func__) : NOT_FOUND;
}

unsigned nvmlDeviceGetUUID(nvml_device gpu, char *uuid, unsigned size) {
    snprintf(uuid, size, "%s", gpu->uuid);
    return status_of(__func__);
}

static bool is_throttled(nvml_device gpu) {
    return gpu->readings == 2 && setting("FAKE_NVML_REASONS");
}

unsigned nvmlDeviceGetClockInfo(nvml_device gpu, unsigned clock, unsigned *mhz) {
    *mhz = clock == NVML_MEMORY_CLOCK ? 2600 : is_throttled(gpu) ? 900 : 1900;
    return status_of(__func__);
}

unsigned nvmlDeviceGetMaxClockInfo(nvml_device gpu, unsigned clock, unsigned *mhz) {
    (void)gpu;
    *mhz = clock == NVML_MEMORY_CLOCK ? 2619 : 1980;
    return status_of(__func__);
}

unsigned nvmlDeviceGetEnforcedPowerLimit(nvml_device gpu, unsigned *milliwatts) {
    *milliwatts = gpu->milliwatts;
    return status_of(__func__);
}

unsigned nvmlDeviceGetEccMode(nvml_device gpu, unsigned *current, unsigned *pending) {
    *current = gpu->ecc;
    *pending = !gpu->ecc;
    return status_of(__func__);
}

unsigned nvmlDeviceGetMigMode(nvml_device gpu, unsigned *current, unsigned *pending) {
    *current = gpu->mig;
    *pending = !gpu->mig;
    return status_of(__func__);
}

static unsigned read_reasons(nvml_device gpu, unsigned long long *reasons, unsigned status) {
    gpu->readings += status == NVML_OK;
    *reasons = is_throttled(gpu) ? setting("FAKE_NVML_REASONS") : IDLE;
    return status;
}

unsigned nvmlDeviceGetCurrentClocksEventReasons(nvml_device gpu, unsigned long long *reasons) {
    return read_reasons(gpu, reasons, status_of(__func__));
}

unsigned nvmlDeviceGetCurrentClocksThrottleReasons(nvml_device gpu, unsigned long long *reasons) {
    return read_reasons(gpu, reasons, status_of(__func__));
}

/* The GPU with MIG has two instances. Five other processes are on the first. */
enum { STRANGERS = 5 };
static struct nvmlDevice_st instances[2];

unsigned nvmlDeviceGetMigDeviceHandleByIndex(nvml_device gpu, unsigned index,
                                             nvml_device *instance) {
    if (!gpu->mig || index >= 2)
        return NOT_FOUND;
    *instance = &instances[index];
    return status_of(__func__);
}

unsigned nvmlDeviceGetComputeRunningProcesses_v3(nvml_device gpu, unsigned *count,
                                                 struct nvmlProcessInfo_v2_st *processes) {
    unsigned room = *count, users = gpu == instances ? 0 : (unsigned)setting("FAKE_NVML_USERS");
    *count = users + (gpu == instances || gpu->mig ? STRANGERS : 0);
    if (*count > room)
        return NVML_TOO_SMALL;
    for (unsigned i = 0; i < *count; i++) {
        bool is_caller = i + 1 == users && !setting("FAKE_NVML_HOST_IDS");
        ((nvml_process *)processes)[i] = (nvml_process){.pid = is_caller ? getpid() : 0};
    }
    return NVML_OK;
}

unsigned nvmlDeviceGetTotalEnergyConsumption(nvml_device gpu, unsigned long long *millijoules) {
    (void)gpu;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long steps = now.tv_sec * 10 + now.tv_nsec / 100000000;
    *millijoules = (unsigned long long)steps * 100 * setting("FAKE_NVML_WATTS");
    return status_of(__func__);
}
