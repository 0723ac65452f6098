/* Compiles only if what device/nvml/api.h declares agrees with NVIDIA's header. */
#include "device/nvml/api.h"

#include <nvml.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* C takes an enumeration without negative values for the same type as `unsigned`. */
#define SAME_FUNCTION(name, ...)                                                                   \
    _Static_assert(__builtin_types_compatible_p(__typeof__(nvml##name), unsigned(__VA_ARGS__)),    \
                   "nvml" #name);
#define SAME_CONSTANT(ours, theirs, value) _Static_assert((theirs) == (value), #theirs);

EACH_NVML_FUNCTION(SAME_FUNCTION)
EACH_NVML_CONSTANT(SAME_CONSTANT)
EACH_THROTTLE_REASON(SAME_CONSTANT)

_Static_assert(sizeof(nvml_process) == sizeof(struct nvmlProcessInfo_v2_st), "a process's size");
_Static_assert(__builtin_offsetof(struct nvmlProcessInfo_v2_st, pid) == 0, "a process's number");
