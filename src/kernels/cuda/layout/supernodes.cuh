// Finds supernodes: neighbouring rows with the same columns, as the unknowns of one mesh node have.
// An item is one column of a supernode, with a value for each of its rows.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// Every supernode has at least one item: a placeholder, past the end of its rows, if need be.
struct Supernodes {
    int height, count;
    int64_t items;
    Indices starts;        // These are offsets into the items.
    int32_t *first_rows;   // These are offsets into the rows, or null if each supernode is one row.
    int64_t *nodes_before; // Each row has this many supernodes that start above it, unless null.

    __device__ int first_row(int64_t node) const {
        return first_rows ? first_rows[node] : int(node);
    }
    __device__ int node_of_row(int64_t row) const {
        return int(nodes_before ? nodes_before[row + 1] - 1 : row);
    }
    __device__ int node_of_item(int64_t item) const {
        return int(first_where(0, count, [&](int64_t node) { return starts[node + 1] > item; }));
    }
};

Supernodes find_supernodes(const spb_matrix &csr, int height, bool has_empty_rows, Arena &memory);
