// A warp's hash table in shared memory.
#pragma once

#include "kernels/cuda/spgemm/operands.cuh"

namespace spgemm {

constexpr uint32_t NO_KEY = UINT32_MAX;

// Numbers its keys as they first appear, modulo 256, which keeps those of each row together.
struct HashTable {
    static constexpr int SLOTS = 1 << HASH_SLOT_BITS, MOST_KEYS = SLOTS - WARP;
    alignas(16) uint32_t keys[SLOTS];
    uint8_t numbers[SLOTS];

    __device__ void clear() {
        __syncwarp();
#pragma unroll
        for (int i = 0; i < SLOTS / 4; i += WARP)
            reinterpret_cast<uint4 *>(keys)[i + lane_id()] = {NO_KEY, NO_KEY, NO_KEY, NO_KEY};
        __syncwarp();
    }
    // Returns the key's slot. A read costs half of what an atomic does, and far less where lanes
    // have the same key, so `reads_first` pays if most keys are in the table already.
    __device__ uint32_t insert(uint32_t key, bool is_live, bool reads_first, bool &is_new) {
        uint32_t slot = key * HASH_MULTIPLIER >> (32 - HASH_SLOT_BITS);
        uint32_t old_key = !is_live ? key : reads_first ? keys[slot] : NO_KEY;
        __syncwarp();
        if (old_key == NO_KEY)
            old_key = atomicCAS(&keys[slot], NO_KEY, key);
        // Steps that grow by one reach every slot, and leave a cluster sooner than equal steps do.
        for (uint32_t step = 1;; step++) {
            bool is_taken = old_key != key && old_key != NO_KEY;
            if (!__any_sync(ALL_LANES, is_taken))
                break;
            if (is_taken) {
                slot = (slot + step) % SLOTS;
                old_key = atomicCAS(&keys[slot], NO_KEY, key);
            }
        }
        is_new = old_key == NO_KEY;
        return slot;
    }
    // Numbers the new keys of a step from `count` on, and returns the number in this lane's slot.
    __device__ uint8_t number(uint32_t slot, bool is_new, uint32_t &count) {
        unsigned new_keys = __ballot_sync(ALL_LANES, is_new);
        if (is_new)
            numbers[slot] = uint8_t(count + __popc(new_keys & lanes_below()));
        count += __popc(new_keys);
        __syncwarp();
        return numbers[slot];
    }
};

} // namespace spgemm
