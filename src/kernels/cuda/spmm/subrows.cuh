// Long rows are cut into subrows, so that no lane works much longer than another. The subrows of a
// split row leave partial sums, which a second launch adds in a fixed order.
#pragma once

#include "kernels/cuda/spmm/pass.cuh"

namespace spmm {

// A node is a row, a supernode or a block row, and an item is one of its columns.
struct Nodes {
    int64_t count;
    int height; // A node has at most this many rows.
    int64_t rows;
    Indices offsets, columns;
    const int32_t *first_rows; // These are the supernodes' offsets into the rows, or null.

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

// The subrows come stripe by stripe, and within a stripe in the nodes' `order`.
struct Cuts {
    int most_items;
    int stripes = 1;
    int64_t stripe_width = 0;
    const uint32_t *order = nullptr;
};

struct alignas(16) Subrow {
    static constexpr int32_t WHOLE = -1;
    int64_t first_item;
    int32_t node;
    int32_t partial; // This is the subrow's number among the partial sums, or WHOLE.
};

// A target says where a subrow's sums go: to a partial sum, or to a row. The bits above the row
// count the rows that a supernode lacks of the full height.
struct Target {
    static constexpr uint32_t PARTIAL = 1u << 31;
    static constexpr int SUPERNODE_ROW_BITS = 29;
    uint32_t bits;
};

struct SplitNodes {
    struct alignas(16) Entry {
        int32_t first_row, height, first_partial, subrows;
    };
    int height = 1;
    int64_t partials = 0;
    // The nodes with few subrows come first and get a warp each. The others get a block each.
    int64_t warp_nodes = 0, block_nodes = 0;
    Entry *entries = nullptr;
    Arena memory;

    void add_up(const Pass &pass) const;
};

// Both arrays have one more element at their end. `starts` counts the earlier subrows' items.
struct Subrows {
    int64_t count, items;
    Subrow *list;
    int64_t *starts;
};

Subrows cut_nodes(const Nodes &nodes, const Cuts &cuts, SplitNodes &split, Arena &memory);

} // namespace spmm
