// Sums rows that span several blocks. Each block hands in its part, and the last block to finish
// adds the parts in a fixed order. So one launch is enough, and every run gives the same bits.
//
// A fence between a part and its block's arrival would stall the gathers of the whole
// multiprocessor. So a part shows by itself that it is there: its place holds 0 until then.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// A part is stored with its bits inverted. Only a NaN would then be 0, and another NaN replaces it.
template <typename Sum>
struct PartOfSum {
    using Word = std::conditional_t<sizeof(Sum) % 8 == 0, unsigned long long, unsigned>;
    static constexpr int WORDS = sizeof(Sum) / sizeof(Word);
    Word words[WORDS];

    __device__ void put(Sum sum) volatile {
        Word bits[WORDS];
        memcpy(bits, &sum, sizeof sum);
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            words[i] = ~bits[i] ? ~bits[i] : 1;
    }

    // Reads the part, or a sum of 0 if the predicate is false. Branches here would split the warp.
    __device__ PartOfSum read(bool predicate) const {
        PartOfSum copy;
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            Word &word = copy.words[i] = ~Word(0);
            if constexpr (sizeof(Word) == 8)
                asm volatile(
                    "{.reg .pred p; setp.ne.b32 p, %1, 0; @p ld.relaxed.gpu.global.b64 %0, [%2];}"
                    : "+l"(word)
                    : "r"(int(predicate)), "l"(words + i)
                    : "memory");
            else
                asm volatile(
                    "{.reg .pred p; setp.ne.b32 p, %1, 0; @p ld.relaxed.gpu.global.b32 %0, [%2];}"
                    : "+r"(word)
                    : "r"(int(predicate)), "l"(words + i)
                    : "memory");
        }
        return copy;
    }

    __device__ bool is_whole() const {
        bool has_all_words = true;
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            has_all_words &= words[i] != 0;
        return has_all_words;
    }

    __device__ Sum sum() const {
        Word bits[WORDS];
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            bits[i] = ~words[i];
        Sum sum;
        memcpy(static_cast<void *>(&sum), bits, sizeof sum);
        return sum;
    }
};

struct SplitRows {
    // A block has parts of the row that it ends, and then of the row that goes on.
    void *parts;
    // A row's arrivals are counted at its first block, and are 0 between launches.
    unsigned *arrivals;

    void reserve(Arena &memory, int64_t blocks, size_t sum_size) {
        memory.reserve_zeroed(parts, 2 * blocks, sum_size);
        memory.reserve_zeroed(arrivals, blocks);
    }

    // A row of BSR's blocks has `height` sums, of which this is number `row`.
    template <typename Sum>
    __device__ PartOfSum<Sum> &part(int64_t block, bool goes_on, int height = 1,
                                    int row = 0) const {
        return static_cast<PartOfSum<Sum> *>(parts)[(2 * block + goes_on) * height + row];
    }

    // One thread of each block calls this after the parts are put. Returns whether it is the last.
    __device__ bool arrive(int64_t first_block, int64_t last_block) const {
        auto other_blocks = unsigned(last_block - first_block);
        return atomicInc(arrivals + first_block, other_blocks) == other_blocks;
    }

    // A whole warp calls this. Each lane adds up every `step`-th part from `offset` on, BATCH at a
    // time, and empties their places for the next launch.
    template <typename Sum, int BATCH>
    __device__ Sum take(int64_t first_block, int64_t last_block, int offset, int step,
                        int height = 1, int row = 0) const {
        // A part is put before its block arrives, so it is never far behind. The limit only keeps
        // two launches that wrongly share a plan from waiting for ever.
        constexpr int MOST_POLLS = 1 << 16;
        Sum total = {};
        int64_t block = first_block + offset;
#pragma unroll 1
        for (int left = int(last_block - first_block); left >= 0;
             left -= BATCH * step, block += BATCH * step) {
            auto exists = [&](int k) { return k * step <= left - offset; };
            auto place = [&](int k) -> auto & {
                return part<Sum>(block + k * step, k * step < left - offset, height, row);
            };
            PartOfSum<Sum> copies[BATCH];
            int polls = 0;
            bool are_whole;
#pragma unroll 1
            do {
                are_whole = true;
#pragma unroll
                for (int k = 0; k < BATCH; k++)
                    copies[k] = place(k).read(exists(k));
#pragma unroll
                for (int k = 0; k < BATCH; k++)
                    are_whole &= copies[k].is_whole();
            } while (!__all_sync(ALL_LANES, are_whole) && ++polls < MOST_POLLS);
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                total += copies[k].sum();
                if (exists(k))
                    place(k) = {};
            }
        }
        return total;
    }

    // A whole warp calls this, with the block's part in its last lane's `sum`. Returns whether the
    // row is complete, and then `sum` is the row's total.
    template <typename Sum>
    __device__ bool add(int64_t block, int64_t first_block, int64_t last_block, Sum *sum) const {
        bool is_last = false;
        if (lane_id() == WARP - 1) {
            part<Sum>(block, block != last_block).put(*sum);
            is_last = arrive(first_block, last_block);
        }
        if (!__any_sync(ALL_LANES, is_last))
            return false;
        constexpr int BATCH = sizeof(Sum) > 8 ? 2 : 4;
        *sum = sum_over_lanes(take<Sum, BATCH>(first_block, last_block, lane_id(), WARP));
        return true;
    }
};
