// The `rows`, `supernodes`, `clusters` and `columns` layouts. In the simple kernel, the lanes that
// share a row each load its entries and then x, two dependent trips to memory for a step. Here a
// block first copies a tile to shared memory: consecutive subrows, with nearly equal bytes in every
// tile. That leaves one trip for a step, and neighbouring rows run together, so the L1 serves the
// rows of x that they share (as in Sputnik: Gale et al., arXiv:2006.10901).
#pragma once

#include "kernels/cuda/layout/coding.cuh"
#include "kernels/cuda/spmm/passes.cuh"

namespace spmm::tile {

struct alignas(16) Tile {
    static constexpr int32_t LISTED = -1;
    int64_t first_item;
    int32_t first_subrow;
    int32_t first_row; // This is LISTED unless the subrows are whole consecutive rows.
};

struct Tiles {
    // A subrow takes less shared memory than this, but is as much work.
    static constexpr int SUBROW_BYTES = 16;
    static constexpr int STAGED_ARRAYS = 4;
    // `starts` and `targets` go on for this many unused elements, so they can be copied in chunks.
    static constexpr int SLACK = WIDE_BYTES / sizeof(uint16_t);
    int64_t count, items;
    Tile *list;       // One more tile marks the end.
    uint16_t *starts; // These are the low bits of the subrows' offsets into the items.
    Target *targets;
    Indices columns;
    void *values; // Each item has a value for each of its rows, as `book` stores them.

    Codebook book;
    int64_t *exceptions_before; // These are the tiles' offsets into the exceptions.
    uint16_t *exception_places; // These are places among a tile's values.
    void *exception_values;
};

struct TileLayout : PassLayout {
    void build_matrix(const spb_matrix &a, const matrix_survey &survey) override;
    void encode(const matrix_survey &survey);

    void run_pass(const Pass &pass) const override {
        Tiles current_tiles = tiles;
        if (!value_copy.start)
            current_tiles.values = pass.values;
        reads_columns ? run_on_columns(current_tiles, pass) : run_on_rows(current_tiles, pass);
    }
    void run_on_rows(const Tiles &current_tiles, const Pass &pass) const;
    void run_on_columns(const Tiles &current_tiles, const Pass &pass) const;

    tile_settings settings = {};
    Tiles tiles = {};
    Grid grid = {};
    int buffered_row_bytes = 0; // A row of y takes this much shared memory, with its padding.
};

// Returns an order of the nodes of a square matrix in which those that are close in its graph are
// close in time. They then find each other's rows of x in the caches. The array belongs to `order`.
const uint32_t *order_by_clusters(const spb_matrix &csr, const Nodes &nodes,
                                  SortedKeys<uint64_t> &order);

} // namespace spmm::tile
