// The factors, the result and the tables of rows, as SpGEMM's kernels see them.
#pragma once

#include "device/runtime/untyped.cuh"
#include "kernels/cuda/common/warp.cuh"
#include "kernels/cuda/layout/tuning.h"

// Limits the registers of a kernel with blocks of `threads`, so that `warps` fit a multiprocessor.
#define OCCUPANCY(threads, warps)                                                                  \
    __launch_bounds__(threads, blocks_that_fit(threads, (warps)*WARP / (threads)))

namespace spgemm {

struct Range {
    uint32_t first, end;

    __device__ uint32_t length() const {
        return end - first;
    }
};

// Reads indices of either width by their lower 32 bits, so that one kernel serves both widths.
struct NarrowIndices {
    const char *array;
    uint32_t width;

    __device__ const uint32_t *address(uint32_t at) const {
        const uint32_t *index; // Written in C++, this takes three instructions instead of one.
        asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(index) : "r"(at), "r"(width), "l"(array));
        return index;
    }
    __device__ uint32_t operator[](uint32_t at) const {
        return __ldg(address(at));
    }
};

struct Factor {
    NarrowIndices offsets, columns;
    const void *values;

    __device__ Range row(uint32_t index) const {
        return {offsets[index], offsets[index + 1]};
    }
};

// A word has a bit for each of the 32 columns from `column` on, which is a multiple of 32.
// A word whose mask is 0 stands for `column` alone, which need not be such a multiple.
struct alignas(8) Word {
    uint32_t column, mask;
};

constexpr uint32_t NOT_SAVED = UINT32_MAX;

// What the counting pass learns of a wide row, for its own larger bins and for the filling pass.
struct RowSurvey {
    Range columns;
    uint32_t words, products; // These count what the row reads of B. They may be estimates.
    int top_bits;             // A top node of its tree has 2^top_bits columns; 0 means windows.
    uint32_t first_mask = NOT_SAVED;
};

// Where a short row's targets start, and the number that the counting pass gave its first entry.
struct RowTargets {
    uint64_t start : 56, first_number : 8;
};

constexpr int MOST_TILES = 1024;

// A tally holds the sums over all rows. The host reads all but the last member.
struct Tally {
    int64_t entries;
    unsigned long long short_products, wide_products, saved_masks;
    uint32_t counting_rows[COUNTING_BIN_COUNT];
    uint32_t filling_rows[FILLING_BIN_COUNT], filling_bytes[FILLING_BIN_COUNT];
    unsigned long long tile_entries[MOST_TILES];
};

constexpr uint8_t SHORT_ROW = 255; // A short row has this in place of its bin's number.

// C = alpha A B for a range of rows, which count from 0 here.
struct Product {
    Factor a, b;
    uint32_t rows, cols;
    Indices c_offsets, c_columns;
    void *c_values;
    bool has_pattern, deterministic;
    bool repeats_keys; // Most products probably add to an entry that an earlier step has made.

    uint32_t *row_entries;
    uint8_t *row_bins;
    // Each product of a short row has a target: a byte that names the entry of C which it adds to.
    uint8_t *targets;
    RowTargets *row_targets;
    int64_t target_capacity;
    bool keeps_targets; // The filling pass turns the targets into places, for later values.
    RowSurvey *surveys;
    // The counting pass saves the trees that were dear to mark.
    uint32_t *saved_masks, mask_capacity;
    // The words of a row of B start where its entries do. Without masks, they are those entries.
    NarrowIndices word_columns, word_ends;
    bool has_masks;
    Tally *tally;
    int tile_bits; // A tile of 2^tile_bits rows is one block's share of the scan.
};

} // namespace spgemm
