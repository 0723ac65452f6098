// Exchanges within a warp, for every value type.
#pragma once

#include "device/runtime/types.cuh"

constexpr int WARP = 32;
constexpr int BANK_ROW_BYTES = 128; // Shared memory serves this much in a cycle.
constexpr unsigned ALL_LANES = 0xffffffff;

// Limits the `blocks` of __launch_bounds__ to those that a multiprocessor has threads for.
__host__ __device__ constexpr int blocks_that_fit(int threads, int blocks) {
#if __CUDA_ARCH__ == 750
    int most_threads = 1024;
#elif __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    int most_threads = 2048;
#else
    int most_threads = 1536;
#endif
    return blocks < most_threads / threads ? blocks : most_threads / threads;
}

__device__ inline int lane_id() {
    return threadIdx.x % WARP;
}

__device__ inline unsigned lanes_below() {
    return (1u << lane_id()) - 1;
}

template <typename Sum, typename Shuffle>
__device__ Sum shuffle_parts(Sum sum, Shuffle shuffle) {
    if constexpr (std::is_arithmetic_v<Sum>)
        return shuffle(sum);
    else
        return sum.map([&](auto part) { return shuffle_parts(part, shuffle); });
}

template <typename Sum>
__device__ Sum from_lane(Sum sum, int lane) {
    return shuffle_parts(sum, [=](auto part) { return __shfl_sync(ALL_LANES, part, lane); });
}

// For a number on which all lanes agree. The shuffle shows that to the compiler, which then spares
// the branches that depend on it their guards against divergence.
template <typename Number>
__device__ Number uniform(Number number) {
    return from_lane(number, 0);
}

__device__ inline int warp_id() {
    return uniform(threadIdx.x / WARP);
}

template <typename Sum>
__device__ Sum from_lane_below(Sum sum, int distance) {
    return shuffle_parts(sum, [=](auto part) { return __shfl_up_sync(ALL_LANES, part, distance); });
}

// Every lane gets the total of its group of `lanes`, a power of two.
template <typename Sum>
__device__ Sum sum_over_lanes(Sum sum, int lanes = WARP) {
#pragma unroll
    for (int bit = WARP / 2; bit > 0; bit /= 2)
        if (bit < lanes)
            sum += shuffle_parts(sum,
                                 [=](auto part) { return __shfl_xor_sync(ALL_LANES, part, bit); });
    return sum;
}

template <typename Number>
__device__ Number min_over_lanes(Number number) {
#pragma unroll
    for (int bit = WARP / 2; bit > 0; bit /= 2)
        number = min(number, __shfl_xor_sync(ALL_LANES, number, bit));
    return number;
}

#if __CUDA_ARCH__ >= 800
__device__ inline int min_over_lanes(int number) {
    return __reduce_min_sync(ALL_LANES, number);
}
__device__ inline unsigned min_over_lanes(unsigned number) {
    return __reduce_min_sync(ALL_LANES, number);
}
#endif

__device__ inline unsigned or_over_lanes(unsigned bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(ALL_LANES, bits);
#else
    for (int bit = WARP / 2; bit > 0; bit /= 2)
        bits |= __shfl_xor_sync(ALL_LANES, bits, bit);
    return bits;
#endif
}

// Each lane gets the total of the lanes up to and including itself.
template <typename Number>
__device__ Number sum_up_to_lane(Number number) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2)
        if (Number term = from_lane_below(number, distance); lane_id() >= distance)
            number += term;
    return number;
}

// Each lane gets the total from the nearest lane that starts a segment up to itself.
template <typename Sum>
__device__ Sum segmented_sum(Sum sum, bool starts_segment) {
    unsigned starts = __ballot_sync(ALL_LANES, starts_segment);
    unsigned reach = min(lane_id(), __clz(starts << (WARP - 1 - lane_id())));
#pragma unroll 1
    for (unsigned distance = 1; __any_sync(ALL_LANES, distance <= reach); distance *= 2) {
        Sum term = from_lane_below(sum, distance);
        if (distance <= reach)
            sum += term;
    }
    return sum;
}

// Returns the total of the lower lanes' counts, each at most MOST. Votes are cheaper than shuffles.
template <int MOST>
__device__ unsigned count_in_lanes_below(unsigned count) {
    unsigned total = 0;
#pragma unroll
    for (unsigned bit = 1; bit <= MOST; bit *= 2)
        total += bit * __popc(__ballot_sync(ALL_LANES, count & bit) & lanes_below());
    return total;
}
