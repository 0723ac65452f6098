// Builds the tile layout in one pass over the columns. Every tile has room for the longest form of
// its codes, so nothing has to be counted first; the part that it leaves unused is never read.
#include "kernels/cuda/spmv/tile/tile.cuh"

namespace spmv::tile {

constexpr int NO_WINDOW = -1, ENTRIES_PER_STRAY = 24, FETCH_BYTES = 64;

__device__ void cut_tiles(int64_t number, Matrix csr, TilePlan plan) {
    Cut start = plan.cuts.start_of(csr, number), end = plan.cuts.start_of(csr, number + 1);
    Tile tile = {};
    tile.first_entry = start.entry;
    tile.first_row = start.row;
    tile.entries = uint16_t(end.entry - start.entry);
    tile.rows = uint16_t(end.row - start.row);
    tile.ends_split_row = start.entry > csr.offsets[start.row] && end.row > start.row;
    tile.extends_split_row = end.entry > csr.offsets[end.row];
    plan.tiles[number] = tile;
}

template <int ITEMS>
__device__ void mark_row_ends(const Matrix &csr, Tile &tile, uint32_t *row_ends) {
    constexpr int WORDS = TILE_WARPS * ITEMS;
    __shared__ uint32_t bits[WORDS];
    if (threadIdx.x < WORDS)
        bits[threadIdx.x] = 0;
    __syncthreads();
    int64_t origin = tile.first_entry - tile.first_entry % TILE_ALIGNMENT;
    bool has_empty_row = false;
    for (int i = threadIdx.x; i < tile.rows; i += TILE_THREADS) {
        int64_t row = tile.first_row + i, slot = csr.offsets[row + 1] - 1 - origin;
        if (csr.row_length(row) == 0)
            has_empty_row = true;
        else
            atomicOr(&bits[slot / 32], 1u << slot % 32);
    }
    tile.has_empty_rows = __syncthreads_or(has_empty_row);
    if (threadIdx.x < WORDS)
        row_ends[threadIdx.x] = bits[threadIdx.x];
}

// Finds or claims a place for each lane's window, through one lane for each distinct window.
__device__ int claim_window(int *windows, int window) {
    int leader = __ffs(__match_any_sync(ALL_LANES, window)) - 1, place = 0;
    if (lane_id() == leader && window != NO_WINDOW)
        for (; place < STRAY_WINDOW; place++) {
            int occupant = atomicCAS(&windows[place], NO_WINDOW, window);
            if (occupant == NO_WINDOW || occupant == window)
                break;
        }
    return __shfl_sync(ALL_LANES, place, leader);
}

// Turns the block's keys into codes, and counts those that found no window. It skips keys below 0.
template <int ITEMS>
__device__ int encode(const int64_t (&keys)[ITEMS], uint16_t (&codes)[ITEMS], Tile &tile,
                      TileCodes<ITEMS> &tile_codes) {
    __shared__ int windows[WINDOWS];
    if (threadIdx.x < WINDOWS)
        windows[threadIdx.x] = NO_WINDOW;
    __syncthreads();
    int strays = 0;
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        int place = claim_window(windows, keys[k] < 0 ? NO_WINDOW : int(keys[k] >> WINDOW_BITS));
        codes[k] = uint16_t(place << WINDOW_BITS | (keys[k] & ((1 << WINDOW_BITS) - 1)));
        strays += __syncthreads_count(place == STRAY_WINDOW);
    }
    int window = threadIdx.x < WINDOWS ? windows[threadIdx.x] : NO_WINDOW;
    if (window != NO_WINDOW)
        tile_codes.windows[threadIdx.x] = window;
    tile.windows = uint8_t(__syncthreads_count(window != NO_WINDOW));
    return strays;
}

// Returns false if the runs are too short to pay, or too far apart for the windows.
template <int ITEMS>
__device__ bool store_runs(const Matrix &csr, const int64_t (&columns)[ITEMS], int first_slot,
                           Tile &tile, TileCodes<ITEMS> &tile_codes) {
    __shared__ int warp_runs[TILE_WARPS];
    int warp = threadIdx.x / WARP, unused_slots = int(tile.first_entry % TILE_ALIGNMENT), runs = 0;
    int64_t keys[ITEMS];
    unsigned starts[ITEMS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        int slot = first_slot + k * WARP;
        bool starts_run =
            columns[k] >= 0 &&
            (slot == unused_slots || slot % (WARP * ITEMS) == 0 ||
             csr.col_index[tile.first_entry - unused_slots + slot - 1] != columns[k] - 1);
        keys[k] = starts_run ? columns[k] - slot + TILE_THREADS * ITEMS : -1;
        starts[k] = __ballot_sync(ALL_LANES, starts_run);
        runs += __popc(starts[k]);
    }
    if (lane_id() == 0)
        warp_runs[warp] = runs;
    uint16_t codes[ITEMS];
    if (__syncthreads_or(runs > WARP * ITEMS / 2) || encode(keys, codes, tile, tile_codes) > 0)
        return false;

    int next_run = 0, total = 0;
    for (int w = 0; w < TILE_WARPS; w++) {
        next_run += w < warp ? warp_runs[w] : 0;
        total += warp_runs[w];
        tile.runs_through |= uint64_t(total) << 16 * w;
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        if (keys[k] >= 0)
            tile_codes.run_codes[next_run + __popc(starts[k] & lanes_below())] = codes[k];
        if (lane_id() == 0)
            tile_codes.run_starts[warp][k] = starts[k];
        next_run += __popc(starts[k]);
    }
    return true;
}

__device__ int whole_fetches(size_t bytes) {
    return int((bytes + FETCH_BYTES - 1) / FETCH_BYTES * FETCH_BYTES);
}

// Stores the shortest codes that fit. Returns their bytes, or 0 if the columns stay in CSR.
template <int ITEMS>
__device__ int store_columns(const Matrix &csr, Tile &tile, TileCodes<ITEMS> &tile_codes) {
    int first_slot = threadIdx.x / WARP * WARP * ITEMS + lane_id();
    int64_t columns[ITEMS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
        int entry = first_slot + k * WARP - int(tile.first_entry % TILE_ALIGNMENT);
        columns[k] = unsigned(entry) < tile.entries ? csr.col_index[tile.first_entry + entry] : -1;
    }
    if (store_runs(csr, columns, first_slot, tile, tile_codes)) {
        tile.columns = Columns::RUNS;
        return whole_fetches(4 * tile.windows) +
               whole_fetches(sizeof tile_codes.run_starts + 2 * (tile.runs_through >> 48));
    }
    typename TileCodes<ITEMS>::ThreadCodes own_codes;
    int strays = encode(columns, own_codes.values, tile, tile_codes);
    if (strays * ENTRIES_PER_STRAY > tile.entries)
        return 0;
    tile_codes.thread_codes[threadIdx.x] = own_codes;
    tile.columns = strays ? Columns::CODES_AND_STRAYS : Columns::CODES;
    return whole_fetches(4 * tile.windows) + int(sizeof tile_codes.thread_codes) +
           strays * FETCH_BYTES / 2;
}

template <int ITEMS>
__global__ void describe_tiles(Matrix csr, TilePlan plan, Counter *bytes) {
    Tile tile = plan.tiles[blockIdx.x];
    mark_row_ends<ITEMS>(csr, tile, plan.row_ends + size_t(blockIdx.x) * TILE_WARPS * ITEMS);
    auto *codes = static_cast<TileCodes<ITEMS> *>(plan.codes);
    int code_bytes = codes ? store_columns(csr, tile, codes[blockIdx.x]) : 0;
    if (threadIdx.x != 0)
        return;
    plan.tiles[blockIdx.x] = tile;
    int indices = (code_bytes ? 0 : tile.entries) + (tile.has_empty_rows ? tile.rows : 0);
    count_up(bytes, sizeof tile + TILE_THREADS * ITEMS / 8 + code_bytes +
                        indices * (csr.offsets.width == SPB_I32 ? 4 : 8));
}

void TileLayout::build(const spb_matrix &a, const matrix_survey &survey) {
    // Short rows leave many sums to store, and a small matrix needs enough tiles to fill the GPU.
    bool has_many = type_size(a.type) <= LARGEST_VALUE_FOR_MANY && a.nnz >= 5 * a.rows &&
                    a.nnz / survey.gpu.multiprocessors >= 8 * TILE_THREADS * MANY_ITEMS;
    plan.items = has_many ? MANY_ITEMS : FEW_ITEMS;
    int capacity = TILE_THREADS * plan.items;
    plan.cuts.snap = min64(survey.longest_row, capacity / 12);
    plan.cuts.stride = capacity - TILE_ALIGNMENT - plan.cuts.snap;
    plan.count = plan.cuts.count_tiles(a.rows, a.nnz);

    Counter *index_bytes;
    memory.reserve_zeroed(index_bytes);
    memory.reserve(plan.tiles, plan.count);
    memory.reserve(plan.row_ends, plan.count * capacity / 32);
    plan.split_rows.reserve(memory, plan.count, type_size(type_of_result(a.type)));
    if (survey.format != SPB_CSR && a.cols >> WINDOW_BITS < INT32_MAX)
        memory.reserve(plan.codes, plan.count,
                       has_many ? sizeof(TileCodes<MANY_ITEMS>) : sizeof(TileCodes<FEW_ITEMS>));
    memory.allocate();
    for_each<cut_tiles>(plan.count, a, plan);
    enqueue(nullptr, has_many ? describe_tiles<MANY_ITEMS> : describe_tiles<FEW_ITEMS>,
            {plan.count, TILE_THREADS}, a, plan, index_bytes);
    bytes = download(index_bytes) + a.nnz * type_size(a.type);
    plan.cache = choose_cache_policy(&survey, bytes);
    plan.prefetch_distance = HEADERS_AHEAD_PER_SM * survey.gpu.multiprocessors;
    is_scattered = !plan.codes && survey.scatter >= TILE_LEAST_SCATTER_FOR_L1;
    if (is_scattered)
        enlarge_l1(a, survey.gpu);
}

} // namespace spmv::tile
