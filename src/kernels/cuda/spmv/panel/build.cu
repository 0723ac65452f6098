// Builds the panel layout: each block gets an equal share of the work, in as few panels as fit.
#include "kernels/cuda/spmv/panel/panel.cuh"

namespace spmv::panel {

// This is odd, so that the rows' final sums use different banks.
constexpr int MOST_SLOTS_PER_ROW = 63;
// A block needs this many entries of a shared row to pay for its addition to y.
constexpr int ENTRIES_PER_SHARED_ROW = 12;
constexpr int SPARE_SHARED_SLOTS = 8192;
constexpr int SHUFFLED_WARPS = 8, SHUFFLED_ENTRIES = SHUFFLED_WARPS * WARP;
constexpr int CLOSE_X_BYTES = 256;

__device__ void count_slots(int64_t row, Matrix csr, int64_t *slots, int64_t entries_per_slot) {
    slots[row] = min((csr.row_length(row) + entries_per_slot - 1) / entries_per_slot,
                     int64_t(MOST_SLOTS_PER_ROW));
}

// A start whose row is below 0 moves to the first row at which `slot` is reached, or, if that too
// is below 0, at which entries and rows together reach `entry`.
__device__ void locate_starts(int64_t number, Matrix csr, const int64_t *first_slots,
                              PanelStart *starts) {
    if (starts[number].row >= 0)
        return;
    PanelStart target = starts[number];
    int64_t row = first_where(0, csr.rows, [&](int64_t candidate) {
        return target.slot >= 0 ? first_slots[candidate] >= target.slot
                                : csr.offsets[candidate] + candidate >= target.entry;
    });
    starts[number] = {row, csr.offsets[row], first_slots[row]};
}

__device__ int64_t panel_of(const PanelPlan &plan, int64_t panels, int64_t row) {
    return first_where(0, panels, [&](int64_t panel) { return plan.starts[panel + 1].row > row; });
}

__device__ void store_slot_ends(int64_t row, const int64_t *first_slots, int64_t panels,
                                PanelPlan plan) {
    plan.slot_ends[row] =
        uint16_t(first_slots[row + 1] - plan.starts[panel_of(plan, panels, row)].slot);
}

// A sort key is the panel, then as many of the column's high bits as fit.
struct KeyShape {
    int column_bits, dropped_bits;
};

__device__ void make_keys(int64_t entry, Matrix csr, const int64_t *first_slots, int64_t panels,
                          PanelPlan plan, KeyShape shape, uint32_t *keys, uint32_t *origins,
                          uint16_t *slots) {
    int64_t row = csr.row_of(entry), panel = panel_of(plan, panels, row);
    unsigned slot_in_row =
        unsigned(entry - csr.offsets[row]) % unsigned(first_slots[row + 1] - first_slots[row]);
    slots[entry] = uint16_t(first_slots[row] - plan.starts[panel].slot + slot_in_row);
    keys[entry] = uint32_t(panel << shape.column_bits | csr.col_index[entry] >> shape.dropped_bits);
    origins[entry] = uint32_t(entry);
}

struct Census {
    int earlier_threads; // This many earlier threads have this thread's label.
    int label_threads;   // Lane i holds the number of threads with label i.
};

// Counts labels below 32 over the whole block, or over each warp alone.
__device__ Census count_labels(int label, bool whole_block, int (&counts)[SHUFFLED_WARPS][WARP]) {
    int own_warp = threadIdx.x / WARP;
    unsigned peers = __match_any_sync(ALL_LANES, label);
    Census census = {__popc(peers & lanes_below()), 0};
    counts[own_warp][lane_id()] = 0;
    __syncwarp();
    if (census.earlier_threads == 0)
        counts[own_warp][label] = __popc(peers);
    __syncthreads();
    for (int warp = whole_block ? 0 : own_warp;
         warp < (whole_block ? SHUFFLED_WARPS : own_warp + 1); warp++) {
        census.earlier_threads += warp < own_warp ? counts[warp][label] : 0;
        census.label_threads += counts[warp][lane_id()];
    }
    return census;
}

// Shared memory serves a wavefront of `banks` neighbouring entries at once, unless their slots
// share a bank. So each bank's entries go to the wavefronts in turn. An entry stays in its warp
// unless the columns are close, or the reads of x would lose more than the sums gain.
__global__ void avoid_bank_conflicts(const uint32_t *keys, KeyShape shape, const uint16_t *slots,
                                     int banks, uint32_t close_columns, uint32_t *origins) {
    __shared__ int bank_counts[SHUFFLED_WARPS][WARP], wavefront_counts[SHUFFLED_WARPS][WARP];
    int64_t first = int64_t(blockIdx.x) * SHUFFLED_ENTRIES;
    uint32_t first_key = keys[first], last_key = keys[first + SHUFFLED_ENTRIES - 1];
    if ((first_key ^ last_key) >> shape.column_bits) // Two panels meet here.
        return;
    bool is_close = last_key - first_key < close_columns >> shape.dropped_bits;
    uint32_t origin = origins[first + threadIdx.x];
    int bank = slots[origin] % banks;
    Census bank_census = count_labels(bank, is_close, bank_counts);
    int rank = bank_census.earlier_threads;
    for (int lower_bank = 0; lower_bank < banks; lower_bank++)
        rank += __shfl_sync(ALL_LANES, bank_census.label_threads, lower_bank) * (lower_bank < bank);
    int wavefront = rank % ((is_close ? SHUFFLED_ENTRIES : WARP) / banks);
    int place =
        wavefront * banks + count_labels(wavefront, is_close, wavefront_counts).earlier_threads;
    origins[first + (is_close ? 0 : threadIdx.x - lane_id()) + place] = origin;
}

__device__ void store_entries(int64_t entry, Matrix csr, const uint32_t *origins,
                              const uint16_t *slots, PanelPlan plan, Counter *wide_groups) {
    uint32_t origin = origins[min(entry, csr.nnz - 1)];
    int column = int(csr.col_index[origin]), base = min_over_lanes(column);
    bool is_wide = __any_sync(ALL_LANES, (column - base) >> OFFSET_BITS);
    if (lane_id() == 0) {
        plan.bases[entry / WARP] = is_wide ? WIDE_GROUP : base;
        if (is_wide)
            count_up(wide_groups);
    }
    if (entry >= csr.nnz)
        return;
    plan.codes[entry] = unsigned(is_wide ? column : column - base) << SLOT_BITS | slots[origin];
    if (is_wide)
        plan.high_bits[entry] = uint16_t(column >> OFFSET_BITS);
    Values{plan.values, csr.values.size}.copy(entry, csr.values, origin);
}

template <typename Item>
void upload(Item *array, const std::vector<Item> &items) {
    CHECKED(gpu_copy, array, items.data(), items.size() * sizeof(Item));
}

void locate(const spb_matrix &csr, const int64_t *first_slots, std::vector<PanelStart> &starts) {
    Arena scratch;
    auto *gpu_starts = scratch.allocate<PanelStart>(starts.size());
    upload(gpu_starts, starts);
    for_each<locate_starts>(starts.size(), csr, first_slots, gpu_starts);
    CHECKED(gpu_copy, starts.data(), gpu_starts, starts.size() * sizeof(PanelStart));
}

// Gives each block an equal share of the entries and rows, and cuts that into panels that fit.
std::vector<PanelStart> divide_rows(const spb_matrix &csr, const int64_t *first_slots, int blocks,
                                    int64_t slot_limit, std::vector<int> &first_panels) {
    std::vector<PanelStart> shares, starts;
    for (int block = 0; block <= blocks; block++)
        shares.push_back({-1, part_start(csr.nnz + csr.rows, block, blocks), -1});
    locate(csr, first_slots, shares);
    for (int block = 0; block <= blocks; block++) {
        first_panels.push_back(int(starts.size()));
        starts.push_back(shares[block]);
        int64_t slots = block < blocks ? shares[block + 1].slot - shares[block].slot : 0;
        int64_t parts = ceil_div(slots, slot_limit - MOST_SLOTS_PER_ROW);
        for (int64_t part = 1; part < parts; part++)
            starts.push_back({-1, -1, shares[block].slot + part_start(slots, part, parts)});
    }
    locate(csr, first_slots, starts);
    return starts;
}

void sort_entries(const spb_matrix &csr, const int64_t *first_slots, int64_t panels,
                  const PanelPlan &plan, Counter *wide_groups) {
    int panel_bits = bits_below(panels);
    int column_bits = int(min64(bits_below(csr.cols), 32 - panel_bits));
    KeyShape shape = {column_bits, bits_below(csr.cols) - column_bits};
    SortedKeys<uint32_t> order;
    CHECKED(order.alloc, csr.nnz);
    Arena scratch;
    auto *slots = scratch.allocate<uint16_t>(csr.nnz);
    for_each<make_keys>(csr.nnz, csr, first_slots, panels, plan, shape, order.keys, order.origins,
                        slots);
    CHECKED(order.sort, panel_bits + column_bits);
    enqueue(nullptr, avoid_bank_conflicts, {csr.nnz / SHUFFLED_ENTRIES, SHUFFLED_ENTRIES},
            order.keys, shape, slots, BANK_ROW_BYTES / type_size(type_of_result(csr.type)),
            CLOSE_X_BYTES / type_size(csr.type), order.origins);
    for_each<store_entries>(round_up(csr.nnz, WARP), csr, order.origins, slots, plan, wide_groups);
}

void PanelLayout::store_panels(const spb_matrix &a, const matrix_survey &survey) {
    int64_t slot_limit = min64(
        shared_bytes_beside_l1(&survey.gpu) / type_size(type_of_result(a.type)), 1 << SLOT_BITS);
    plan.blocks = survey.gpu.multiprocessors;
    // Few long rows are better split by columns, because a block then reads only its part of x.
    plan.is_shared = a.nnz / a.rows >= ENTRIES_PER_SHARED_ROW * plan.blocks &&
                     a.rows + SPARE_SHARED_SLOTS <= slot_limit;
    // Few rows would meet in their slots all the time, and many rows need the room.
    int64_t entries_per_slot = plan.is_shared                ? ceil_div(a.nnz, SPARE_SHARED_SLOTS)
                               : a.rows / plan.blocks < 4096 ? 64
                                                             : 256;
    Arena scratch;
    auto *first_slots = scratch.allocate<int64_t>(a.rows + 1);
    for_each<count_slots>(a.rows, a, first_slots, entries_per_slot);
    std::vector<PanelStart> starts = {{}, {a.rows, a.nnz, lengths_to_offsets(first_slots, a.rows)}};
    std::vector<int> first_panels;
    if (!plan.is_shared)
        starts = divide_rows(a, first_slots, plan.blocks, slot_limit, first_panels);
    int64_t panels = starts.size() - 1, groups = ceil_div(a.nnz, WARP);
    for (int64_t panel = 0; panel < panels; panel++)
        plan.most_slots = int(max64(plan.most_slots, starts[panel + 1].slot - starts[panel].slot));

    Counter *wide_groups;
    memory.reserve_zeroed(wide_groups);
    memory.reserve(plan.first_panel, first_panels.size());
    memory.reserve(plan.starts, starts.size());
    memory.reserve(plan.slot_ends, a.rows);
    memory.reserve(plan.bases, groups);
    memory.reserve(plan.codes, a.nnz);
    memory.reserve(plan.high_bits, a.nnz);
    memory.reserve(plan.values, a.nnz, type_size(a.type));
    memory.allocate();
    upload(plan.first_panel, first_panels);
    upload(plan.starts, starts);
    for_each<store_slot_ends>(a.rows, first_slots, panels, plan);
    sort_entries(a, first_slots, panels, plan, wide_groups);
    bytes = a.nnz * (type_size(a.type) + sizeof *plan.codes) + groups * sizeof *plan.bases +
            a.rows * sizeof *plan.slot_ends + download(wide_groups) * WARP * sizeof *plan.high_bits;
}

} // namespace spmv::panel
