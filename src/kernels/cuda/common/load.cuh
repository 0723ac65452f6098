// Loads with a predicate and a cache policy, for every value type.
#pragma once

#include "device/runtime/types.cuh"

constexpr int SECTOR_BYTES = 32; // A load fetches at least one sector.

// A chunk is a few consecutive values that one lane loads, sums and stores together.
template <typename Value, int COUNT,
          size_t ALIGNMENT = (COUNT * sizeof(Value) < 16 ? COUNT * sizeof(Value) : 16)>
struct alignas(ALIGNMENT) Chunk {
    Value values[COUNT];

    __device__ Value &operator[](int i) {
        return values[i];
    }
    __device__ const Value &operator[](int i) const {
        return values[i];
    }
    __device__ void operator+=(const Chunk &other) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            values[i] += other[i];
    }
    template <typename Narrow>
    __device__ void add_product(Value a, const Chunk<Narrow, COUNT> &x) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            values[i] += a * Value(x[i]);
    }
    template <typename Function>
    __device__ Chunk map(Function function) const {
        Chunk results;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            results[i] = function(values[i]);
        return results;
    }
};

#define LOAD_WITH(modifiers, shape, targets, address, hint, ...)                                   \
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p ld.global.nc" modifiers shape            \
                 " " targets ", [" address "]" hint ";}"                                           \
                 : "+r"(flag), __VA_ARGS__                                                         \
                 : "l"(source), "l"(policy))

#if __CUDA_ARCH__ >= 800
#define LOAD_IF(shape, targets, address, hint, ...)                                                \
    if constexpr (ONCE)                                                                            \
        LOAD_WITH(".L1::evict_first.L2::cache_hint", shape, targets, address, ", " hint,           \
                  __VA_ARGS__);                                                                    \
    else                                                                                           \
        LOAD_WITH("", shape, targets, address, "", __VA_ARGS__)
#else
#define LOAD_IF(shape, targets, address, hint, ...)                                                \
    LOAD_WITH("", shape, targets, address, "", __VA_ARGS__)
#endif

// Returns the item, or zeros if the predicate is false. Written in C++, each such load becomes a
// branch with its own address arithmetic, which doubles the instructions of a kernel.
template <bool ONCE, typename Item>
__device__ Item load_if(bool predicate, const Item *source, uint64_t policy) {
    static_assert(alignof(Item) >= (sizeof(Item) < 16 ? sizeof(Item) : 16));
    int flag = predicate;
    using Word = std::conditional_t<sizeof(Item) <= 4, uint32_t, uint64_t>;
    Word words[(sizeof(Item) + 7) / 8] = {};
    if constexpr (sizeof(Item) == 1) {
        LOAD_IF(".u8", "%1", "%2", "%3", "+r"(words[0]));
    } else if constexpr (sizeof(Item) == 2) {
        LOAD_IF(".u16", "%1", "%2", "%3", "+r"(words[0]));
    } else if constexpr (sizeof(Item) == 4) {
        LOAD_IF(".b32", "%1", "%2", "%3", "+r"(words[0]));
    } else if constexpr (sizeof(Item) == 8) {
        LOAD_IF(".b64", "%1", "%2", "%3", "+l"(words[0]));
    } else {
#pragma unroll
        for (unsigned i = 0; i < sizeof(Item) / 8; i += 2) {
            LOAD_IF(".v2.b64", "{%1, %2}", "%3", "%4", "+l"(words[i]), "+l"(words[i + 1]));
            source = reinterpret_cast<const Item *>(reinterpret_cast<const char *>(source) + 16);
        }
    }
    Item item;
    memcpy(static_cast<void *>(&item), words, sizeof item);
    return item;
}

#undef LOAD_IF
#undef LOAD_WITH

template <typename Item>
__device__ Item load_cached(const Item *source, bool predicate = true) {
    return load_if<false>(predicate, source, 0);
}

// Reads a part of the matrix, which a multiplication needs only once. Of every 256 parts,
// `cached_parts` stay in the L2 as any data would, and the others are marked to leave it first.
class MatrixReader {
  public:
    __device__ explicit MatrixReader([[maybe_unused]] int cached_parts,
                                     [[maybe_unused]] unsigned part = blockIdx.x) {
#if __CUDA_ARCH__ >= 800
        uint64_t normal_policy, streaming_policy;
        asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal_policy));
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(streaming_policy));
        // The golden ratio spreads the cached parts, so that the memory is never idle.
        policy = int(part * 157 % 256) < cached_parts ? normal_policy : streaming_policy;
#endif
    }
    template <typename Item>
    __device__ Item operator()(const Item *source, bool predicate = true) const {
        return load_if<true>(predicate, source, policy);
    }
    // Copies 16 aligned bytes to shared memory, as copy_async does.
    __device__ void copy_wide(char *target, const char *source) const {
#if __CUDA_ARCH__ >= 800
        // The mask changes no address. Without it, ptxas 13.0 may keep a part of the sum `target`
        // in a uniform register, which together with a cache hint makes an illegal instruction.
        asm volatile("{.reg .b32 to; and.b32 to, %0, 0x7fffffff;"
                     "cp.async.cg.shared.global.L2::cache_hint [to], [%1], 16, %2;}"
                     :
                     : "r"(unsigned(__cvta_generic_to_shared(target))), "l"(source), "l"(policy)
                     : "memory");
#else
        *reinterpret_cast<uint4 *>(target) = __ldcs(reinterpret_cast<const uint4 *>(source));
#endif
    }
    // Starts fetching a range into the L2, with one instruction. A GPU before Hopper goes without.
    __device__ void prefetch([[maybe_unused]] const void *start,
                             [[maybe_unused]] unsigned bytes) const {
#if __CUDA_ARCH__ >= 900
        unsigned misalignment = unsigned(size_t(start)) % 16,
                 length = (misalignment + bytes) / 16 * 16;
        if (length > 0)
            asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(
                             size_t(start) - misalignment),
                         "r"(length), "l"(policy));
#endif
    }

  private:
    uint64_t policy = 0;
};

__device__ inline void prefetch_line(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Copies an item to shared memory without a register. It has arrived after finish_async_copies.
template <typename Item>
__device__ void copy_async(Item *target, const Item *source, bool predicate) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.ca.shared.global [%1], [%2], %3;}"
        :
        : "r"(int(predicate)), "r"(unsigned(__cvta_generic_to_shared(target))), "l"(source),
          "n"(sizeof(Item))
        : "memory");
#else
    if (predicate)
        *target = *source;
#endif
}

__device__ inline void finish_async_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// The whole block copies the items. They have arrived after the next barrier.
template <typename Item>
__device__ void copy_to_shared(Item *target, const Item *source, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        if constexpr (sizeof(Item) >= 4)
            copy_async(target + i, source + i, true);
        else
            target[i] = source[i];
    finish_async_copies();
}

// Bypasses the L1, to read what another block wrote in this launch.
template <typename Sum>
__device__ Sum load_fresh(const Sum *source) {
    if constexpr (std::is_arithmetic_v<Sum>)
        return __ldcg(source);
    else
        return source->map([](const auto &part) { return load_fresh(&part); });
}
