// The columns of one row of C, as a tree of 32-bit masks in shared memory.
//
// The simple way is a bit for every column, which is fast but takes room and time in proportion to
// the width of C. Here a bit of an upper level says whether a node of the next level exists, and
// only those nodes are stored, in order. A column's place in the row is a population count for
// each level, so nothing is hashed or sorted. A row with few columns to span has just one level.
#pragma once

#include "kernels/cuda/spgemm/group.cuh"

namespace spgemm {

constexpr int NODE_BITS = 5;

// `offset` is the index of the node's first child, or for a leaf the place of its first column.
// Until that is known, it is the node's own position among all that its level could have.
struct alignas(8) Node {
    uint32_t mask, offset;
};

template <bool IS_BLOCK>
class BitTree {
    using Threads = Group<IS_BLOCK>;

  public:
    uint32_t node_count, entries;

    // The first of `columns` is a multiple of 32, and a top node covers 2^bits of them.
    __device__ BitTree(char *memory, Range columns, int bits)
        : node_count(((columns.length() - 1) >> bits) + 1), nodes(reinterpret_cast<Node *>(memory)),
          first_column(columns.first), top_bits(bits) {}

    // Unless the tree has `saved_masks`, `for_each_word(is_leaf_level, mark)` is called for each
    // level, and its warps call `mark(word, is_live)`. Only the leaves may get words with masks.
    // Returns false if the tree needs more than `capacity` nodes.
    template <typename ForEachWord>
    __device__ bool build(uint32_t capacity, const uint32_t *saved_masks,
                          ForEachWord for_each_word) {
        Threads::sync();
        for (uint32_t i = Threads::rank(); i < node_count; i += Threads::size())
            nodes[i] = {0, i};
        for (uint32_t first = 0, bits = top_bits;; bits -= NODE_BITS) {
            Threads::sync();
            if (saved_masks)
                for (uint32_t i = first + Threads::rank(); i < node_count; i += Threads::size())
                    nodes[i].mask = saved_masks[i];
            else
                for_each_word(bits == NODE_BITS,
                              [&](Word word, bool is_live) { mark(word, is_live, bits); });
            Threads::sync();
            count_children(first);
            if (bits == NODE_BITS)
                return true;
            if (node_count + entries > capacity)
                return false;
            own_offset += node_count;
            list_children([&](uint32_t at, uint32_t position) { nodes[at] = {0, position}; });
            first = node_count;
            node_count += entries;
        }
    }
    __device__ void save(uint32_t *masks) const {
        for (uint32_t i = Threads::rank(); i < node_count; i += Threads::size())
            masks[i] = nodes[i].mask;
    }
    // Completes a built tree for `place_of`, and calls `visit(place, column)` for each column.
    template <typename Visit>
    __device__ void list_columns(Visit visit) {
        list_children([&](uint32_t at, uint32_t position) { visit(at, first_column + position); });
    }
    __device__ uint32_t place_of(uint32_t column) const {
        uint32_t position = column - first_column;
        return child_of(descend(position, NODE_BITS), position);
    }

  private:
    Node *nodes;
    uint32_t first_column;
    int top_bits;
    Range own_nodes; // This thread's part of the last level, and the offset of its first child.
    uint32_t own_offset;

    // Returns the index of the node that covers 2^bits columns around `position`.
    __device__ uint32_t descend(uint32_t position, int bits) const {
        uint32_t index = position >> top_bits;
        if (top_bits == bits)
            return index;
#pragma unroll 1
        for (int child_bits = top_bits - NODE_BITS; child_bits > bits; child_bits -= NODE_BITS)
            index = child_of(index, position >> child_bits);
        return child_of(index, position >> bits);
    }
    __device__ uint32_t child_of(uint32_t index, uint32_t child_position) const {
        Node node = nodes[index];
        return node.offset + __popc(node.mask & ~(~0u << child_position % 32));
    }
    __device__ void mark(Word word, bool is_live, int bits) {
        uint32_t position = word.column - first_column;
        uint32_t &mask = nodes[descend(position, bits)].mask;
        uint32_t children = word.mask ? word.mask : 1u << (position >> (bits - NODE_BITS) & 31);
        // Atomics on one node take turns, and most of them would set no new bit.
        if constexpr (!IS_BLOCK) {
            is_live &= (children & ~mask) != 0;
            __syncwarp();
        }
        if (is_live)
            atomicOr(&mask, children);
        if constexpr (!IS_BLOCK)
            __syncwarp();
    }
    __device__ void count_children(uint32_t first) {
        uint32_t length = (node_count - first + Threads::size() - 1) / Threads::size(),
                 children = 0;
        length |= length > 2; // An odd length keeps the lanes in different banks.
        own_nodes.first = first + Threads::rank() * length;
        own_nodes.end = min(own_nodes.first + length, node_count);
        for (uint32_t i = own_nodes.first; i < own_nodes.end; i++)
            children += __popc(nodes[i].mask);
        own_offset = Threads::sum_below(children, entries);
    }
    template <typename Visit>
    __device__ void list_children(Visit visit) {
        for (uint32_t i = own_nodes.first; i < own_nodes.end; i++) {
            Node node = nodes[i];
            nodes[i].offset = own_offset;
            for (uint32_t mask = node.mask; mask; mask &= mask - 1)
                visit(own_offset++, node.offset * 32 + __ffs(mask) - 1);
        }
    }
};

} // namespace spgemm
