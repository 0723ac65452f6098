#include "kernels/cuda/spmm/block/condensed.cuh"

#include "device/runtime/primitives.cuh"

namespace {

constexpr int HEIGHT = CondensedWindows::HEIGHT, SAMPLES = 2048;
constexpr int SHARE_SCALE = 840; // a multiple of every number of rows up to HEIGHT

// An entry leads if no earlier row of its window has its column.
struct Leaders {
    Matrix csr;
    uint32_t *masks; // a bit for each entry, and one more
    int64_t *before; // each mask

    __device__ int64_t count_before(int64_t entry) const {
        return before[entry / WARP] + __popc(masks[entry / WARP] & ((1u << entry % WARP) - 1));
    }
};

__device__ int count_rows_with(const Matrix &csr, int64_t top, int64_t end, int64_t column) {
    int count = 0;
    for (int64_t row = top; row < min(end, csr.rows); row++) {
        int64_t at = csr.first_entry_from(row, column);
        count += at < csr.offsets[row + 1] && csr.col_index[at] == column;
    }
    return count;
}

__global__ void sample_columns(int64_t, Matrix csr, unsigned *columns) {
    int64_t entry = spread_sample(thread_index(), csr.nnz), row = csr.row_of(entry);
    int64_t top = row - row % HEIGHT;
    atomicAdd(columns, SHARE_SCALE / count_rows_with(csr, top, top + HEIGHT, csr.col_index[entry]));
}

__global__ void mark_leaders(int64_t threads, Leaders leaders) {
    const Matrix &csr = leaders.csr;
    int64_t entry = thread_index(), row = entry < csr.nnz ? csr.row_of(entry) : 0;
    if (entry >= threads)
        return;
    unsigned mask =
        __ballot_sync(ALL_LANES, entry < csr.nnz && count_rows_with(csr, row - row % HEIGHT, row,
                                                                    csr.col_index[entry]) == 0);
    if (lane_id() == 0) {
        leaders.masks[entry / WARP] = mask;
        leaders.before[entry / WARP] = __popc(mask);
    }
}

__global__ void list_windows(int64_t count, Leaders leaders, int64_t *offsets) {
    if (int64_t window = thread_index(); window < count)
        offsets[window] =
            leaders.count_before(leaders.csr.offsets[min(window * HEIGHT, leaders.csr.rows)]);
}

// An entry's place is the number of its window's leaders with a lower column.
__global__ void place_entries(int64_t nnz, Leaders leaders, const int64_t *offsets, Indices columns,
                              Values values) {
    const Matrix &csr = leaders.csr;
    int64_t entry = thread_index();
    if (entry >= nnz)
        return;
    int64_t own = csr.row_of(entry), top = own - own % HEIGHT, column = csr.col_index[entry];
    int64_t place = offsets[own / HEIGHT];
    for (int64_t row = top; row < min(top + HEIGHT, csr.rows); row++)
        place += leaders.count_before(csr.first_entry_from(row, column)) -
                 leaders.count_before(csr.offsets[row]);
    columns.set(place, column);
    values.copy(place * HEIGHT + own - top, csr.values, entry);
}

} // namespace

spb_status sample_window_density(const spb_matrix &csr, double *density, spb_error *error) {
    DeviceArray<unsigned> tally;
    unsigned columns;
    RETURN_IF_FAILED(tally.alloc_zeroed(1, error));
    RETURN_IF_FAILED(launch_over(sample_columns, SAMPLES, nullptr, error, csr, tally.data()));
    RETURN_IF_FAILED(tally.read(0, &columns, error));
    *density = double(SAMPLES) * SHARE_SCALE / HEIGHT / columns;
    return SPB_OK;
}

spb_status CondensedWindows::build(const spb_matrix &csr, spb_error *error) {
    Arena scratch;
    Leaders leaders = {csr, nullptr, nullptr};
    int64_t words = csr.nnz / WARP + 1, windows = ceil_div(csr.rows, HEIGHT);
    scratch.reserve(leaders.masks, words);
    scratch.reserve(leaders.before, words + 1);
    RETURN_IF_FAILED(scratch.alloc(error));
    RETURN_IF_FAILED(launch_over(mark_leaders, words * WARP, nullptr, error, leaders));
    RETURN_IF_FAILED(scan_lengths(leaders.before, words, &columns, error));

    Values values = {nullptr, int(type_size(csr.type))};
    rows.columns.width = SPB_I32;
    memory.reserve(offsets, windows + 1);
    memory.reserve(rows.columns.array, columns, sizeof(int32_t));
    memory.reserve(values.array, columns * HEIGHT, values.size);
    RETURN_IF_FAILED(memory.alloc(error));
    rows.rows = csr.rows;
    rows.values = values.array;
    rows.width = 1;
    rows.height = HEIGHT;
    RETURN_IF_FAILED(gpu_fill(values.array, 0, columns * HEIGHT * values.size, error));
    RETURN_IF_FAILED(launch_over(list_windows, windows + 1, nullptr, error, leaders, offsets));
    return launch_over(place_entries, csr.nnz, nullptr, error, leaders, offsets, rows.columns,
                       values);
}
