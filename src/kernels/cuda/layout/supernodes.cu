#include "kernels/cuda/layout/supernodes.cuh"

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

__device__ void count_items(int64_t node, Matrix csr, Supernodes nodes) {
    nodes.starts.set(node, max(csr.row_length(nodes.first_row(node)), int64_t(1)));
}

} // namespace supernodes

Supernodes find_supernodes(const spb_matrix &csr, int height, bool has_empty_rows, Arena &memory) {
    using namespace supernodes;
    Supernodes nodes = {height, int(csr.rows), csr.nnz, {csr.offsets, csr.index}, nullptr, nullptr};
    if (height == 1 && !has_empty_rows)
        return nodes;
    bool *differs = nullptr;
    if (height > 1) {
        memory.reserve_zeroed(differs, csr.rows);
        memory.reserve(nodes.nodes_before, csr.rows + 1);
        memory.reserve(nodes.first_rows, csr.rows + 1);
    }
    auto *starts = memory.allocate<int64_t>(csr.rows + 1);
    if (height > 1) {
        for_each<compare_rows>(csr.rows * LANES_PER_ROW, csr, differs);
        for_each<mark_first_rows>(csr.rows, differs, height, nodes.nodes_before);
        nodes.count = int(lengths_to_offsets(nodes.nodes_before, csr.rows));
        for_each<list_first_rows>(csr.rows + 1, csr.rows, nodes.nodes_before, nodes.first_rows);
    }
    nodes.starts = {starts, SPB_I64};
    for_each<count_items>(nodes.count, csr, nodes);
    nodes.items = lengths_to_offsets(starts, nodes.count);
    return nodes;
}
