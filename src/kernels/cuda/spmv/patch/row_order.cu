// Sorts the rows by their median column, where that makes the patches compact. A mesh generator
// numbers all vertices and then all edges, or the coarse mesh before its refinement, so consecutive
// rows share few columns. Rows with nearly the same median are neighbours in the mesh. This is the
// median heuristic of graph drawing (Eades and Wormald, 1994), and takes one radix sort.
#include "kernels/cuda/spmv/patch/patch.cuh"

namespace spmv::patch {

constexpr int ORDER_SAMPLES = 128, SAMPLE_THREADS = 1024, LANES_PER_SAMPLED_ROW = 4;
constexpr int SAMPLED_ROW_LENGTH = 256, SECTOR_BITS = 1 << 16, VALUES_PER_SECTOR = 4;

__device__ void find_median(int64_t row, Matrix csr, int shift, uint32_t *medians, uint32_t *rows) {
    int64_t length = csr.row_length(row);
    int64_t median =
        length ? csr.col_index[csr.offsets[row] + length / 2] : row * csr.cols / csr.rows;
    medians[row] = uint32_t(median >> shift);
    rows[row] = uint32_t(row);
}

// Counts the sectors of x and y that runs of `run_rows` rows touch, in a hashed set of bits.
// `sectors` gets the count in the matrix's own order, and then that in the sorted order.
__global__ void count_sectors(Matrix csr, const uint32_t *sorted_rows, int run_rows,
                              unsigned *sectors) {
    __shared__ unsigned sector_bits[SECTOR_BITS / 32];
    for (int i = threadIdx.x; i < SECTOR_BITS / 32; i += SAMPLE_THREADS)
        sector_bits[i] = 0;
    __syncthreads();
    unsigned count = 0;
    auto touch = [&](uint64_t index) {
        unsigned bit = (index / VALUES_PER_SECTOR * 0x9e3779b97f4a7c15 >> 32) % SECTOR_BITS;
        count += !(atomicOr(sector_bits + bit / 32, 1u << bit % 32) >> bit % 32 & 1);
    };
    bool is_sorted = blockIdx.x % 2;
    int64_t first = (csr.rows - run_rows) * (blockIdx.x | 1) / gridDim.x;
    for (int i = threadIdx.x; i < run_rows * LANES_PER_SAMPLED_ROW; i += SAMPLE_THREADS) {
        int64_t row = first + i / LANES_PER_SAMPLED_ROW;
        row = is_sorted ? sorted_rows[row] : row;
        touch(csr.cols + row);
        int64_t start = csr.offsets[row],
                length = min(csr.row_length(row), int64_t(SAMPLED_ROW_LENGTH));
        for (int k = i % LANES_PER_SAMPLED_ROW; k < length; k += LANES_PER_SAMPLED_ROW)
            touch(csr.col_index[start + k]);
    }
    count = sum_over_lanes(count);
    if (lane_id() == 0)
        atomicAdd(sectors + is_sorted, count);
}

__device__ void keep_row(int64_t node, Matrix csr, const uint32_t *sorted_rows, int32_t *rows,
                         int64_t *lengths) {
    rows[node] = int32_t(sorted_rows[node]);
    lengths[node] = max(csr.row_length(rows[node]), int64_t(1)); // An empty row has a placeholder.
}

int64_t RowSorter::reserve(int64_t row_count, Arena &memory) {
    int64_t scratch_bytes;
    CHECKED(order.measure, row_count, &scratch_bytes);
    memory.reserve(rows, row_count);
    memory.reserve(starts, row_count + 1);
    return scratch_bytes;
}

void RowSorter::sort(const spb_matrix &a, int64_t patch_items, void *scratch, Supernodes &nodes) {
    order.place(scratch);
    // The lowest bits of a median hardly sway its patch, and without them the sort saves a pass.
    int key_bits = min(bits_below(a.cols), max(16, bits_below(a.nnz / patch_items) + 4));
    for_each<find_median>(a.rows, a, bits_below(a.cols) - key_bits, order.keys, order.origins);
    CHECKED(order.sort, key_bits);

    // The medians are no longer needed, so their array takes the two counts.
    unsigned sectors[2];
    CHECKED(gpu_fill, order.keys, 0, sizeof sectors);
    enqueue(nullptr, count_sectors, {2 * ORDER_SAMPLES, SAMPLE_THREADS}, a, order.origins,
            min64(ceil_div(patch_items * a.rows, a.nnz), a.rows), order.keys);
    CHECKED(gpu_copy, sectors, order.keys, sizeof sectors);
    if (sectors[1] >= SORTED_SECTOR_SHARE * sectors[0])
        return;
    for_each<keep_row>(a.rows, a, order.origins, rows, starts);
    lengths_to_offsets(starts, a.rows);
    nodes.first_rows = rows;
    nodes.starts = {starts, SPB_I64};
}

} // namespace spmv::patch
