// CSR to BSR. The simple way sorts the entries by block, but sorted rows make that needless. The
// first entry of a block, in CSR order, is its leader. A block's place in its block row is the
// number of leaders to its left, which a scan of the leaders and a search in each row give.
#include "device/runtime/primitives.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/convert/convert.h"
#include "device/place.h"
}

namespace {

__global__ void mark_leaders(int64_t count, Matrix csr, int64_t block, int64_t *marks) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    int64_t row = csr.row_of(at), first_col = csr.col_index[at] / block * block;
    bool is_leader = at == csr.offsets[row] || csr.col_index[at - 1] < first_col;
    for (int64_t row_above = row - row % block; is_leader && row_above < row; row_above++) {
        int64_t entry = csr.first_entry_from(row_above, first_col);
        is_leader =
            entry == csr.offsets[row_above + 1] || csr.col_index[entry] >= first_col + block;
    }
    marks[at] = is_leader;
}

__global__ void find_block_row_starts(int64_t count, Matrix csr, const int64_t *leaders_before,
                                      Matrix bsr) {
    if (int64_t block_row = thread_index(); block_row < count)
        bsr.offsets.set(block_row,
                        leaders_before[csr.offsets[min(block_row * bsr.block, csr.rows)]]);
}

__global__ void place_block_columns(int64_t count, Matrix csr, const int64_t *leaders_before,
                                    Matrix bsr) {
    int64_t at = thread_index();
    if (at >= count || leaders_before[at + 1] == leaders_before[at])
        return;
    int64_t block_row = csr.row_of(at) / bsr.block, block_col = csr.col_index[at] / bsr.block;
    int64_t slot = bsr.offsets[block_row], first_row = block_row * bsr.block;
    for (int64_t row = first_row; row < min(first_row + bsr.block, csr.rows); row++)
        slot += leaders_before[csr.first_entry_from(row, block_col * bsr.block)] -
                leaders_before[csr.offsets[row]];
    bsr.col_index.set(slot, block_col);
}

__global__ void place_values(int64_t count, Matrix csr, Matrix bsr, bool column_blocks) {
    int64_t at = thread_index(), block = bsr.block;
    if (at >= count)
        return;
    int64_t row = csr.row_of(at), col = csr.col_index[at];
    int64_t slot = bsr.first_entry_from(row / block, col / block), i = row % block, j = col % block;
    bsr.values.copy(slot * block * block + (column_blocks ? j * block + i : i * block + j),
                    csr.values, at);
}

} // namespace

spb_status device_csr_to_bsr(const spb_matrix *csr, format_spec spec, spb_matrix *bsr,
                             spb_error *error) {
    DeviceArray<int64_t> leaders;
    int64_t blocks;
    RETURN_IF_FAILED(leaders.alloc(csr->nnz + 1, error));
    RETURN_IF_FAILED(
        launch_over(mark_leaders, csr->nnz, nullptr, error, *csr, spec.block, leaders.data()));
    RETURN_IF_FAILED(scan_lengths(leaders.data(), csr->nnz, &blocks, error));

    *bsr = matrix_shaped(csr, spec, blocks * spec.block * spec.block);
    RETURN_IF_FAILED(device_matrix_alloc(bsr, error));
    RETURN_IF_FAILED(gpu_fill(bsr->values, 0, bsr->stored * type_size(bsr->type), error));
    RETURN_IF_FAILED(launch_over(find_block_row_starts, ceil_div(csr->rows, spec.block) + 1,
                                 nullptr, error, *csr, leaders.data(), *bsr));
    RETURN_IF_FAILED(
        launch_over(place_block_columns, csr->nnz, nullptr, error, *csr, leaders.data(), *bsr));
    return launch_over(place_values, csr->nnz, nullptr, error, *csr, *bsr, spec.column_blocks);
}
