/*
 * The part of NVML that spbench calls, none of which changes a setting. Not every toolkit has
 * nvml.h, so it is declared again here, and tests/nvml/prototypes.c checks it against that header.
 */
#ifndef DEVICE_NVML_API_H
#define DEVICE_NVML_API_H

typedef struct nvmlDevice_st *nvml_device;
struct nvmlProcessInfo_v2_st;

/* This has the layout of NVML's nvmlProcessInfo_v2_st. */
typedef struct {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
} nvml_process;

/* Each row has a name and the parameters. Every function returns a status. */
#define EACH_NVML_FUNCTION(X)                                                                      \
    X(Init_v2, void)                                                                               \
    X(SystemGetDriverVersion, char *, unsigned)                                                    \
    X(DeviceGetHandleByPciBusId_v2, const char *, nvml_device *)                                   \
    X(DeviceGetUUID, nvml_device, char *, unsigned)                                                \
    X(DeviceGetClockInfo, nvml_device, unsigned, unsigned *)                                       \
    X(DeviceGetMaxClockInfo, nvml_device, unsigned, unsigned *)                                    \
    X(DeviceGetEnforcedPowerLimit, nvml_device, unsigned *)                                        \
    X(DeviceGetEccMode, nvml_device, unsigned *, unsigned *)                                       \
    X(DeviceGetMigMode, nvml_device, unsigned *, unsigned *)                                       \
    X(DeviceGetMigDeviceHandleByIndex, nvml_device, unsigned, nvml_device *)                       \
    X(DeviceGetCurrentClocksEventReasons, nvml_device, unsigned long long *)                       \
    X(DeviceGetCurrentClocksThrottleReasons, nvml_device, unsigned long long *)                    \
    X(DeviceGetComputeRunningProcesses_v3, nvml_device, unsigned *,                                \
      struct nvmlProcessInfo_v2_st *)                                                              \
    X(DeviceGetTotalEnergyConsumption, nvml_device, unsigned long long *)

/* Each row has our name, NVML's name and the value. */
#define EACH_NVML_CONSTANT(X)                                                                      \
    X(NVML_OK, NVML_SUCCESS, 0)                                                                    \
    X(NVML_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE, 7)                                             \
    X(NVML_SM_CLOCK, NVML_CLOCK_SM, 1)                                                             \
    X(NVML_MEMORY_CLOCK, NVML_CLOCK_MEM, 2)                                                        \
    X(NVML_ECC_ON, NVML_FEATURE_ENABLED, 1)                                                        \
    X(NVML_MIG_ON, NVML_DEVICE_MIG_ENABLE, 1)                                                      \
    X(NVML_UUID_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE, 96)

/* Each row has a record's word, NVML's name and the bit. An idle GPU is not throttled. */
#define EACH_THROTTLE_REASON(X)                                                                    \
    X(clock_setting, nvmlClocksEventReasonApplicationsClocksSetting, 0x2)                          \
    X(power_cap, nvmlClocksEventReasonSwPowerCap, 0x4)                                             \
    X(hw_slowdown, nvmlClocksThrottleReasonHwSlowdown, 0x8)                                        \
    X(sync_boost, nvmlClocksEventReasonSyncBoost, 0x10)                                            \
    X(sw_thermal, nvmlClocksEventReasonSwThermalSlowdown, 0x20)                                    \
    X(hw_thermal, nvmlClocksThrottleReasonHwThermalSlowdown, 0x40)                                 \
    X(power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0x80)                             \
    X(display_clock, nvmlClocksEventReasonDisplayClockSetting, 0x100)

#define DECLARE_CONSTANT(ours, theirs, value) ours = (value),
#define DECLARE_REASON(word, theirs, bit) THROTTLE_##word = (bit),
enum { EACH_NVML_CONSTANT(DECLARE_CONSTANT) EACH_THROTTLE_REASON(DECLARE_REASON) };
#undef DECLARE_CONSTANT
#undef DECLARE_REASON

#endif
