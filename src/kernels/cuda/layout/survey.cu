// Takes the survey: one pass over the rows, and samples of the entries.
#include "kernels/cuda/layout/constant_steps.cuh"
#include "kernels/cuda/layout/symmetry.cuh"

namespace sampling {

constexpr int SAMPLES = 256, SAMPLE_ENTRIES = 4096, SAMPLE_DIAGONALS = 128, COLUMNS_PER_SECTOR = 4;
constexpr int SAMPLE_THREADS = 1024, SECTOR_BITS = 1 << 16;
constexpr int LONGEST_SAMPLED_RUN = 32;
constexpr int SHARE_SCALE = 1 << 16, WINDOW_SAMPLES = 2048, MOST_VALUE_SAMPLES = 16384;

struct Tally {
    Counter longest_row, empty_rows;
    unsigned sectors, sector_entries, run_starts;
    int run_stride;
    unsigned refuted_blocks; // Each size of block has a bit.
    // These are sums of the samples' shares, in units of 1 / SHARE_SCALE.
    unsigned diagonals, window_columns, supernode_columns[TALLEST_SUPERNODE + 1];
    unsigned constant_entries, tall_steps, residual_bytes;
    unsigned symmetric_entries[SYMMETRY_KINDS], noisy_entries[SYMMETRY_KINDS];
};

// Steps of the golden ratio go through 0..count-1, so no period in a matrix can fall in with them.
__device__ int64_t spread_sample(int64_t sample, int64_t count) {
    return int64_t(__umul64hi((sample + 1) * 0x9e3779b97f4a7c15, count));
}

__global__ void measure_rows(Matrix csr, Tally *tally) {
    int64_t length = 0;
    Counter empty_rows = 0;
    for (int64_t row = thread_index(); row < csr.rows; row += int64_t(gridDim.x) * blockDim.x) {
        length = max(length, csr.row_length(row));
        empty_rows += csr.row_length(row) == 0;
    }
    length = -min_over_lanes(-length);
    empty_rows = sum_over_lanes(empty_rows);
    if (lane_id() == 0)
        atomicMax(&tally->longest_row, Counter(length));
    if (lane_id() == 0 && empty_rows)
        atomicAdd(&tally->empty_rows, empty_rows);
}

__device__ int64_t sampled_entry(const Matrix &csr) {
    return spread_sample(blockIdx.x, csr.nnz);
}

// The entries are sampled evenly, so the figures that average out are those for one entry.
__device__ void add_share(unsigned *sum, unsigned count, unsigned entries) {
    if (lane_id() == 0)
        atomicAdd(sum, unsigned(uint64_t(count) * SHARE_SCALE / entries));
}

__device__ void sample_constants(const Matrix &csr, spb_type type, int64_t slice, Tally *tally) {
    unsigned steps = 0, entries = 0, constant_entries = 0, residual_bytes = 0;
    walk_tall_steps(csr, type, slice, SAMPLE_DIAGONALS / TALL_SLICE_PARTS,
                    [&](const TallStep &step, const DiagonalEntries &) {
                        steps++;
                        entries += step.entry_count;
                        if (step.is_constant && step.entry_count > 1)
                            constant_entries += step.entry_count;
                        residual_bytes += step.residual_bytes * TALL_SLICE_PARTS * WARP;
                    });
    add_share(&tally->tall_steps, steps, entries);
    add_share(&tally->constant_entries, constant_entries, entries);
    add_share(&tally->residual_bytes, residual_bytes, entries);
}

// A second warp, if there is one, looks at the values meanwhile.
__global__ void sample_diagonals(Matrix csr, spb_type type, Tally *tally) {
    int64_t slice = csr.row_of(sampled_entry(csr)) / WARP;
    if (warp_id() > 0)
        return sample_constants(csr, type, slice / TALL_SLICE_PARTS, tally);
    unsigned diagonals = 0, entries = 0;
    walk_diagonals(csr, slice, [&](int, unsigned lanes, int64_t) {
        entries += __popc(lanes);
        return ++diagonals < SAMPLE_DIAGONALS;
    });
    add_share(&tally->diagonals, diagonals, entries);
}

// Says whether the rows of the entry's block are equally long, and have the same run of columns.
__device__ bool is_in_full_block(const Matrix &csr, int64_t block, int64_t row, int64_t entry) {
    int64_t top = row - row % block, length = csr.row_length(row), step = entry - csr.offsets[row];
    if (csr.rows % block != 0 || length % block != 0)
        return false;
    int64_t left = csr.col_index[entry - step % block];
    for (row = top; row < top + block; row++)
        if (csr.row_length(row) != length ||
            csr.col_index[csr.offsets[row] + step] != left + step % block)
            return false;
    return true;
}

// Each thread tests one size of block at the sampled entry.
__global__ void sample_blocks(Matrix csr, Tally *tally) {
    int64_t entry = sampled_entry(csr), block = threadIdx.x + 1;
    if (!is_in_full_block(csr, block, csr.row_of(entry), entry))
        atomicOr(&tally->refuted_blocks, 1u << block);
}

// Each lane compares a row near the sampled one with it, at a few of its columns.
__global__ void sample_supernodes(Matrix csr, Tally *tally) {
    constexpr int SAMPLED_LANE = WARP / 2, PLACES = 4;
    int64_t sampled_row = csr.row_of(sampled_entry(csr)),
            row = sampled_row + lane_id() - SAMPLED_LANE;
    int64_t length = csr.row_length(sampled_row);
    bool is_alike = row >= 0 && row < csr.rows && csr.row_length(row) == length;
    for (int i = 0; is_alike && i < PLACES; i++) {
        int64_t place = (length - 1) * i / (PLACES - 1);
        is_alike = csr.col_index[csr.offsets[row] + place] ==
                   csr.col_index[csr.offsets[sampled_row] + place];
    }
    unsigned unlike_lanes = ~__ballot_sync(ALL_LANES, is_alike);
    int like_rows = min(__clz(unlike_lanes << SAMPLED_LANE), SAMPLED_LANE) +
                    __ffs(unlike_lanes >> SAMPLED_LANE | 1u << SAMPLED_LANE) - 1;
    if (int height = lane_id(); height >= 1 && height <= TALLEST_SUPERNODE)
        atomicAdd(&tally->supernode_columns[height],
                  unsigned((like_rows + height - 1) / height * SHARE_SCALE / like_rows));
}

// Counts the distinct sectors of x that a run of entries reads, in a hashed set of bits.
__global__ void sample_sectors(Matrix csr, Tally *tally) {
    __shared__ unsigned sector_bits[SECTOR_BITS / 32];
    for (int i = threadIdx.x; i < SECTOR_BITS / 32; i += blockDim.x)
        sector_bits[i] = 0;
    __syncthreads();
    unsigned sectors = 0, entries = 0, run_starts = 0;
    for (int step = threadIdx.x; step < SAMPLE_ENTRIES; step += SAMPLE_THREADS) {
        int64_t entry = sampled_entry(csr) + step;
        bool is_new = false;
        if (entry < csr.nnz) {
            uint64_t sector = csr.col_index[entry] / COLUMNS_PER_SECTOR;
            unsigned bit = (sector * 0x9e3779b97f4a7c15 >> 32) % SECTOR_BITS;
            is_new = !(atomicOr(&sector_bits[bit / 32], 1u << bit % 32) >> bit % 32 & 1);
        }
        sectors += __syncthreads_count(is_new);
        entries += __syncthreads_count(entry < csr.nnz);
        run_starts += __syncthreads_count(entry < csr.nnz && entry > 0 &&
                                          csr.col_index[entry] != csr.col_index[entry - 1] + 1);
    }
    if (threadIdx.x == 0) {
        atomicAdd(&tally->sectors, sectors);
        atomicAdd(&tally->sector_entries, entries);
        atomicAdd(&tally->run_starts, run_starts);
    }
}

// Each thread measures from the start of a run of columns to the start of the row's next run. Their
// median is the matrix's stride, if half of the distances are close to it.
__global__ void sample_strides(Matrix csr, Tally *tally) {
    __shared__ int strides[SAMPLES];
    int64_t entry = spread_sample(threadIdx.x, csr.nnz), row = csr.row_of(entry);
    int64_t first = max(csr.offsets[row], entry - LONGEST_SAMPLED_RUN),
            end = min(csr.offsets[row + 1], entry + LONGEST_SAMPLED_RUN);
    int64_t run_key = csr.col_index[entry] - entry;
    first = first_where(first, entry, [&](auto at) { return csr.col_index[at] - at == run_key; });
    int64_t next =
        first_where(entry, end, [&](auto at) { return csr.col_index[at] - at > run_key; });
    int stride = next < end ? int(csr.col_index[next] - csr.col_index[first]) : 0;
    strides[threadIdx.x] = stride;
    int measured = __syncthreads_count(stride > 0), shorter = 0, close = 0;
    for (int other = 0; other < SAMPLES; other++) {
        shorter += strides[other] > 0 && (strides[other] < stride ||
                                          (strides[other] == stride && other < int(threadIdx.x)));
        close += abs(strides[other] - stride) <= stride / 16;
    }
    if (stride > 0 && shorter == measured / 2 && close >= SAMPLES / 2)
        tally->run_stride = stride;
}

__device__ void sample_window(int64_t sample, Matrix csr, Tally *tally) {
    int64_t entry = spread_sample(sample, csr.nnz);
    int64_t top = csr.row_of(entry) / WINDOW_HEIGHT * WINDOW_HEIGHT;
    atomicAdd(&tally->window_columns,
              SHARE_SCALE / count_rows_with(csr, top, top + WINDOW_HEIGHT, csr.col_index[entry]));
}

__device__ void sample_value(int64_t sample, Matrix csr, spb_type type, int symmetries,
                             value_bits *samples, Tally *tally) {
    int64_t entry = csr.nnz <= MOST_VALUE_SAMPLES ? sample : spread_sample(sample, csr.nnz);
    samples[sample] = csr.values.bits(entry);
    if (csr.rows != csr.cols)
        return;
    int64_t row = csr.row_of(entry), column = csr.col_index[entry];
    int64_t transposed_entry = row == column ? -1 : find_transposed_entry(csr, row, column);
    for (int symmetry = 0; symmetry < symmetries; symmetry++) {
        int64_t residual =
            mirror_residual(csr, type, symmetry_kind(symmetry), transposed_entry, entry);
        if (!residual_fits(residual, MIRROR_RESIDUAL_BITS))
            continue;
        atomicAdd(tally->symmetric_entries + symmetry, 1u);
        if (residual != 0)
            atomicAdd(tally->noisy_entries + symmetry, 1u);
    }
}

int attribute(cudaDeviceAttr name) {
    int value;
    CHECKED(gpu_attribute, name, &value);
    return value;
}

// Asking for a clock rate takes a millisecond, so each thread remembers its last answer.
gpu_limits find_limits() {
    thread_local int known_device = -1;
    thread_local gpu_limits limits;
    int device;
    CHECKED(gpu_current, &device);
    if (device != known_device) {
        cudaFuncAttributes code;
        CHECKED(cuda_check, cudaFuncGetAttributes(&code, measure_rows), "cudaFuncGetAttributes");
        int multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
        double bytes_per_ms = 2.0 * attribute(cudaDevAttrMemoryClockRate) *
                              attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
        limits = {multiprocessors, attribute(cudaDevAttrL2CacheSize),
                  attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), code.ptxVersion,
                  bytes_per_ms / attribute(cudaDevAttrClockRate) / multiprocessors};
        known_device = device;
    }
    return limits;
}

// `csr` and `bsr` need only the rows and the sectors, and only `packed` looks at the values.
Tally take_samples(const Matrix &csr, const matrix_survey &survey,
                   std::vector<value_bits> &values) {
    Arena scratch;
    Tally *tally;
    scratch.reserve_zeroed(tally);
    auto *samples = scratch.allocate<value_bits>(values.size());
    enqueue(nullptr, measure_rows, {4 * survey.gpu.multiprocessors, 512}, csr, tally);
    enqueue(nullptr, sample_sectors,
            {min64(SAMPLES, ceil_div(csr.nnz, SAMPLE_ENTRIES)), SAMPLE_THREADS}, csr, tally);
    if (survey.format == SPB_CSR || survey.format == SPB_BSR)
        return download(tally);
    if (max64(csr.rows, csr.cols) < INT32_MAX)
        enqueue(nullptr, sample_diagonals, {SAMPLES, values.empty() ? WARP : 2u * WARP}, csr,
                survey.type, tally);
    enqueue(nullptr, sample_blocks, {SAMPLES, LARGEST_FULL_BLOCK}, csr, tally);
    enqueue(nullptr, sample_supernodes, {SAMPLES, WARP}, csr, tally);
    if (survey.op == SPB_SPMM && csr.cols < INT32_MAX)
        enqueue(nullptr, sample_strides, {1, SAMPLES}, csr, tally);
    for_each<sample_window>(survey.nrhs >= FEWEST_TENSOR_COLUMNS ? WINDOW_SAMPLES : 0, csr, tally);
    for_each<sample_value>(values.size(), csr, survey.type,
                           type_is_complex(survey.type) ? SYMMETRY_KINDS : HERMITIAN, samples,
                           tally);
    if (!values.empty())
        CHECKED(gpu_copy, values.data(), samples, values.size() * sizeof *samples);
    return download(tally);
}

double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

void survey_csr(const spb_matrix &csr, matrix_survey &survey) {
    constexpr double ALL_SHARES = SHARE_SCALE * SAMPLES;
    std::vector<value_bits> samples(survey.format == SPB_PACKED ? min64(csr.nnz, MOST_VALUE_SAMPLES)
                                                                : 0);
    Tally tally = take_samples(csr, survey, samples);
    survey.longest_row = tally.longest_row;
    survey.empty_rows = tally.empty_rows;
    for (int block = SMALLEST_FULL_BLOCK; block <= LARGEST_FULL_BLOCK; block++)
        if (survey.format != SPB_CSR && !(tally.refuted_blocks >> block & 1))
            survey.block = block;
    survey.diagonal_use = ratio(ALL_SHARES, tally.diagonals);
    survey.scatter = ratio(tally.sectors, tally.sector_entries);
    survey.run_starts = ratio(tally.run_starts, tally.sector_entries);
    survey.run_stride = tally.run_stride;
    survey.window_density =
        ratio(WINDOW_SAMPLES / WINDOW_HEIGHT * SHARE_SCALE, tally.window_columns);
    for (int height = 1; height <= TALLEST_SUPERNODE; height++)
        survey.supernode_columns[height] = tally.supernode_columns[height] / ALL_SHARES;
    if (samples.empty())
        return;
    packing &values = survey.values;
    for (int symmetry = 0; symmetry < SYMMETRY_KINDS; symmetry++)
        if (tally.symmetric_entries[symmetry] > tally.symmetric_entries[values.symmetry])
            values.symmetry = symmetry_kind(symmetry);
    values.symmetric_share = ratio(tally.symmetric_entries[values.symmetry], samples.size());
    values.noisy_symmetric_share = ratio(tally.noisy_entries[values.symmetry], samples.size());
    values.constant_share = tally.constant_entries / ALL_SHARES;
    values.tall_steps = tally.tall_steps / ALL_SHARES;
    values.residual_bytes = tally.residual_bytes / ALL_SHARES;
    CHECKED(choose_coding, csr.type, samples.data(), int(samples.size()), &values);
    if (csr.type == SPB_F64)
        survey.exponents = choose_exponent_codes(samples.data(), int(samples.size()));
}

void survey_bsr(const spb_matrix &bsr, matrix_survey &survey) {
    survey.block = int(bsr.block);
    survey.window_density = double(bsr.block) / round_up(bsr.block, WINDOW_HEIGHT);
    if (survey.op != SPB_SPMV)
        return;
    Matrix pattern = pattern_of_blocks(bsr);
    survey.blocks = pattern.nnz;
    std::vector<value_bits> no_values;
    Tally tally = take_samples(pattern, survey, no_values);
    survey.longest_row = tally.longest_row;
    survey.scatter = ratio(tally.sectors, tally.sector_entries);
}

} // namespace sampling

matrix_survey take_survey(const spb_problem &problem, spb_op op, spb_format format) {
    const spb_matrix &a = *problem.a;
    matrix_survey survey = {};
    survey.gpu = sampling::find_limits();
    survey.op = op;
    survey.format = format;
    survey.type = a.type;
    survey.storage = narrowest_a(&problem)->type;
    survey.index = a.index;
    survey.rows = a.rows;
    survey.cols = a.cols;
    survey.nnz = a.nnz;
    survey.nrhs = problem.nrhs;
    survey.is_column_major = problem.layout == SPB_COLUMN_MAJOR;
    survey.block = 1;
    if (format == SPB_BSR)
        sampling::survey_bsr(a, survey);
    else
        sampling::survey_csr(a, survey);
    return survey;
}
