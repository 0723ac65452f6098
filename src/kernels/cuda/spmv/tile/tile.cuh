// The `tile` layout. The simple kernel gives each row a thread or a warp, so uneven rows leave most
// lanes idle. Here CSR's entries are cut into tiles of nearly equal size, and a block multiplies
// each with a segmented sum (as in CSR5: Liu and Vinter, arXiv:1503.05032). Every thread then has
// the same work and coalesced loads. The values stay in CSR. A tile adds a bit for each entry that
// ends a row and, for `tuned`, 16-bit codes that replace the columns.
#pragma once

#include "kernels/cuda/spmv/cuts.cuh"
#include "kernels/cuda/spmv/split_rows.cuh"

namespace spmv::tile {

constexpr int TILE_THREADS = 128, TILE_WARPS = TILE_THREADS / WARP;

// A thread has ITEMS slots. Many save instructions, and few let more warps share a multiprocessor.
constexpr int FEW_ITEMS = 8, MANY_ITEMS = 16;
constexpr size_t LARGEST_VALUE_FOR_MANY = 8;

// Slot 0 of a tile is its first entry rounded down to this, so that loads start on a cache line.
constexpr int TILE_ALIGNMENT = 16;

// A code is the number of one of the tile's windows, and an offset in that window.
constexpr int WINDOW_BITS = 11, WINDOWS = 32;
constexpr int STRAY_WINDOW = WINDOWS - 1; // A column that is in no window is read from CSR.

enum class Columns : uint8_t {
    PLAIN,            // The tile reads CSR's columns.
    CODES,            // Each entry has a code.
    CODES_AND_STRAYS, // Each entry has a code, and a few codes name STRAY_WINDOW.
    RUNS              // Each run of consecutive columns has a code for column - slot + capacity.
};

struct alignas(32) Tile {
    int64_t first_entry, first_row;
    uint16_t entries;
    uint16_t rows; // This many rows end in the tile.
    Columns columns;
    uint8_t windows;
    bool has_empty_rows;
    bool ends_split_row : 1;    // The tile's first row began in an earlier tile.
    bool extends_split_row : 1; // The tile's last row ends in a later tile.
    uint64_t runs_through;      // Each warp has 16 bits, which count the runs up to its end.
};

// Thread t of warp w holds the slots 32 (w ITEMS + k) + t, for k below ITEMS.
template <int ITEMS>
struct alignas(64) TileCodes {
    using ThreadCodes = Chunk<uint16_t, ITEMS>;
    int32_t windows[WINDOWS];
    Chunk<uint32_t, ITEMS> run_starts[TILE_WARPS];
    union {
        ThreadCodes thread_codes[TILE_THREADS];
        uint16_t run_codes[TILE_THREADS * ITEMS];
    };
};

struct TilePlan {
    int64_t count;
    int items;
    cache_policy cache;
    int prefetch_distance;
    TileCuts<8> cuts;
    Tile *tiles;
    uint32_t *row_ends; // Each slot has a bit.
    void *codes;        // These are TileCodes<items>, or null.
    SplitRows split_rows;
};

struct TileLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override;
    void run(const spb_problem &problem) const override;
    void enlarge_l1(const spb_matrix &a, const gpu_limits &gpu) const;

    TilePlan plan = {};
    bool is_scattered = false; // The columns are CSR's own, and neighbours share few sectors of x.
};

} // namespace spmv::tile
