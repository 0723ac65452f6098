// Sort and scan. CUB is slow to compile, so only primitives.cu includes it.
#pragma once

#include "device/runtime/launch.cuh"

// Turns `count` lengths into `count` + 1 offsets, and fetches their total.
spb_status scan_lengths(int64_t *array, int64_t count, int64_t *total, spb_error *error);

// Turns `count` numbers into the sums of those before them, without allocating or waiting. If the
// workspace is null, it only gives the workspace's size.
spb_status enqueue_scan(int64_t *array, int64_t count, char *workspace, size_t *workspace_bytes,
                        spb_error *error);

// Each key has the position that it came from. The caller fills both arrays, and then sorts.
template <typename Key>
class SortedKeys {
  public:
    Key *keys = nullptr;
    uint32_t *origins = nullptr;

    spb_status alloc(int64_t items, spb_error *error);
    // These two do the same in the caller's memory, which needs `bytes`.
    spb_status measure(int64_t items, int64_t *bytes, spb_error *error);
    void place(void *start);
    // Sorts stably by the lowest `bits` bits. `keys` and `origins` may then point elsewhere.
    spb_status sort(int bits, spb_error *error);

  private:
    DeviceArray<char> memory;
    Key *spare_keys = nullptr;
    uint32_t *spare_origins = nullptr;
    char *workspace = nullptr;
    size_t workspace_bytes = 0;
    uint32_t count = 0;
};
