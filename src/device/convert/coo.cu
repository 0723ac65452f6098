// COO to CSR and back. CUB's stable radix sort by row and column makes duplicates neighbours.
#include "device/runtime/primitives.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/convert/convert.h"
#include "device/place.h"
}

namespace {

__global__ void make_keys(int64_t count, Matrix coo, int col_bits, uint64_t *keys,
                          uint32_t *origins) {
    if (int64_t at = thread_index(); at < count) {
        keys[at] = uint64_t(coo.row_index[at]) << col_bits | coo.col_index[at];
        origins[at] = uint32_t(at);
    }
}

__global__ void mark_distinct(int64_t count, Matrix coo, const uint32_t *order, int64_t *marks) {
    if (int64_t at = thread_index(); at < count)
        marks[at] = at == 0 || coo.row_index[order[at]] != coo.row_index[order[at - 1]] ||
                    coo.col_index[order[at]] != coo.col_index[order[at - 1]];
}

// One thread sums each run of duplicates, so the order of additions is the file's.
__global__ void sum_duplicates(int64_t count, Matrix coo, const uint32_t *order,
                               const int64_t *targets, Matrix csr) {
    int64_t first = thread_index();
    if (first >= count || targets[first + 1] == targets[first])
        return;
    int64_t to = targets[first], parts = coo.values.size / sizeof(double);
    csr.row_index.set(to, coo.row_index[order[first]]);
    csr.col_index.set(to, coo.col_index[order[first]]);
    for (int part = 0; part < parts; part++) {
        const double *values = static_cast<double *>(coo.values.array) + part;
        double sum = values[order[first] * parts];
        for (int64_t at = first + 1; at < count && targets[at + 1] == to + 1; at++)
            sum += values[order[at] * parts];
        static_cast<double *>(csr.values.array)[to * parts + part] = sum;
    }
}

__global__ void find_row_starts(int64_t count, Matrix coo) {
    if (int64_t row = thread_index(); row < count)
        coo.offsets.set(
            row, first_where(0, coo.nnz, [&](int64_t at) { return coo.row_index[at] >= row; }));
}

__global__ void find_rows(int64_t count, Matrix csr, Indices rows) {
    if (int64_t at = thread_index(); at < count)
        rows.set(at, csr.row_of(at));
}

} // namespace

spb_status device_merge_duplicates(const spb_matrix *coo, const uint32_t *order, spb_matrix *csr,
                                   spb_error *error) {
    DeviceArray<int64_t> targets;
    int64_t distinct_count;
    RETURN_IF_FAILED(targets.alloc(coo->nnz + 1, error));
    RETURN_IF_FAILED(
        launch_over(mark_distinct, coo->nnz, nullptr, error, *coo, order, targets.data()));
    RETURN_IF_FAILED(scan_lengths(targets.data(), coo->nnz, &distinct_count, error));
    *csr = matrix_shaped(coo, {SPB_COO, 0, false}, distinct_count);
    csr->nnz = distinct_count;
    RETURN_IF_FAILED(device_matrix_alloc(csr, error));
    RETURN_IF_FAILED(gpu_alloc(&csr->offsets, (coo->rows + 1) * index_size(coo->index), error));
    return launch_over(sum_duplicates, coo->nnz, nullptr, error, *coo, order, targets.data(), *csr);
}

spb_status device_coo_to_csr(const spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    int col_bits = bits_below(coo->cols), bits = bits_below(coo->rows) + col_bits;
    if (bits > 64)
        return FAIL(error, SPB_UNSUPPORTED, "a row and a column do not fit one 64-bit sort key");
    SortedKeys<uint64_t> sorter;
    RETURN_IF_FAILED(sorter.alloc(coo->nnz, error));
    RETURN_IF_FAILED(launch_over(make_keys, coo->nnz, nullptr, error, *coo, col_bits, sorter.keys,
                                 sorter.origins));
    RETURN_IF_FAILED(sorter.sort(bits, error));
    RETURN_IF_FAILED(device_merge_duplicates(coo, sorter.origins, csr, error));
    RETURN_IF_FAILED(launch_over(find_row_starts, csr->rows + 1, nullptr, error, *csr));
    device_drop_rows(csr);
    return SPB_OK;
}

spb_status device_csr_to_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error) {
    RETURN_IF_FAILED(device_start_coo(csr, coo, error));
    return launch_over(find_rows, csr->nnz, nullptr, error, *csr, Matrix(*coo).row_index);
}
