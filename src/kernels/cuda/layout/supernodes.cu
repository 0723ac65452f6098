#include "kernels/cuda/layout/supernodes.cuh"
#include "kernels/cuda/layout/symmetry.cuh"

namespace supernodes {

constexpr int LANES_PER_ROW = 8, LONGEST_COMPARED_ROW = 8192;
constexpr int LOOK_BACK = 12; // This is a multiple of every height.

__device__ void compare_rows(int64_t thread, Matrix csr, bool *differs) {
    int64_t row = thread / LANES_PER_ROW;
    int64_t length = csr.row_length(row), start = csr.offsets[row];
    bool is_alike = row > 0 && length == csr.row_length(row - 1) && length <= LONGEST_COMPARED_ROW;
    for (int64_t k = thread % LANES_PER_ROW; is_alike && k < length; k += LANES_PER_ROW)
        is_alike = csr.col_index[start + k] == csr.col_index[start - length + k];
    if (!is_alike)
        differs[row] = true;
}

// A run of like rows is cut from its start. Deep in a long one, any cut is as good.
__device__ void mark_first_rows(int64_t row, const bool *differs, int height, int64_t *marks) {
    int depth = 0;
    while (depth <= LOOK_BACK && !differs[row - depth])
        depth++;
    marks[row] = (depth <= LOOK_BACK ? depth : row) % height == 0;
}

__device__ void list_first_rows(int64_t row, int64_t rows, const int64_t *nodes_before,
                                int32_t *first_rows) {
    if (row == rows || nodes_before[row + 1] > nodes_before[row])
        first_rows[nodes_before[row]] = int(row);
}

// Dropping upper blocks can empty any supernode, so before that each gets a placeholder.
__device__ void count_items(int64_t node, Matrix csr, Supernodes nodes, bool all_placeholders) {
    int64_t length = csr.row_length(nodes.first_row(node));
    nodes.starts.set(node, length + (all_placeholders || length == 0));
}

struct BlockComparer {
    Matrix csr;
    Supernodes nodes;
    const int64_t *nodes_before;
    spb_type type;
    symmetry_kind symmetry;

    // Says whether `row` has `width` consecutive columns from `left` on, at `place` in the row.
    __device__ bool has_run(int row, int64_t place, int left, int width) const {
        int64_t entry = csr.offsets[row] + place;
        return place >= 0 && place + width <= csr.row_length(row) && csr.col_index[entry] == left &&
               csr.col_index[entry + width - 1] == left + width - 1;
    }

    // Says whether the block that holds the item is full and mirrors the one across the diagonal.
    // All items of both blocks get the same answer.
    __device__ bool has_mirror_image(int top, int height, int64_t place, int column) const {
        int64_t column_node = nodes_before ? nodes_before[column + 1] - 1 : column;
        int left = nodes.first_row(column_node), width = nodes.first_row(column_node + 1) - left;
        int64_t image_place = csr.first_entry_from(left, top) - csr.offsets[left];
        place -= column - left;
        if (!has_run(top, place, left, width) || !has_run(left, image_place, top, height))
            return false;
        for (int i = 0; i < height; i++)
            for (int j = 0; j < width; j++)
                if (!obeys_symmetry(type, symmetry,
                                    csr.values.bits(csr.offsets[top + i] + place + j),
                                    csr.values.bits(csr.offsets[left + j] + image_place + i)))
                    return false;
        return true;
    }
};

// Each mask has a bit for each of 32 items.
struct ItemMasks {
    uint32_t kept_items, mirrored_items;
};

__device__ void classify_items(int64_t item, BlockComparer comparer, ItemMasks *masks,
                               int64_t *kept_counts) {
    const Matrix &csr = comparer.csr;
    const Supernodes &nodes = comparer.nodes;
    bool is_kept = false, is_mirrored = false;
    if (item < nodes.items) {
        int node = nodes.node_of_item(item), top = nodes.first_row(node),
            end = nodes.first_row(node + 1);
        int64_t place = item - nodes.starts[node], start = csr.offsets[top];
        if (place == csr.row_length(top)) {
            is_kept = place == 0 || csr.col_index[start] >= end;
        } else {
            int column = int(csr.col_index[start + place]);
            bool has_image = (column < top || column >= end) &&
                             comparer.has_mirror_image(top, end - top, place, column);
            is_mirrored = has_image && column < top;
            is_kept = !has_image || is_mirrored;
        }
    }
    ItemMasks word = {__ballot_sync(ALL_LANES, is_kept), __ballot_sync(ALL_LANES, is_mirrored)};
    if (lane_id() == 0) {
        masks[item / WARP] = word;
        kept_counts[item / WARP] = __popc(word.kept_items);
    }
}

__device__ void pick_items(int64_t item, Supernodes all_nodes, const ItemMasks *masks,
                           const int64_t *kept_before, Supernodes kept_nodes) {
    ItemMasks word = masks[item / WARP];
    int64_t rank = kept_before[item / WARP] + __popc(word.kept_items & lanes_below());
    if (item == all_nodes.items) {
        kept_nodes.starts.set(all_nodes.count, rank);
        return;
    }
    int node = all_nodes.node_of_item(item);
    auto place = uint32_t(item - all_nodes.starts[node]);
    if (place == 0)
        kept_nodes.starts.set(node, rank);
    if (word.kept_items >> lane_id() & 1)
        kept_nodes.picks[rank] =
            place | (word.mirrored_items >> lane_id() & 1 ? Supernodes::MIRRORED : 0);
}

Supernodes drop_upper_blocks(const BlockComparer &comparer, Arena &memory) {
    Supernodes all_nodes = comparer.nodes, kept_nodes = all_nodes;
    int64_t words = all_nodes.items / WARP + 1, *kept_before;
    ItemMasks *masks;
    memory.reserve(masks, words);
    memory.reserve(kept_before, words + 1);
    memory.reserve(kept_nodes.starts.array, all_nodes.count + 1, sizeof(int64_t));
    kept_nodes.picks = memory.allocate<uint32_t>(all_nodes.items);
    for_each<classify_items>(words * WARP, comparer, masks, kept_before);
    kept_nodes.items = lengths_to_offsets(kept_before, words);
    for_each<pick_items>(all_nodes.items + 1, all_nodes, masks, kept_before, kept_nodes);
    return kept_nodes;
}

} // namespace supernodes

Supernodes find_supernodes(const spb_matrix &csr, int height, bool has_empty_rows,
                           const symmetry_kind *symmetry, Arena &memory) {
    using namespace supernodes;
    Supernodes nodes = {height, int(csr.rows), csr.nnz, {csr.offsets, csr.index}, nullptr, nullptr};
    if (height == 1 && !has_empty_rows && !symmetry)
        return nodes;
    bool *differs = nullptr;
    int64_t *nodes_before = nullptr; // Each row has this many supernodes that start above it.
    if (height > 1) {
        memory.reserve_zeroed(differs, csr.rows);
        memory.reserve(nodes_before, csr.rows + 1);
        memory.reserve(nodes.first_rows, csr.rows + 1);
    }
    auto *starts = memory.allocate<int64_t>(csr.rows + 1);
    if (height > 1) {
        for_each<compare_rows>(csr.rows * LANES_PER_ROW, csr, differs);
        for_each<mark_first_rows>(csr.rows, differs, height, nodes_before);
        nodes.count = int(lengths_to_offsets(nodes_before, csr.rows));
        for_each<list_first_rows>(csr.rows + 1, csr.rows, nodes_before, nodes.first_rows);
    }
    nodes.starts = {starts, SPB_I64};
    for_each<count_items>(nodes.count, csr, nodes, symmetry != nullptr);
    nodes.items = lengths_to_offsets(starts, nodes.count);
    return symmetry ? drop_upper_blocks({csr, nodes, nodes_before, csr.type, *symmetry}, memory)
                    : nodes;
}
