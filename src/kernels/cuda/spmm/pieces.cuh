// Long rows are cut into pieces, so that no lane works much longer than another. The pieces of a
// split row leave partial sums, which a second launch adds in a fixed order.
#pragma once

#include "device/runtime/untyped.cuh"
#include "kernels/cuda/common/arena.cuh"
#include "kernels/cuda/spmm/pass.cuh"

// What is cut. A node is a row, a supernode or a block row, and an item one of its columns.
struct Nodes {
    int64_t count;
    int height;                // rows of a node, at most
    int64_t rows;              // of y
    Indices offsets, columns;  // of the items
    const int32_t *first_rows; // of each supernode, and one more. Its items are that row's

    __device__ int64_t list_of(int64_t node) const {
        return first_rows ? first_rows[node] : node;
    }
    __device__ int64_t first_row(int64_t node) const {
        return first_rows ? first_rows[node] : min(node * height, rows);
    }
    __device__ int height_of(int64_t node) const {
        return int(first_row(node + 1) - first_row(node));
    }
};

// How it is cut. The pieces come stripe by stripe, and within a stripe in `order`.
struct Cuts {
    int longest; // items of a piece
    int stripes = 1;
    int64_t stripe_width = 0;        // in columns
    const uint32_t *order = nullptr; // of the nodes
};

struct alignas(16) Piece {
    static constexpr int32_t WHOLE = -1;
    int64_t first_item;
    int32_t node;
    int32_t partial; // its number among the partial sums, or WHOLE
};

// Where a piece's sums go: a partial sum's number, or a row and, above it, the rows that a
// supernode lacks of the full height.
struct Target {
    static constexpr uint32_t PARTIAL = 1u << 31;
    static constexpr int SUPERNODE_ROW_BITS = 29;
    uint32_t bits;
};

class SplitNodes {
  public:
    struct alignas(16) Entry {
        int32_t first_row, height, first_partial, pieces;
    };
    int height = 1;
    int64_t partials = 0;
    // Those with few pieces get a warp and come first. The others get a block.
    int64_t with_few = 0, with_many = 0;
    DeviceArray<Entry> entries;

    int64_t partial_rows() const {
        return partials * height;
    }
    spb_status add_up(const Pass &pass, spb_error *error) const;
};

class Pieces {
  public:
    int64_t count = 0, items = 0;
    // Each has one more at the end. `starts` counts the items of the earlier pieces.
    Piece *list = nullptr;
    int64_t *starts = nullptr;

    spb_status cut(const Nodes &nodes, const Cuts &cuts, SplitNodes *split, spb_error *error);

  private:
    Arena memory;
};
