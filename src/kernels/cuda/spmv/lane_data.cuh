// Lays out each lane's bytes so that a warp loads them as whole aligned lines. The lanes' first
// words lie side by side, then their second, in the widest words that divide the bytes.
#pragma once

#include "kernels/cuda/layout/coding.cuh"

__host__ __device__ constexpr int word_bytes(int lane_bytes) {
    return lane_bytes % 16 == 0 ? 16 : lane_bytes % 8 == 0 ? 8 : 4;
}

// Finds one of a lane's `lane_bytes` in its warp's `data`.
__device__ inline char *locate_in_lane(char *data, int lane, int lane_bytes, int byte) {
    int word = word_bytes(lane_bytes), byte_in_word = byte & (word - 1);
    return data + (byte - byte_in_word) * WARP + lane * word + byte_in_word;
}

// Holds a lane's bytes in registers.
template <int BYTES>
struct LaneData {
    using Word = std::conditional_t<word_bytes(BYTES) == 16, uint4,
                                    std::conditional_t<word_bytes(BYTES) == 8, uint2, uint32_t>>;
    uint32_t words[BYTES / 4 + 1];

    __device__ void load(MatrixReader reader, const char *data, bool predicate,
                         int lane = lane_id()) {
#pragma unroll
        for (int i = 0; i < BYTES / int(sizeof(Word)); i++) {
            Word word = reader(reinterpret_cast<const Word *>(data) + lane + i * WARP, predicate);
            memcpy(words + i * sizeof(Word) / 4, &word, sizeof word);
        }
        words[BYTES / 4] = 0;
    }

    __device__ unsigned bits(int first, int count) const {
        unsigned low = words[first / 32], high = words[first / 32 + 1];
        return (first % 32 + count > 32 ? __funnelshift_r(low, high, first % 32)
                                        : low >> first % 32) &
               ((1u << count) - 1);
    }

    template <typename Item>
    __device__ Item item([[maybe_unused]] int index) const {
        Item result = {};
        if constexpr (sizeof(Item) >= 4)
            memcpy(static_cast<void *>(&result), words + index * sizeof(Item) / 4, sizeof result);
        else if constexpr (BYTES > 0)
            result = same_bits_as<Item>(bits(index * 8 * sizeof(Item), 8 * sizeof(Item)));
        return result;
    }
};
