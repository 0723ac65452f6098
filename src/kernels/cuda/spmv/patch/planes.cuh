// An item has the low byte of its slot, and a bit in each of its patch's planes. A plane that would
// hold only zeros is not read, so most slots take 10 or 11 bits.
#pragma once

#include "kernels/cuda/spmv/patch/patch.cuh"

namespace spmv::patch {

enum {
    PAIR_PLANES,   // These two are one array, with the next two bits of each slot side by side.
    END_PLANE = 2, // The item ends its supernode.
    HIGH_SLOT_PLANES,
    LOW_SLOT_BITS = 10,
    EXPONENT_PLANES = HIGH_SLOT_PLANES + SLOT_BITS - LOW_SLOT_BITS,
    PLANES = EXPONENT_PLANES + MOST_EXPONENT_BITS - FEWEST_EXPONENT_BITS
};

// Says whether a patch's slots need the `i`-th of the high planes.
__device__ inline bool has_high_slot_plane(PatchHead head, int i) {
    return head.slots() > 1 << (LOW_SLOT_BITS + i);
}

// Finds a thread's bits in the planes of a patch.
template <int ITEMS>
struct Planes {
    using Bits = std::conditional_t<ITEMS == 16, uint16_t, uint8_t>;
    using Pairs = std::conditional_t<ITEMS == 16, uint32_t, uint16_t>;
    Bits *start;

    __device__ Planes(const PatchPlan &plan, unsigned patch)
        : start(static_cast<Bits *>(plan.planes) + size_t(patch) * (PLANES * PATCH_THREADS)) {}

    __device__ Pairs *pairs(unsigned thread) const {
        return reinterpret_cast<Pairs *>(start) + thread;
    }
    __device__ Bits *bits(int plane, unsigned thread) const {
        return start + thread + plane * PATCH_THREADS;
    }
};

// Gathers a few planes' bits into a byte for each of a thread's 8 or 16 items, four items at a
// time.
struct PlaneBytes {
    uint32_t words[4] = {};

    // Each item has two bits in `pairs`, which become the lowest of its byte.
    __device__ void set_pairs(uint32_t pairs) {
#pragma unroll
        for (int i = 0; i < 4; i++)
            words[i] = pairs >> 2 * i & 0x03030303;
    }

    __device__ void add_plane(int place, uint32_t bits) {
        uint32_t nibbles = __byte_perm(bits, bits >> 4, 0x5140);
#pragma unroll
        for (int i = 0; i < 4; i++)
            words[i] |= (i < place ? nibbles << (place - i) : nibbles >> (i - place)) &
                        0x01010101u << place;
    }

    __device__ unsigned operator[](int item) const {
        return __byte_perm(words[item % 4], 0, 0x4440 + item / 4);
    }

    // Returns the item's byte above its byte of `low_bytes`. The selector 8 + n fills a byte with
    // the sign of byte n, which is 0 here.
    __device__ unsigned above(const uint32_t *low_bytes, int item) const {
        unsigned result, selector = item % 4 + 0xcc40 + 0x10 * (item / 4);
        asm("prmt.b32 %0, %1, %2, %3;"
            : "=r"(result)
            : "r"(low_bytes[item / 4]), "r"(words[item % 4]), "r"(selector));
        return result;
    }
};

} // namespace spmv::patch
