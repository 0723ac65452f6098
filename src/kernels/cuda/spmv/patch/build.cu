// Builds patches in one pass. A block finds its patch's spans with a hash table in shared memory.
#include "kernels/cuda/layout/supernodes.cuh"
#include "kernels/cuda/spmv/patch/patch.cuh"

namespace spmv::patch {

constexpr int FEWEST_IN_SPAN = 6; // A span with fewer used columns becomes strays.

// Patch p starts at item p * stride, or at the start of that item's supernode if that is at most
// `snap` items before. So few supernodes are split.
struct Cuts {
    int64_t stride, snap;
};

struct Totals {
    Counter bytes;
    unsigned exceptions;
    int shared_bytes;
};

struct Source {
    Matrix csr;
    Supernodes nodes;
    Cuts cuts;
    int stored_size, sum_size;
    unsigned exception_room;
};

__device__ void cut_patches(int64_t patch, Source source, PatchPlan plan) {
    int64_t item = patch * source.cuts.stride;
    const Supernodes &nodes = source.nodes;
    int node = patch < plan.count ? nodes.node_of_item(item) : nodes.count;
    if (patch == plan.count || item - nodes.starts[node] <= source.cuts.snap)
        item = nodes.starts[node];
    plan.patches[patch].head.first_node = node;
    plan.patches[patch].first_item = uint32_t(item);
}

// A hash table holds the spans that a patch touches. Each span has a mask of its columns, and later
// its first slot above the mask.
struct SpanTable {
    static constexpr unsigned NEIGHBOURS = 8, WHOLE = (1u << SPAN) - 1;
    static constexpr int EMPTY = -1;
    int *spans;
    unsigned *contents;
    unsigned cells; // There are more cells than items, and probes 9 apart reach them all.

    // Neighbouring spans get neighbouring cells, so that their slots are filled by whole lines.
    __device__ int insert(int column) const {
        unsigned span = unsigned(column) / SPAN;
        unsigned cell = __umulhi(span / NEIGHBOURS * 0x9e3779b9, cells / NEIGHBOURS) * NEIGHBOURS +
                        span % NEIGHBOURS;
        for (;;) {
            int occupant = atomicCAS(spans + cell, EMPTY, int(span));
            if (occupant == EMPTY || occupant == int(span))
                break;
            cell += NEIGHBOURS + 1;
            cell -= cell >= cells ? cells : 0;
        }
        atomicOr(contents + cell, 1u << column % SPAN);
        return int(cell);
    }

    __device__ int slot_of(int cell, int place) const {
        return int(contents[cell] >> SPAN) + __popc(contents[cell] & ((1u << place) - 1));
    }
};

// These two counts are summed as one word.
struct Counts {
    uint16_t spans, strays;
};

// The whole block calls this. Returns the total of the earlier threads.
__device__ unsigned count_in_block(unsigned count, unsigned *total) {
    __shared__ unsigned warp_totals[PATCH_WARPS];
    unsigned earlier_total = segmented_sum(count, false) - count;
    __syncthreads();
    if (lane_id() == WARP - 1)
        warp_totals[threadIdx.x / WARP] = earlier_total + count;
    __syncthreads();
    *total = 0;
    for (unsigned warp = 0; warp < PATCH_WARPS; warp++) {
        earlier_total += warp < threadIdx.x / WARP ? warp_totals[warp] : 0;
        *total += warp_totals[warp];
    }
    return earlier_total;
}

// Consecutive threads take consecutive items, so that CSR is read by whole lines. An item's owner
// is the thread that will multiply it.
template <int ITEMS>
struct PatchBuilder {
    static constexpr int CELLS = ITEMS + ITEMS / 4, CODE_BYTES = ITEMS * SLOT_CODE_BITS / 8;
    // An item's place is this, or cell * SPAN + its column's place in the span, or -2 - its number
    // among the exceptions.
    static constexpr int PLACEHOLDER = -1;

    struct Shared {
        int spans[PATCH_THREADS * CELLS]; // Later, this room holds each item's slot.
        unsigned contents[PATCH_THREADS * CELLS];
        unsigned ends[PATCH_THREADS], mirrored_items[PATCH_THREADS], nodes_before[PATCH_THREADS];
        unsigned exceptions, first_exception;
    };

    const Source &source;
    const PatchPlan &plan;
    Shared &shared;
    SpanTable table = {shared.spans, shared.contents, PATCH_THREADS *CELLS};
    int64_t first_item = plan.patches[blockIdx.x].first_item;
    int64_t end_item = plan.patches[blockIdx.x + 1].first_item;
    int first_node = plan.patches[blockIdx.x].head.first_node;
    int end_node = plan.patches[blockIdx.x + 1].head.first_node;
    int items = int(end_item - first_item), value_bytes = ITEMS * plan.height * source.stored_size;
    int32_t *columns = plan.columns + size_t(blockIdx.x) * PATCH_THREADS * ITEMS;

    __device__ char *warp_data(int owner) const {
        return plan.warp_data + (size_t(blockIdx.x) * PATCH_THREADS + owner / WARP * WARP) *
                                    (value_bytes + CODE_BYTES);
    }

    __device__ void mark_ends() const {
        for (unsigned cell = threadIdx.x; cell < table.cells; cell += PATCH_THREADS) {
            table.spans[cell] = SpanTable::EMPTY;
            table.contents[cell] = 0;
        }
        shared.ends[threadIdx.x] = shared.mirrored_items[threadIdx.x] = 0;
        if (threadIdx.x == 0)
            shared.exceptions = 0;
        __syncthreads();
        for (int node = first_node + threadIdx.x; node < end_node; node += PATCH_THREADS) {
            int last_item = int(source.nodes.starts[node + 1] - 1 - first_item);
            atomicOr(shared.ends + last_item / ITEMS, 1u << last_item % ITEMS);
        }
        __syncthreads();
        unsigned total;
        shared.nodes_before[threadIdx.x] = count_in_block(__popc(shared.ends[threadIdx.x]), &total);
        __syncthreads();
    }

    // Says where an item's values are in CSR. A placeholder has no rows.
    struct Entries {
        int64_t first, stride;
        int rows;
        bool is_mirrored;
    };

    __device__ Entries find_entries(int item) const {
        const Supernodes &nodes = source.nodes;
        if (item >= items)
            return {};
        int node = first_node + shared.nodes_before[item / ITEMS] +
                   __popc(shared.ends[item / ITEMS] & ((1u << item % ITEMS) - 1));
        int top = nodes.first_row(node);
        int64_t place = first_item + item - nodes.starts[node], length = source.csr.row_length(top);
        return {source.csr.offsets[top] + place, length,
                place < length ? nodes.first_row(node + 1) - top : 0, false};
    }

    // Stores an item's values, and returns its place.
    __device__ int store_item(int item) const {
        Entries entries = find_entries(item);
        int owner = item / ITEMS,
            column = entries.rows ? int(source.csr.col_index[entries.first]) : 0;
        bool is_exception = false;
        for (int i = 0; i < plan.height; i++) {
            value_bits stored_value = {};
            if (i < entries.rows &&
                !plan.book.encode(source.csr.values.bits(entries.first + i * entries.stride),
                                  &stored_value)) {
                is_exception = true;
                stored_value = plan.book.stored_one();
            }
            int byte = (item % ITEMS * plan.height + i) * source.stored_size;
            Values{locate_in_lane(warp_data(owner), owner % WARP, value_bytes, byte),
                   source.stored_size}
                .set_bits(0, stored_value);
        }
        if (entries.is_mirrored)
            atomicOr(shared.mirrored_items + owner, 1u << item % ITEMS);
        if (is_exception)
            return -2 - int(atomicAdd(&shared.exceptions, 1u));
        return entries.rows ? table.insert(column) * SPAN + column % SPAN : PLACEHOLDER;
    }

    __device__ bool becomes_span(int cell, int fewest_columns) const {
        return __popc(table.contents[cell]) >= fewest_columns &&
               (table.spans[cell] + int64_t(1)) * SPAN <= source.csr.cols;
    }

    // A span that is hardly used wastes slots. Where those run out, only fuller ones are kept.
    __device__ PatchHead assign_slots() const {
        PatchHead head = {first_node, 0, uint16_t(end_node - first_node),
                          0,          0, uint16_t(shared.exceptions)};
        int fewest_columns = FEWEST_IN_SPAN, first_cell = threadIdx.x * CELLS;
        Counts next_free;
        for (;; fewest_columns++) {
            Counts counts = {};
            unsigned total;
            for (int cell = first_cell; cell < first_cell + CELLS; cell++)
                if (becomes_span(cell, fewest_columns))
                    counts.spans++;
                else
                    counts.strays += __popc(table.contents[cell]);
            next_free =
                same_bits_as<Counts>(count_in_block(same_bits_as<unsigned>(counts), &total));
            head.spans = same_bits_as<Counts>(total).spans;
            head.strays = same_bits_as<Counts>(total).strays;
            if (head.slots() <= PATCH_THREADS * ITEMS)
                break;
        }
        for (int cell = first_cell; cell < first_cell + CELLS; cell++) {
            unsigned columns_mask = table.contents[cell];
            if (becomes_span(cell, fewest_columns)) {
                table.contents[cell] = (1 + next_free.spans) * SPAN << SPAN | SpanTable::WHOLE;
                columns[next_free.spans++] = table.spans[cell] * SPAN;
                continue;
            }
            table.contents[cell] |= ((1 + head.spans) * SPAN + next_free.strays) << SPAN;
            for (; columns_mask; columns_mask &= columns_mask - 1)
                columns[head.spans + next_free.strays++] =
                    table.spans[cell] * SPAN + __ffs(columns_mask) - 1;
        }
        return head;
    }

    __device__ int find_slot(int item, int place, const PatchHead &head) const {
        if (place >= PLACEHOLDER)
            return place == PLACEHOLDER ? 0 : table.slot_of(place / SPAN, place % SPAN);
        int exception = -2 - place;
        int64_t entry = find_entries(item).first;
        columns[head.spans + head.strays + exception] = int(source.csr.col_index[entry]);
        if (head.first_exception + exception < source.exception_room)
            Values{plan.exception_values, source.csr.values.size}.copy(
                head.first_exception + exception, source.csr.values, entry);
        return head.first_exception_slot() + exception;
    }

    __device__ void store_codes(const uint16_t *slots) const {
        char *data = warp_data(threadIdx.x) + WARP * value_bytes;
        uint64_t buffer = 0;
#pragma unroll
        for (int k = 0, bits = 0, offset = 0; k < ITEMS; k++) {
            buffer |= uint64_t(slots[threadIdx.x * ITEMS + k]) << bits;
            if ((bits += SLOT_CODE_BITS) < 32)
                continue;
            *reinterpret_cast<uint32_t *>(locate_in_lane(data, lane_id(), CODE_BYTES, offset)) =
                uint32_t(buffer);
            offset += 4;
            buffer >>= 32;
            bits -= 32;
        }
        plan.flags[thread_index()] =
            uint16_t(shared.ends[threadIdx.x] | shared.mirrored_items[threadIdx.x] << ITEMS);
    }

    __device__ int first_patch_of(int node) const {
        return int((source.nodes.starts[node] + source.cuts.snap) / source.cuts.stride);
    }

    __device__ void describe_warp() const {
        bool has_end = __any_sync(ALL_LANES, shared.ends[threadIdx.x]);
        PatchWarp warp_head = {};
        warp_head.nodes_before = uint16_t(shared.nodes_before[threadIdx.x]);
        warp_head.lanes =
            uint8_t(__popc(__ballot_sync(ALL_LANES, int(threadIdx.x) * ITEMS < items)));
        warp_head.ends_split =
            has_end && warp_head.nodes_before == 0 && first_item > source.nodes.starts[first_node];
        warp_head.leaves_open =
            threadIdx.x + WARP >= PATCH_THREADS && end_item > source.nodes.starts[end_node];
        if (lane_id() == 0)
            plan.patches[blockIdx.x].warps[threadIdx.x / WARP] = warp_head;
    }

    // Leaves `first_node` and `first_item` alone, which the block before reads.
    __device__ void describe_patch(PatchHead head, Totals *totals) const {
        Patch &patch = plan.patches[blockIdx.x];
        patch.head.first_exception = head.first_exception;
        patch.head.nodes = head.nodes;
        patch.head.spans = head.spans;
        patch.head.strays = head.strays;
        patch.head.exceptions = head.exceptions;
        patch.ended_first = first_patch_of(first_node);
        if (end_node < source.nodes.count) {
            patch.open_first = first_patch_of(end_node);
            patch.open_last = int((source.nodes.starts[end_node + 1] - 1) / source.cuts.stride);
        }
        int row_bytes = plan.height > 1 ? (head.nodes + 2) * sizeof(int32_t) : 0;
        PatchMemory memory(head, plan.height, plan.mirrors, plan.book.dictionary);
        atomicMax(&totals->shared_bytes, memory.first_rows * source.sum_size + row_bytes);
        int64_t threads = (items + ITEMS - 1) / ITEMS;
        count_up(&totals->bytes,
                 sizeof patch + row_bytes +
                     threads * (value_bytes + CODE_BYTES + sizeof *plan.flags) +
                     (head.spans + head.strays + head.exceptions) * sizeof(int32_t) +
                     head.exceptions * source.csr.values.size);
    }

    __device__ void run(Totals *totals) const {
        int places[ITEMS], padded_items = (items + ITEMS - 1) / ITEMS * ITEMS;
        mark_ends();
#pragma unroll 1
        for (int k = 0, item = threadIdx.x; item < padded_items; k++, item += PATCH_THREADS)
            places[k] = store_item(item);
        __syncthreads();
        if (threadIdx.x == 0)
            shared.first_exception = atomicAdd(&totals->exceptions, shared.exceptions);
        PatchHead head = assign_slots();
        __syncthreads();
        head.first_exception = shared.first_exception;
        auto *slots = reinterpret_cast<uint16_t *>(shared.spans);
#pragma unroll 1
        for (int k = 0, item = threadIdx.x; item < padded_items; k++, item += PATCH_THREADS)
            slots[item] = uint16_t(head.place_of(find_slot(item, places[k], head)));
        __syncthreads();
        if (int(threadIdx.x) * ITEMS < items)
            store_codes(slots);
        describe_warp();
        if (threadIdx.x == 0)
            describe_patch(head, totals);
    }
};

template <int ITEMS>
__global__ void __launch_bounds__(PATCH_THREADS, 4)
    describe_patches(Source source, PatchPlan plan, Totals *totals) {
    __shared__ typename PatchBuilder<ITEMS>::Shared shared;
    PatchBuilder<ITEMS>{source, plan, shared}.run(totals);
}

void PatchLayout::store_patches(const spb_matrix &a, const matrix_survey &survey) {
    Arena scratch;
    plan.symmetry = survey.values.symmetry;
    Supernodes nodes = find_supernodes(a, plan.height, survey.empty_rows > 0, scratch);
    int items = items_per_thread(type_size(a.type), plan.height, plan.mirrors);
    int64_t capacity = PATCH_THREADS * items;
    int64_t long_node = max64(2 * WARP, 4 * nodes.items / nodes.count);
    int64_t snap = min64(min64(survey.longest_row, long_node), capacity / 8);
    // A patch gets up to stride + snap items. Each may need a slot, and SPAN slots are taken.
    Cuts cuts = {capacity - SPAN - snap, snap};
    int stored_size = coding_bytes(survey.values.coding, a.type);
    Source source = {a, nodes, cuts, stored_size, int(type_size(type_of_result(a.type))), 0};
    plan.count = int(ceil_div(nodes.items, cuts.stride));
    plan.node_count = nodes.count;

    Totals *totals, sums = {};
    memory.reserve(totals, 1);
    memory.reserve(plan.patches, plan.count + 1);
    memory.reserve(plan.columns, plan.count * capacity);
    memory.reserve(plan.warp_data, plan.count * capacity / 8,
                   plan.height * stored_size * 8 + SLOT_CODE_BITS, survey.finds_origins);
    memory.reserve(plan.flags, int64_t(plan.count) * PATCH_THREADS);
    plan.split_rows.reserve(memory, plan.count, plan.height * source.sum_size);
    if (plan.height > 1)
        memory.reserve(plan.first_rows, nodes.count + 1);
    else if (survey.longest_row > 4 * capacity && x_bytes(&survey) > survey.gpu.cache_bytes / 4 &&
             !plan.mirrors)
        memory.reserve(plan.order, plan.count);
    plan.book = allocate_with_codebook(survey, memory);
    if (plan.height > 1)
        CHECKED(gpu_copy, plan.first_rows, nodes.first_rows, (nodes.count + 1) * sizeof(int32_t));
    for_each<cut_patches>(plan.count + 1, source, plan);

    // If the sample missed many exceptions, the first pass has counted them for a second.
    if (plan.book.coding != plain_coding(&survey))
        sums.exceptions = unsigned(
            double(a.nnz) * fmin(1.5 * survey.values.exceptions[plan.book.coding] + 0.002, 1));
    do {
        source.exception_room = sums.exceptions;
        if (sums.exceptions > 0)
            plan.exception_values = memory.allocate<char>(sums.exceptions * type_size(a.type));
        CHECKED(gpu_fill, totals, 0, sizeof sums);
        enqueue(nullptr, items == 8 ? describe_patches<8> : describe_patches<16>,
                {plan.count, PATCH_THREADS}, source, plan, totals);
        sums = download(totals);
    } while (sums.exceptions > source.exception_room);
    bytes = int64_t(sums.bytes);
    plan.shared_bytes = sums.shared_bytes;
}

} // namespace spmv::patch
