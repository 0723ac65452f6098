// CSR to CSC. CUB's stable radix sort by column keeps each column's rows in order.
#include "device/runtime/primitives.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/convert/convert.h"
#include "device/place.h"
}

namespace {

__global__ void key_by_column(int64_t count, Matrix csr, uint32_t *keys, uint32_t *origins) {
    if (int64_t at = thread_index(); at < count) {
        keys[at] = uint32_t(csr.col_index[at]);
        origins[at] = uint32_t(at);
    }
}

__global__ void gather_entries(int64_t count, Matrix csr, const uint32_t *origins, Matrix csc) {
    if (int64_t at = thread_index(); at < count) {
        csc.row_index.set(at, csr.row_of(origins[at]));
        csc.values.copy(at, csr.values, origins[at]);
    }
}

__global__ void find_column_starts(int64_t count, const uint32_t *keys, Matrix csc) {
    if (int64_t col = thread_index(); col < count)
        csc.offsets.set(col, first_where(0, csc.nnz, [&](int64_t at) { return keys[at] >= col; }));
}

} // namespace

spb_status device_gather_csc(const spb_matrix *csr, const uint32_t *order, const spb_matrix *csc,
                             spb_error *error) {
    return launch_over(gather_entries, csr->nnz, nullptr, error, *csr, order, *csc);
}

spb_status device_csr_to_csc(const spb_matrix *csr, spb_matrix *csc, spb_error *error) {
    int bits = bits_below(csr->cols);
    if (bits > 32)
        return FAIL(error, SPB_UNSUPPORTED, "the GPU sorts up to 2^32 columns: use --convert=host");
    SortedKeys<uint32_t> sorter;
    RETURN_IF_FAILED(sorter.alloc(csr->nnz, error));
    RETURN_IF_FAILED(
        launch_over(key_by_column, csr->nnz, nullptr, error, *csr, sorter.keys, sorter.origins));
    RETURN_IF_FAILED(sorter.sort(bits, error));
    *csc = matrix_shaped(csr, {SPB_CSC, 0, false}, csr->nnz);
    RETURN_IF_FAILED(device_matrix_alloc(csc, error));
    RETURN_IF_FAILED(device_gather_csc(csr, sorter.origins, csc, error));
    return launch_over(find_column_starts, csr->cols + 1, nullptr, error, sorter.keys, *csc);
}
