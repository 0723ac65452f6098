// How warps hand results to each other while a kernel runs.
//
// In global memory, a result is its own flag. Its place starts as all ones, and a reader polls
// until that changes. As a number, all ones is a NaN. A result that would look the same is
// published as another NaN, so no input can keep a reader waiting.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

namespace spsv {

constexpr uint32_t PENDING = ~0u;

// Only 8 bytes are sure to arrive together, so each 8 bytes of an item have their own mark.
template <typename Item>
struct Words {
    static constexpr int COUNT = sizeof(Item) / 4;
    uint32_t words[COUNT];

    __device__ explicit Words(Item item) {
        memcpy(words, &item, sizeof item);
    }
    __device__ Item item() const {
        Item item;
        memcpy(&item, words, sizeof item);
        return item;
    }
    __device__ uint32_t &first_mark() {
        return words[COUNT > 1];
    }
    __device__ uint32_t &last_mark() {
        return words[COUNT - 1];
    }
};

template <typename Item>
__device__ bool is_pending(Item item) {
    Words<Item> bits(item);
    return bits.first_mark() == PENDING || bits.last_mark() == PENDING;
}

template <typename Item>
__device__ Item pending_item() {
    Words<Item> bits(Item{});
    bits.first_mark() = bits.last_mark() = PENDING;
    return bits.item();
}

#define POLL_IN(scope, shape, targets, ...)                                                        \
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p ld.relaxed" scope ".global" shape        \
                 " " targets ", [%1];}"                                                            \
                 : "+r"(flag), "+l"(source), __VA_ARGS__)
#define POLL_IF(...)                                                                               \
    if constexpr (MAY_BE_STALE)                                                                    \
        POLL_IN(".cta", __VA_ARGS__);                                                              \
    else                                                                                           \
        POLL_IN(".gpu", __VA_ARGS__)

// Reads the item, or leaves it as it is if the predicate is false. Only a stale read uses the L1.
template <bool MAY_BE_STALE = false, typename Item>
__device__ void poll_if(bool predicate, const Item *source, Item &item) {
    int flag = predicate;
    std::conditional_t<sizeof item == 4, uint32_t, uint64_t> words[(sizeof item + 7) / 8];
    memcpy(words, &item, sizeof item);
    if constexpr (sizeof item == 4) {
        POLL_IF(".b32", "%2", "+r"(words[0]));
    } else if constexpr (sizeof item == 8) {
        POLL_IF(".b64", "%2", "+l"(words[0]));
    } else {
        POLL_IF(".v2.b64", "{%2, %3}", "+l"(words[0]), "+l"(words[1]));
    }
    memcpy(&item, words, sizeof item);
}

#undef POLL_IF
#undef POLL_IN

template <typename Item>
__device__ void store_relaxed(Item *target, Item item) {
    std::conditional_t<sizeof item == 4, uint32_t, uint64_t> words[(sizeof item + 7) / 8];
    memcpy(words, &item, sizeof item);
    if constexpr (sizeof item == 4)
        asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(target), "r"(words[0]));
    else if constexpr (sizeof item == 8)
        asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(target), "l"(words[0]));
    else
        asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(target), "l"(words[0]),
                     "l"(words[1]));
}

// A block has 16 barriers. One opens when this many threads have come to it.
__device__ inline void meet_at_barrier(int barrier, int threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

template <typename Item>
__device__ void publish(Item *target, Item item) {
    Words<Item> bits(item);
    bits.first_mark() = min(bits.first_mark(), PENDING - 1);
    bits.last_mark() = min(bits.last_mark(), PENDING - 1);
    store_relaxed(target, bits.item());
}

constexpr int MARK_THREADS = 256, MARKS_OF_THREAD = 4;

template <typename Item>
__global__ void __launch_bounds__(MARK_THREADS) mark_pending(Item *array, int count) {
#pragma unroll
    for (int i = 0; i < MARKS_OF_THREAD; i++) {
        int at = (blockIdx.x * MARKS_OF_THREAD + i) * MARK_THREADS + threadIdx.x;
        if (at < count)
            array[at] = pending_item<Item>();
    }
}

// Tries the L1 for each item, or gives 0 for a negative index. An item changes only once, so what
// the L1 has is either final or pending.
template <typename Item, int COUNT>
__device__ void read_early(const Item *array, const int (&indices)[COUNT], Item (&items)[COUNT]) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        items[i] = {};
        poll_if<true>(indices[i] >= 0, array + indices[i], items[i]);
    }
}

// All lanes have the same source.
template <typename Item>
__device__ void await_one(const Item *source, Item item) {
    while (__any_sync(ALL_LANES, is_pending(item)))
        poll_if(true, source, item);
}

// The warp polls the items that are pending until none is. Before each poll, it calls pause(lanes)
// with the lanes that have one.
template <typename Item, int COUNT, typename Pause>
__device__ void await(const Item *array, const int (&indices)[COUNT], Item (&items)[COUNT],
                      Pause pause) {
    for (;;) {
        bool is_waiting = false;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            is_waiting |= is_pending(items[i]);
        unsigned waiting_lanes = __ballot_sync(ALL_LANES, is_waiting);
        if (!waiting_lanes)
            return;
        pause(waiting_lanes);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            poll_if(is_pending(items[i]), array + indices[i], items[i]);
    }
}

template <typename Item, int COUNT>
__device__ void await(const Item *array, const int (&indices)[COUNT], Item (&items)[COUNT]) {
    await(array, indices, items, [](unsigned) {});
}

// Waits for the last pending item before it polls the others. That takes a trip longer, but spares
// the L2.
template <typename Item, int COUNT>
__device__ void await_patiently(const Item *array, const int (&indices)[COUNT],
                                Item (&items)[COUNT]) {
    await(array, indices, items, [&](unsigned waiting_lanes) {
        int index = 0;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            index = is_pending(items[i]) ? indices[i] : index;
        await_one(array + from_lane(index, WARP - 1 - __clz(waiting_lanes)), pending_item<Item>());
    });
}

// Numbers the blocks in the order in which they start, so a block with a lower number is running or
// has ended. CUDA promises no such thing of blockIdx. The last block leaves the counter at 0.
__device__ inline int block_ticket(unsigned *counter) {
    __shared__ int ticket;
    if (threadIdx.x == 0)
        ticket = int(atomicInc(counter, gridDim.x - 1));
    __syncthreads();
    return ticket;
}

} // namespace spsv
