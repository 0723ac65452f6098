// Builds block rows. A window is 8 rows of CSR, condensed into a dense block: the columns that any
// of its rows has, with zeros in the gaps.
#include "kernels/cuda/layout/walks.cuh"
#include "kernels/cuda/spmm/block/block_rows.cuh"

namespace spmm {

constexpr int HEIGHT = WINDOW_HEIGHT;

// An entry leads if no earlier row of its window has its column.
struct Leaders {
    Matrix csr;
    uint32_t *masks;          // Each entry has a bit, and so has the end.
    int64_t *earlier_leaders; // Each mask has a count of the leaders before it.

    __device__ int64_t count_before(int64_t entry) const {
        return earlier_leaders[entry / WARP] +
               __popc(masks[entry / WARP] & ((1u << entry % WARP) - 1));
    }
};

__device__ void mark_leaders(int64_t entry, Leaders leaders) {
    const Matrix &csr = leaders.csr;
    int64_t row = entry < csr.nnz ? csr.row_of(entry) : 0;
    unsigned mask =
        __ballot_sync(ALL_LANES, entry < csr.nnz && count_rows_with(csr, row - row % HEIGHT, row,
                                                                    csr.col_index[entry]) == 0);
    if (lane_id() == 0) {
        leaders.masks[entry / WARP] = mask;
        leaders.earlier_leaders[entry / WARP] = __popc(mask);
    }
}

__device__ void list_windows(int64_t window, Leaders leaders, int64_t *offsets) {
    offsets[window] =
        leaders.count_before(leaders.csr.offsets[min(window * HEIGHT, leaders.csr.rows)]);
}

// An entry's place is the number of its window's leaders with a lower column.
__device__ void place_entries(int64_t entry, Leaders leaders, const int64_t *offsets,
                              Indices columns, Values values) {
    const Matrix &csr = leaders.csr;
    int64_t own_row = csr.row_of(entry), top = own_row - own_row % HEIGHT,
            column = csr.col_index[entry];
    int64_t place = offsets[own_row / HEIGHT];
    for (int64_t row = top; row < min(top + HEIGHT, csr.rows); row++)
        place += leaders.count_before(csr.first_entry_from(row, column)) -
                 leaders.count_before(csr.offsets[row]);
    columns.set(place, column);
    values.copy(place * HEIGHT + own_row - top, csr.values, entry);
}

// Returns the windows' offsets into their columns.
Indices BlockRowLayout::condense(const spb_matrix &csr) {
    Arena scratch;
    Leaders leaders = {csr, nullptr, nullptr};
    int64_t words = csr.nnz / WARP + 1, windows = ceil_div(csr.rows, HEIGHT);
    scratch.reserve(leaders.masks, words);
    leaders.earlier_leaders = scratch.allocate<int64_t>(words + 1);
    for_each<mark_leaders>(words * WARP, leaders);
    int64_t columns = lengths_to_offsets(leaders.earlier_leaders, words);

    Values values = {nullptr, int(type_size(csr.type))};
    rows.columns.width = SPB_I32;
    memory.reserve(rows.columns.array, columns, sizeof(int32_t));
    memory.reserve_zeroed(values.array, columns * HEIGHT, values.size);
    auto *offsets = memory.allocate<int64_t>(windows + 1);
    for_each<list_windows>(windows + 1, leaders, offsets);
    for_each<place_entries>(csr.nnz, leaders, offsets, rows.columns, values);
    value_copy = {values.array, columns * HEIGHT * values.size};
    return {offsets, SPB_I64};
}

void BlockRowLayout::cut_block_rows(const spb_matrix &a, int tallest_slice) {
    constexpr int MOST_STEPS = 256; // A subrow has more steps only if one block has.
    bool is_bsr = a.format == SPB_BSR;
    rows.rows = is_bsr ? round_up(a.rows, a.block) : a.rows;
    rows.width = is_bsr ? int(a.block) : 1;
    rows.height = is_bsr ? int(a.block) : HEIGHT;
    rows.columns = {a.col_index, a.index};
    Indices offsets = is_bsr ? Indices{a.offsets, a.index} : condense(a);
    int blocks = int(max64(MOST_STEPS / rows.width, 1));
    Nodes nodes = {
        ceil_div(rows.rows, rows.height), rows.height, rows.rows, offsets, rows.columns, nullptr};
    Subrows subrows = cut_nodes(nodes, {blocks}, split, memory);
    rows.subrows = subrows.list;
    rows.subrow_count = subrows.count;
    rows.slices = int(ceil_div(rows.height, tallest_slice));
    rows.slice_height = int(ceil_div(rows.height, rows.slices));
    rows.inverse_width = blocks > 1 ? int(ceil_div(1 << BlockRows::FRACTION_BITS, rows.width)) : 0;
    stored_values = subrows.items * rows.width * rows.height;
    bytes = stored_values * type_size(a.type) + subrows.items * index_size(rows.columns.width) +
            subrows.count * sizeof(Subrow);
}

} // namespace spmm
