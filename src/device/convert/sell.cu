// CSR to SELL. A thread for each row would wait for the longest row, so each entry gets one.
#include "device/runtime/primitives.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/convert/convert.h"
#include "device/place.h"
}

namespace {

__global__ void size_slices(int64_t slices, Matrix csr, int64_t height, int64_t *sizes) {
    int64_t slice = thread_index(), width = 0;
    if (slice >= slices)
        return;
    for (int64_t row = slice * height; row < min((slice + 1) * height, csr.rows); row++)
        width = max(width, csr.row_length(row));
    sizes[slice] = width * height;
}

__global__ void copy_offsets(int64_t count, const int64_t *from, Indices to) {
    if (int64_t at = thread_index(); at < count)
        to.set(at, from[at]);
}

__global__ void place_entries(int64_t count, Matrix csr, Matrix sell) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    int64_t row = csr.row_of(at), step = at - csr.offsets[row];
    int64_t to = sell.offsets[row / sell.block] + step * sell.block + row % sell.block;
    sell.col_index.set(to, csr.col_index[at]);
    sell.values.copy(to, csr.values, at);
}

} // namespace

spb_status device_csr_to_sell(const spb_matrix *csr, format_spec spec, spb_matrix *sell,
                              spb_error *error) {
    int64_t slices = ceil_div(csr->rows, spec.block), stored;
    DeviceArray<int64_t> offsets;
    RETURN_IF_FAILED(offsets.alloc(slices + 1, error));
    RETURN_IF_FAILED(
        launch_over(size_slices, slices, nullptr, error, *csr, spec.block, offsets.data()));
    RETURN_IF_FAILED(scan_lengths(offsets.data(), slices, &stored, error));

    *sell = matrix_shaped(csr, spec, stored);
    RETURN_IF_FAILED(device_matrix_alloc(sell, error));
    RETURN_IF_FAILED(launch_over(copy_offsets, slices + 1, nullptr, error, offsets.data(),
                                 Matrix(*sell).offsets));
    RETURN_IF_FAILED(gpu_fill(sell->col_index, 0xff, stored * index_size(sell->index), error));
    RETURN_IF_FAILED(gpu_fill(sell->values, 0, stored * type_size(sell->type), error));
    return launch_over(place_entries, csr->nnz, nullptr, error, *csr, *sell);
}
