// A block takes a tile: consecutive pieces whose entries fit its shared memory.
#pragma once

#include "kernels/cuda/spmm/product.cuh"
#include "kernels/cuda/spmv/values/coding.cuh"

struct alignas(16) Tile {
    static constexpr int32_t LISTED = -1;
    int64_t first_item;
    int32_t first_piece;
    int32_t first_row; // if its pieces are whole consecutive rows. Else LISTED: they have targets
};

struct Tiles {
    // A piece takes less shared memory than this, but is as much work.
    static constexpr int PIECE_BYTES = 16;
    static constexpr int ARRAYS = 4; // that a block stages
    static constexpr int SLACK =
        WIDE_BYTES / sizeof(uint16_t); // unused, after `starts` and `targets`
    int64_t count, items;
    Tile *list;       // and one more
    uint16_t *starts; // the low bits of each piece's first item, and one more
    Target *targets;
    Indices columns;
    void *values; // of each item's rows, as `book` stores them

    Codebook book;
    int64_t *exceptions_before; // each tile, and one more
    uint16_t *exception_places; // in their tile's values
    void *exception_values;
};

class TileProduct : public Product {
  public:
    spb_status build(const spb_matrix &a, const spmm_survey &found, const spmm_choice &how,
                     spb_error *error) override;
    spb_status run(const Pass &pass, spb_error *error) const override {
        Tiles current = tiles;
        if (!copies_values)
            current.values = pass.values;
        return reads_columns ? run_on_columns(current, pass, error)
                             : run_on_rows(current, pass, error);
    }

  private:
    spb_status lay_out(const spb_matrix &a, const Nodes &nodes, const Pieces &pieces, bool copies,
                       spb_error *error);
    spb_status run_on_rows(const Tiles &current, const Pass &pass, spb_error *error) const;
    spb_status run_on_columns(const Tiles &current, const Pass &pass, spb_error *error) const;
    int piece_bytes() const {
        return Tiles::PIECE_BYTES + how.height * buffered_row_bytes;
    }
    Grid grid() const {
        return {tiles.count, unsigned(how.threads), size_t(shared_bytes)};
    }
    spb_status encode(const spb_matrix &a, const packing &values, spb_error *error);

    spmm_choice how = {};
    Tiles tiles = {};
    int shared_bytes = 0;
    int buffered_row_bytes = 0; // of y in shared memory, with padding
    Arena memory, coded_memory, exception_memory;
    DeviceArray<char> full_values;
};
