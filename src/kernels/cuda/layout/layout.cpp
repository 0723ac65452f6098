#include "kernels/cuda/layout/layout.h"

#include <cstring>

extern "C" {
#include "device/runtime/gpu.h"
}

void throw_if_failed(spb_status status, spb_error *error) {
    if (status != SPB_OK)
        throw Failure{status, *error};
}

void decline(const char *reason) {
    spb_error error;
    error_format(&error, "%s", reason);
    throw Failure{SPB_UNSUPPORTED, error};
}

Arena::~Arena() {
    for (void *allocation : allocations)
        gpu_free(allocation);
}

void Arena::allocate() {
    constexpr int ALIGNMENT = 256;
    if (reservations.empty())
        return;

    int64_t bytes = 0;
    for (Reservation array : reservations)
        bytes += round_up(array.bytes, ALIGNMENT);
    CHECKED(gpu_alloc, &allocations.emplace_back(), bytes);
    char *start = static_cast<char *>(allocations.back());
    for (Reservation array : reservations) {
        memcpy(array.pointer, static_cast<void *>(&start), sizeof start);
        if (array.is_zeroed)
            CHECKED(gpu_fill, start, 0, array.bytes);
        start += round_up(array.bytes, ALIGNMENT);
    }
    reservations.clear();
}
