#include "device/runtime/primitives.cuh"

// In a build for several GPUs, GCC takes an empty struct of CUB's for an uninitialised one.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

spb_status enqueue_scan(int64_t *array, int64_t count, char *workspace, size_t *workspace_bytes,
                        spb_error *error) {
    return CUDA_CALL(error, cub::DeviceScan::ExclusiveSum, workspace, *workspace_bytes, array,
                     array, count);
}

spb_status scan_lengths(int64_t *array, int64_t count, int64_t *total, spb_error *error) {
    size_t bytes = 0;
    DeviceArray<char> workspace;
    RETURN_IF_FAILED(gpu_fill(array + count, 0, sizeof *array, error));
    RETURN_IF_FAILED(enqueue_scan(array, count + 1, nullptr, &bytes, error));
    RETURN_IF_FAILED(workspace.alloc(bytes, error));
    RETURN_IF_FAILED(enqueue_scan(array, count + 1, workspace.data(), &bytes, error));
    return gpu_copy(total, array + count, sizeof *total, error);
}

template <typename Key>
spb_status SortedKeys<Key>::measure(int64_t items, int64_t *bytes, spb_error *error) {
    if (items > UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "the GPU sorts fewer than 2^32 entries");
    count = uint32_t(items);
    cub::DoubleBuffer<Key> no_keys;
    cub::DoubleBuffer<uint32_t> no_origins;
    RETURN_IF_FAILED(CUDA_CALL(error, cub::DeviceRadixSort::SortPairs, nullptr, workspace_bytes,
                               no_keys, no_origins, count));
    *bytes = 2 * round_up(count, 256) * (sizeof(Key) + sizeof(uint32_t)) + workspace_bytes;
    return SPB_OK;
}

template <typename Key>
void SortedKeys<Key>::place(void *start) {
    int64_t stride = round_up(count, 256);
    keys = static_cast<Key *>(start);
    spare_keys = keys + stride;
    origins = reinterpret_cast<uint32_t *>(spare_keys + stride);
    spare_origins = origins + stride;
    workspace = reinterpret_cast<char *>(spare_origins + stride);
}

// One allocation holds everything, because each costs about as much as a pass of the sort.
template <typename Key>
spb_status SortedKeys<Key>::alloc(int64_t items, spb_error *error) {
    int64_t bytes;
    RETURN_IF_FAILED(measure(items, &bytes, error));
    RETURN_IF_FAILED(memory.alloc(bytes, error));
    place(memory.data());
    return SPB_OK;
}

template <typename Key>
spb_status SortedKeys<Key>::sort(int bits, spb_error *error) {
    if (count == 0 || bits == 0)
        return SPB_OK;
    cub::DoubleBuffer<Key> both_keys(keys, spare_keys);
    cub::DoubleBuffer<uint32_t> both_origins(origins, spare_origins);
    RETURN_IF_FAILED(CUDA_CALL(error, cub::DeviceRadixSort::SortPairs, workspace, workspace_bytes,
                               both_keys, both_origins, count, 0, bits));
    keys = both_keys.Current();
    spare_keys = both_keys.Alternate();
    origins = both_origins.Current();
    spare_origins = both_origins.Alternate();
    return SPB_OK;
}

template class SortedKeys<uint32_t>;
template class SortedKeys<uint64_t>;
