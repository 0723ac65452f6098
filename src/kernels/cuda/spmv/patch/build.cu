// Builds the patch layout in one pass. A block finds its patch's spans with a hash table in shared
// memory.
#include "kernels/cuda/spmv/patch/span_table.cuh"
#include "kernels/cuda/spmv/patch/supernodes.cuh"

namespace {

constexpr int FEWEST_IN_SPAN = 6; // used columns; fewer become strays

// Patch p starts at item p * stride, or at the start of that item's supernode if that is at most
// `snap` items before. So few supernodes are split.
struct Cuts {
    int64_t stride, snap;
};

struct Totals {
    unsigned long long bytes;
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

__global__ void cut_patches(int64_t count, Source from, PatchPlan plan) {
    int64_t at = thread_index(), item = at * from.cuts.stride;
    if (at >= count)
        return;
    const Supernodes &nodes = from.nodes;
    int node = at < plan.count ? nodes.holding(item) : nodes.count;
    if (at == plan.count || item - nodes.starts[node] <= from.cuts.snap)
        item = nodes.starts[node];
    plan.patches[at].head.first_node = node;
    plan.patches[at].first_item = uint32_t(item);
    plan.split_rows.arrivals[at] = 0;
}

// Two counts that are summed together.
struct Counts {
    uint16_t spans, strays;
};

// The whole block calls this. Returns the total of the earlier threads.
__device__ unsigned count_in_block(unsigned own, unsigned *total) {
    __shared__ unsigned of_warps[PATCH_WARPS];
    unsigned before = segmented_sum(own, false) - own;
    __syncthreads();
    if (lane_id() == WARP - 1)
        of_warps[threadIdx.x / WARP] = before + own;
    __syncthreads();
    *total = 0;
    for (unsigned warp = 0; warp < PATCH_WARPS; warp++) {
        before += warp < threadIdx.x / WARP ? of_warps[warp] : 0;
        *total += of_warps[warp];
    }
    return before;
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
        int spans[PATCH_THREADS * CELLS]; // and, once the slots are assigned, each item's slot
        unsigned contents[PATCH_THREADS * CELLS];
        unsigned ends[PATCH_THREADS], mirrored[PATCH_THREADS],
            nodes_before[PATCH_THREADS]; // by owner
        unsigned exceptions, first_exception;
    };

    const Source &from;
    const PatchPlan &plan;
    Shared &shared;
    SpanTable table = {shared.spans, shared.contents, PATCH_THREADS *CELLS};
    int64_t first_item = plan.patches[blockIdx.x].first_item;
    int64_t end_item = plan.patches[blockIdx.x + 1].first_item;
    int first_node = plan.patches[blockIdx.x].head.first_node;
    int end_node = plan.patches[blockIdx.x + 1].head.first_node;
    int items = int(end_item - first_item), value_bytes = ITEMS * plan.height * from.stored_size;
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
        shared.ends[threadIdx.x] = shared.mirrored[threadIdx.x] = 0;
        if (threadIdx.x == 0)
            shared.exceptions = 0;
        __syncthreads();
        for (int node = first_node + threadIdx.x; node < end_node; node += PATCH_THREADS) {
            int last = int(from.nodes.starts[node + 1] - 1 - first_item);
            atomicOr(shared.ends + last / ITEMS, 1u << last % ITEMS);
        }
        __syncthreads();
        unsigned total;
        shared.nodes_before[threadIdx.x] = count_in_block(__popc(shared.ends[threadIdx.x]), &total);
        __syncthreads();
    }

    // Where an item's values are in CSR. A placeholder has no rows.
    struct Entries {
        int64_t first, stride;
        int rows;
        bool is_mirrored;
    };

    __device__ Entries find_entries(int item) const {
        const Supernodes &nodes = from.nodes;
        if (item >= items)
            return {};
        int node = first_node + shared.nodes_before[item / ITEMS] +
                   __popc(shared.ends[item / ITEMS] & ((1u << item % ITEMS) - 1));
        int top = nodes.first_row(node);
        auto pick = nodes.picks ? nodes.picks[first_item + item]
                                : uint32_t(first_item + item - nodes.starts[node]);
        int64_t place = pick & ~Supernodes::MIRRORED, length = from.csr.row_length(top);
        return {from.csr.offsets[top] + place, length,
                place < length ? nodes.first_row(node + 1) - top : 0,
                bool(pick & Supernodes::MIRRORED)};
    }

    // Stores an item's values, and returns its place.
    __device__ int store_item(int item) const {
        Entries entries = find_entries(item);
        int owner = item / ITEMS,
            column = entries.rows ? int(from.csr.col_index[entries.first]) : 0;
        bool is_exception = false;
        for (int i = 0; i < plan.height; i++) {
            value_bits stored = {};
            if (i < entries.rows &&
                !plan.book.encode(from.csr.values.bits(entries.first + i * entries.stride),
                                  &stored)) {
                is_exception = true;
                stored = plan.book.stored_one();
            }
            int at = (item % ITEMS * plan.height + i) * from.stored_size;
            Values{locate_in_lane(warp_data(owner), owner % WARP, value_bytes, at),
                   from.stored_size}
                .set_bits(0, stored);
        }
        if (entries.is_mirrored)
            atomicOr(shared.mirrored + owner, 1u << item % ITEMS);
        if (is_exception)
            return -2 - int(atomicAdd(&shared.exceptions, 1u));
        return entries.rows ? table.insert(column) * SPAN + column % SPAN : PLACEHOLDER;
    }

    __device__ bool becomes_span(int cell, int fewest) const {
        return __popc(table.contents[cell]) >= fewest &&
               (table.spans[cell] + int64_t(1)) * SPAN <= from.csr.cols;
    }

    // A span that is hardly used wastes slots. Where those run out, only fuller ones are kept.
    __device__ PatchHead assign_slots() const {
        PatchHead head = {first_node, 0, uint16_t(end_node - first_node),
                          0,          0, uint16_t(shared.exceptions)};
        int fewest = FEWEST_IN_SPAN, first_cell = threadIdx.x * CELLS;
        Counts next;
        for (;; fewest++) {
            Counts own = {};
            unsigned total;
            for (int cell = first_cell; cell < first_cell + CELLS; cell++)
                if (becomes_span(cell, fewest))
                    own.spans++;
                else
                    own.strays += __popc(table.contents[cell]);
            next = same_bits_as<Counts>(count_in_block(same_bits_as<unsigned>(own), &total));
            head.spans = same_bits_as<Counts>(total).spans;
            head.strays = same_bits_as<Counts>(total).strays;
            if (head.slots() <= PATCH_THREADS * ITEMS)
                break;
        }
        for (int cell = first_cell; cell < first_cell + CELLS; cell++) {
            unsigned used = table.contents[cell];
            if (becomes_span(cell, fewest)) {
                table.contents[cell] = (1 + next.spans) * SPAN << SPAN | SpanTable::WHOLE;
                columns[next.spans++] = table.spans[cell] * SPAN;
                continue;
            }
            table.contents[cell] |= ((1 + head.spans) * SPAN + next.strays) << SPAN;
            for (; used; used &= used - 1)
                columns[head.spans + next.strays++] = table.spans[cell] * SPAN + __ffs(used) - 1;
        }
        return head;
    }

    __device__ int find_slot(int item, int place, const PatchHead &head) const {
        if (place >= PLACEHOLDER)
            return place == PLACEHOLDER ? 0 : table.slot_of(place / SPAN, place % SPAN);
        int exception = -2 - place;
        int64_t entry = find_entries(item).first;
        columns[head.spans + head.strays + exception] = int(from.csr.col_index[entry]);
        if (head.first_exception + exception < from.exception_room)
            Values{plan.exception_values, from.csr.values.size}.copy(
                head.first_exception + exception, from.csr.values, entry);
        return head.first_exception_slot() + exception;
    }

    __device__ void store_codes(const uint16_t *slots) const {
        char *data = warp_data(threadIdx.x) + WARP * value_bytes;
        uint64_t pending = 0;
#pragma unroll
        for (int k = 0, bits = 0, stored = 0; k < ITEMS; k++) {
            pending |= uint64_t(slots[threadIdx.x * ITEMS + k]) << bits;
            if ((bits += SLOT_CODE_BITS) < 32)
                continue;
            *reinterpret_cast<uint32_t *>(locate_in_lane(data, lane_id(), CODE_BYTES, stored)) =
                uint32_t(pending);
            stored += 4;
            pending >>= 32;
            bits -= 32;
        }
        plan.flags[thread_index()] =
            uint16_t(shared.ends[threadIdx.x] | shared.mirrored[threadIdx.x] << ITEMS);
    }

    __device__ int first_patch_of(int node) const {
        return int((from.nodes.starts[node] + from.cuts.snap) / from.cuts.stride);
    }

    __device__ void describe_warp() const {
        bool has_end = __any_sync(ALL_LANES, shared.ends[threadIdx.x]);
        PatchWarp own = {};
        own.nodes_before = uint16_t(shared.nodes_before[threadIdx.x]);
        own.lanes = uint8_t(__popc(__ballot_sync(ALL_LANES, int(threadIdx.x) * ITEMS < items)));
        own.ends_split =
            has_end && own.nodes_before == 0 && first_item > from.nodes.starts[first_node];
        own.leaves_open =
            threadIdx.x + WARP >= PATCH_THREADS && end_item > from.nodes.starts[end_node];
        if (lane_id() == 0)
            plan.patches[blockIdx.x].warps[threadIdx.x / WARP] = own;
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
        if (end_node < from.nodes.count) {
            patch.open_first = first_patch_of(end_node);
            patch.open_last = int((from.nodes.starts[end_node + 1] - 1) / from.cuts.stride);
        }
        int row_bytes = plan.height > 1 ? (head.nodes + 2) * sizeof(int32_t) : 0;
        PatchMemory memory(head, plan.height, plan.mirrors, plan.book.dictionary);
        atomicMax(&totals->shared_bytes, memory.first_rows * from.sum_size + row_bytes);
        int64_t threads = (items + ITEMS - 1) / ITEMS;
        atomicAdd(
            &totals->bytes,
            (unsigned long long)(sizeof patch + row_bytes +
                                 threads * (value_bytes + CODE_BYTES + sizeof *plan.flags) +
                                 (head.spans + head.strays + head.exceptions) * sizeof(int32_t) +
                                 head.exceptions * from.csr.values.size));
    }

    __device__ void run(Totals *totals) const {
        int places[ITEMS], padded = (items + ITEMS - 1) / ITEMS * ITEMS;
        mark_ends();
#pragma unroll 1
        for (int k = 0, item = threadIdx.x; item < padded; k++, item += PATCH_THREADS)
            places[k] = store_item(item);
        __syncthreads();
        if (threadIdx.x == 0)
            shared.first_exception = atomicAdd(&totals->exceptions, shared.exceptions);
        PatchHead head = assign_slots();
        __syncthreads();
        head.first_exception = shared.first_exception;
        auto *slots = reinterpret_cast<uint16_t *>(shared.spans);
#pragma unroll 1
        for (int k = 0, item = threadIdx.x; item < padded; k++, item += PATCH_THREADS)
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
    store_patches(Source from, PatchPlan plan, Totals *totals) {
    __shared__ typename PatchBuilder<ITEMS>::Shared shared;
    PatchBuilder<ITEMS>{from, plan, shared}.run(totals);
}

Cuts choose_cuts(const survey &found, const Supernodes &nodes, int capacity) {
    int64_t long_node = max64(2 * WARP, 4 * nodes.items / nodes.count);
    int64_t snap = min64(min64(found.longest_row, long_node), capacity / 8);
    // A patch gets up to stride + snap items. Each may need a slot, and the first SPAN slots are
    // taken.
    return {capacity - SPAN - snap, snap};
}

spb_status allocate(const survey &found, const Source &from, int items, Arena &memory,
                    PatchPlan &plan, spb_error *error) {
    int64_t threads = int64_t(plan.count) * PATCH_THREADS;
    memory.reserve(plan.patches, plan.count + 1);
    memory.reserve(plan.columns, threads * items);
    int64_t data_bytes =
        threads * items * (plan.height * from.stored_size * 8 + SLOT_CODE_BITS) / 8;
    memory.reserve(plan.warp_data, data_bytes);
    memory.reserve(plan.flags, threads);
    memory.reserve(plan.split_rows.parts, 2 * plan.count, plan.height * from.sum_size);
    memory.reserve(plan.split_rows.arrivals, plan.count + 1);
    if (plan.height > 1)
        memory.reserve(plan.first_rows, plan.node_count + 1);
    if (found.longest_row > 4 * PATCH_THREADS * items &&
        x_bytes(&found) > found.gpu.cache_bytes / 4 && plan.height == 1 && !plan.mirrors)
        memory.reserve(plan.order, plan.count);
    reserve_codebook(found.values, found.type, memory, plan.book);
    RETURN_IF_FAILED(memory.alloc(error));
    if (found.clears_unused_values)
        RETURN_IF_FAILED(gpu_fill(plan.warp_data, 0, data_bytes, error));
    return upload_codebook(found.values, plan.book, error);
}

} // namespace

spb_status build_patches(const spb_matrix &csr, const survey &found, Arena &memory,
                         DeviceArray<char> &exception_memory, PatchPlan &plan, int64_t *bytes,
                         spb_error *error) {
    SupernodeFinder finder;
    plan.symmetry = found.values.symmetry;
    RETURN_IF_FAILED(finder.find(csr, plan.height, found.empty_rows > 0,
                                 plan.mirrors ? &plan.symmetry : nullptr, error));
    const Supernodes &nodes = finder.found;
    int items = items_per_thread(type_size(csr.type), plan.height, plan.mirrors);
    Source from = {csr,
                   nodes,
                   choose_cuts(found, nodes, PATCH_THREADS * items),
                   coding_bytes(found.values.coding, csr.type),
                   int(type_size(type_of_result(csr.type))),
                   0};
    plan.count = int(ceil_div(nodes.items, from.cuts.stride));
    plan.node_count = nodes.count;

    Totals *totals, result = {};
    memory.reserve(totals, 1);
    RETURN_IF_FAILED(allocate(found, from, items, memory, plan, error));
    if (plan.height > 1)
        RETURN_IF_FAILED(gpu_copy(plan.first_rows, nodes.first_rows,
                                  (nodes.count + 1) * sizeof(int32_t), error));
    RETURN_IF_FAILED(launch_over(cut_patches, plan.count + 1, nullptr, error, from, plan));

    // If the sample missed many exceptions, the first pass has counted them for a second.
    if (plan.book.coding != CODING_FULL)
        result.exceptions = unsigned(
            double(csr.nnz) * fmin(1.5 * found.values.exceptions[plan.book.coding] + 0.002, 1));
    do {
        from.exception_room = result.exceptions;
        if (from.exception_room > 0)
            RETURN_IF_FAILED(
                exception_memory.alloc(from.exception_room * type_size(csr.type), error));
        plan.exception_values = exception_memory.data();
        RETURN_IF_FAILED(gpu_fill(totals, 0, sizeof result, error));
        RETURN_IF_FAILED(launch(items == 8 ? store_patches<8> : store_patches<16>,
                                {plan.count, PATCH_THREADS}, nullptr, error, from, plan, totals));
        RETURN_IF_FAILED(gpu_copy(&result, totals, sizeof result, error));
    } while (result.exceptions > from.exception_room);
    *bytes = int64_t(result.bytes);
    plan.shared_bytes = result.shared_bytes;
    return plan.order ? order_patches(csr, plan, error) : SPB_OK;
}
