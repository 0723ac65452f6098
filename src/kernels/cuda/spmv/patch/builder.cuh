// A block builds one patch: it finds the spans, gives each item a slot, and stores the items.
#pragma once

#include "kernels/cuda/spmv/patch/banks.cuh"
#include "kernels/cuda/spmv/patch/planes.cuh"
#include "kernels/cuda/spmv/patch/span_table.cuh"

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
    static constexpr int CELLS = ITEMS + ITEMS / 4;
    static constexpr int PLACEHOLDER = -1; // This stands for the entry or the column of no value.

    // Once the slots are known, the table's room serves the items. Each of `picks` is the number of
    // an item among its owner's, above its slot.
    struct Table {
        int spans[PATCH_THREADS * CELLS];
        unsigned contents[PATCH_THREADS * CELLS];
    };
    struct Items {
        uint16_t picks[PATCH_THREADS * ITEMS], spread_picks[PATCH_THREADS * ITEMS];
        int entries[PATCH_THREADS * ITEMS];
    };
    struct alignas(16) Shared {
        union {
            Table table;
            Items items;
        };
        unsigned ends[PATCH_THREADS], queue[PATCH_THREADS], nodes_before[PATCH_THREADS];
        unsigned first_exception;
    };

    const Source &source;
    const PatchPlan &plan;
    Shared &shared;
    SpanTable table = {shared.table.spans, shared.table.contents, PATCH_THREADS *CELLS};
    int first_item = plan.patches[blockIdx.x].first_item;
    int end_item = plan.patches[blockIdx.x + 1].first_item;
    int first_node = plan.patches[blockIdx.x].head.first_node;
    int end_node = plan.patches[blockIdx.x + 1].head.first_node;
    int items = end_item - first_item, value_bytes = ITEMS * plan.height * source.stored_size;

    __device__ char *warp_data(unsigned owner) const {
        return plan.warp_data + size_t(blockIdx.x * PATCH_WARPS + owner / WARP) *
                                    unsigned(WARP * (value_bytes + ITEMS));
    }

    // The list must have been cleared.
    __device__ void list(int place, int64_t index) const {
        int bit = place * plan.index_bits;
        uint32_t *words = plan.list_of(blockIdx.x) + bit / 32;
        uint64_t bits = uint64_t(index) << bit % 32;
        atomicOr(words, uint32_t(bits));
        if (bits >> 32)
            atomicOr(words + 1, uint32_t(bits >> 32));
    }

    __device__ void mark_ends() const {
        for (unsigned cell = threadIdx.x; cell < table.cells; cell += PATCH_THREADS) {
            table.spans[cell] = SpanTable::EMPTY;
            table.contents[cell] = 0;
        }
        shared.ends[threadIdx.x] = 0;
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
        int first, stride, rows;
    };

    __device__ Entries find_entries(int item) const {
        const Supernodes &nodes = source.nodes;
        if (item >= items)
            return {PLACEHOLDER, 0, 0};
        if (nodes.starts.array == source.csr.offsets.array)
            return {first_item + item, 0, 1};
        int node = first_node + shared.nodes_before[item / ITEMS] +
                   __popc(shared.ends[item / ITEMS] & ((1u << item % ITEMS) - 1));
        int top = nodes.first_row(node), start = int(source.csr.offsets[top]);
        int length = int(source.csr.offsets[top + 1]) - start;
        int rows = ITEMS < BANKS && plan.height > 1 ? nodes.first_row(node + 1) - top : 1;
        int first = start + (first_item + item - int(nodes.starts[node]));
        return {length ? first : PLACEHOLDER, length, length ? rows : 0};
    }

    __device__ value_bits value_of(int entry) const {
        return entry == PLACEHOLDER ? value_bits{} : source.csr.values.bits(entry);
    }

    // Returns false for an exception.
    __device__ bool encode(value_bits value, value_bits *stored_value) const {
        return plan.exponents.bits ? plan.exponents.encode(value, stored_value)
                                   : plan.book.encode(value, stored_value);
    }

    // Returns a bit for each of this thread's items that is an exception.
    __device__ unsigned find_exceptions() const {
        unsigned exceptions = 0;
#pragma unroll 1
        for (int k = 0; source.exception_room > 0 && k < ITEMS; k++) {
            int entry = find_entries(k * PATCH_THREADS + threadIdx.x).first;
            value_bits stored_value;
            if (entry != PLACEHOLDER && !encode(value_of(entry), &stored_value))
                exceptions |= 1 << k;
        }
        return exceptions;
    }

    __device__ bool becomes_span(int cell, int fewest_columns) const {
        return __popc(table.contents[cell]) >= fewest_columns &&
               table.spans[cell] < int(source.csr.cols / SPAN);
    }

    // A span that is hardly used wastes slots. Where those run out, only fuller ones are kept.
    __device__ PatchHead assign_slots(unsigned exceptions) const {
        PatchHead head = {first_node, 0, uint16_t(end_node - first_node),
                          0,          0, uint16_t(exceptions)};
        int fewest_columns = FEWEST_IN_SPAN, first_cell = threadIdx.x * CELLS;
        unsigned used_cells = 0;
#pragma unroll
        for (int i = 0; i < CELLS; i++)
            used_cells |= (table.contents[first_cell + i] != 0) << i;
        Counts next_free;
        for (;; fewest_columns++) {
            Counts counts = {};
            unsigned total;
            for (unsigned cells = used_cells; cells; cells &= cells - 1)
                if (int cell = first_cell + __ffs(cells) - 1; becomes_span(cell, fewest_columns))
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
        int list_words = head.list_length(plan.lists_rows) * plan.index_bits / 32 + 2;
        for (int word = threadIdx.x; word < list_words; word += PATCH_THREADS)
            plan.list_of(blockIdx.x)[word] = 0;
        __syncthreads();
        for (; used_cells; used_cells &= used_cells - 1) {
            int cell = first_cell + __ffs(used_cells) - 1;
            unsigned columns_mask = table.contents[cell];
            if (becomes_span(cell, fewest_columns)) {
                table.contents[cell] = (1 + next_free.spans) * SPAN << SPAN | SpanTable::WHOLE;
                list(next_free.spans++, table.spans[cell] * SPAN);
                continue;
            }
            table.contents[cell] |= ((1 + head.spans) * SPAN + next_free.strays) << SPAN;
            for (; columns_mask; columns_mask &= columns_mask - 1)
                list(head.spans + next_free.strays++,
                     table.spans[cell] * SPAN + __ffs(columns_mask) - 1);
        }
        return head;
    }

    __device__ void store_exception(int item, int exception, const PatchHead &head) const {
        int entry = shared.items.entries[item];
        list(head.spans + head.strays + exception, source.csr.col_index[entry]);
        if (head.first_exception + exception < source.exception_room)
            Values{plan.exception_values, source.csr.values.size}.copy(
                head.first_exception + exception, source.csr.values, entry);
        shared.items.picks[item] |= head.first_exception_slot() + exception;
    }

    __device__ void list_rows(const PatchHead &head) const {
        int last_node = source.nodes.count - (plan.height == 1); // Sorted rows have no end.
        for (int node = threadIdx.x; node < head.listed_rows(plan.lists_rows);
             node += PATCH_THREADS)
            list(head.list_length(false) + node,
                 source.nodes.first_row(min(first_node + node, last_node)));
    }

    // Stores a value as the owner's `index`-th, and returns the bits that go into the planes. An
    // exception is stored as 1, because its slot holds its product.
    __device__ unsigned store_value(bool exists, value_bits value, unsigned owner,
                                    int index) const {
        value_bits stored_value = {};
        if (exists && !encode(value, &stored_value))
            stored_value = plan.exponents.bits ? value_bits{} : plan.book.stored_one();
        if (ITEMS == BANKS && plan.exponents.bits)
            TrimmedDouble::store<ITEMS>(stored_value.low, warp_data(owner), owner % WARP, index);
        else
            Values{locate_in_lane(warp_data(owner), owner % WARP, value_bytes,
                                  index * source.stored_size),
                   source.stored_size}
                .set_bits(0, stored_value);
        return unsigned(stored_value.low >> 8 * TrimmedDouble::BYTES);
    }

    __device__ void store_supernode_values() const {
#pragma unroll 1
        for (unsigned item = threadIdx.x; item < PATCH_THREADS * ITEMS; item += PATCH_THREADS) {
            Entries entries = find_entries(item);
            for (int i = 0; i < plan.height; i++)
                store_value(
                    i < entries.rows,
                    value_of(i < entries.rows ? entries.first + i * entries.stride : PLACEHOLDER),
                    item / ITEMS, item % ITEMS * plan.height + i);
        }
    }

    // In each of `picks`, the item's number gives way to the rest of its exponent's code.
    __device__ void store_picked_values(uint16_t *picks) const {
        auto entry_at = [&](unsigned position) {
            return position < PATCH_THREADS * ITEMS
                       ? shared.items
                             .entries[position / ITEMS * ITEMS + (picks[position] >> SLOT_BITS)]
                       : PLACEHOLDER;
        };
        int entry = entry_at(threadIdx.x);
        value_bits value = value_of(entry);
#pragma unroll 1
        for (unsigned position = threadIdx.x; position < PATCH_THREADS * ITEMS;
             position += PATCH_THREADS) {
            int next_entry = entry_at(position + PATCH_THREADS);
            value_bits next_value = value_of(next_entry);
            unsigned code_bits =
                store_value(entry != PLACEHOLDER, value, position / ITEMS, position % ITEMS);
            picks[position] = uint16_t(code_bits << SLOT_BITS | picks[position] % (1 << SLOT_BITS));
            entry = next_entry;
            value = next_value;
        }
    }

    __device__ void store_slots(const uint16_t *picks) const {
        auto own_picks = reinterpret_cast<const Chunk<uint16_t, ITEMS> *>(picks)[threadIdx.x];
        Chunk<uint8_t, ITEMS> low_slots;
        unsigned bits[PLANES] = {};
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            low_slots[k] = uint8_t(own_picks[k]);
            bits[PAIR_PLANES] |= (own_picks[k] >> 8) % 4u << 2 * k;
#pragma unroll
            for (int plane = HIGH_SLOT_PLANES; plane < PLANES; plane++)
                bits[plane] |= (own_picks[k] >> (LOW_SLOT_BITS + plane - HIGH_SLOT_PLANES) & 1)
                               << k;
        }
        bits[END_PLANE] = shared.ends[threadIdx.x];
        reinterpret_cast<Chunk<uint8_t, ITEMS> *>(warp_data(threadIdx.x) +
                                                  WARP * value_bytes)[lane_id()] = low_slots;
        Planes<ITEMS> planes{plan, blockIdx.x};
        *planes.pairs(threadIdx.x) = bits[PAIR_PLANES];
#pragma unroll
        for (int plane = END_PLANE; plane < PLANES; plane++)
            *planes.bits(plane, threadIdx.x) = bits[plane];
    }

    __device__ int first_patch_of(int node) const {
        return int((source.nodes.starts[node] + source.cuts.snap) / source.cuts.stride);
    }

    __device__ void describe_warp() const {
        bool has_end = __any_sync(ALL_LANES, shared.ends[threadIdx.x]);
        PatchWarp warp_head = {};
        warp_head.nodes_before = uint16_t(shared.nodes_before[threadIdx.x]);
        warp_head.last_thread = uint8_t((items - 1) / ITEMS);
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
        int row_bytes = head.listed_rows(plan.lists_rows) * sizeof(int32_t);
        PatchMemory memory(head, plan.height, plan.book.dictionary || plan.exponents.bits);
        atomicMax(&totals->shared_bytes, memory.first_rows * source.sum_size + row_bytes);
        int64_t threads = (items + ITEMS - 1) / ITEMS;
        int planes = HIGH_SLOT_PLANES + has_high_slot_plane(head, 0) +
                     has_high_slot_plane(head, 1) + plan.exponent_planes();
        count_up(&totals->bytes, sizeof patch +
                                     threads * (value_bytes + ITEMS + planes * ITEMS / 8) +
                                     (head.list_length(plan.lists_rows) * plan.index_bits + 7) / 8 +
                                     head.exceptions * source.csr.values.size);
    }

    // Fills the patch's list and `shared.items`. The loops are unrolled, which keeps their arrays
    // in registers and all their loads in flight.
    __device__ PatchHead place_items(Totals *totals) const {
        int entries[ITEMS], columns[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            entries[k] = find_entries(k * PATCH_THREADS + threadIdx.x).first;
            columns[k] =
                entries[k] == PLACEHOLDER ? PLACEHOLDER : int(source.csr.col_index[entries[k]]);
            prefetch_line(static_cast<char *>(source.csr.values.array) +
                          int64_t(max(entries[k], 0)) * source.csr.values.size);
        }
        unsigned own_exceptions = find_exceptions(), exceptions;
        auto has_span = [&](int k) {
            return columns[k] != PLACEHOLDER && !(own_exceptions >> k & 1);
        };
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (has_span(k))
                table.insert_span(columns[k]);
        __syncthreads();
        // From here on, a column counts in the table's cells.
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (has_span(k))
                columns[k] = table.mark_column(columns[k]);
        unsigned exception = count_in_block(__popc(own_exceptions), &exceptions);
        if (threadIdx.x == 0)
            shared.first_exception = atomicAdd(&totals->exceptions, exceptions);
        PatchHead head = assign_slots(exceptions);
        __syncthreads();
        head.first_exception = shared.first_exception;
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            columns[k] = has_span(k) ? head.place_of(table.slot_of(columns[k])) : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0, item = threadIdx.x; k < ITEMS; k++, item += PATCH_THREADS) {
            shared.items.picks[item] = uint16_t(threadIdx.x % ITEMS << SLOT_BITS | columns[k]);
            shared.items.entries[item] = entries[k];
        }
        for (; own_exceptions; own_exceptions &= own_exceptions - 1)
            store_exception((__ffs(own_exceptions) - 1) * PATCH_THREADS + threadIdx.x, exception++,
                            head);
        list_rows(head);
        __syncthreads();
        return head;
    }

    __device__ void run(Totals *totals) const {
        mark_ends();
        PatchHead head = place_items(totals);
        uint16_t *picks = shared.items.picks;
        if (ITEMS == BANKS && source.sum_size == 8 && items >= SHORTEST_SPREAD_ROW * head.nodes) {
            spread_over_banks(picks, shared.ends[threadIdx.x], shared.queue,
                              shared.items.spread_picks);
            picks = shared.items.spread_picks;
            __syncthreads();
        }
        if constexpr (ITEMS == BANKS)
            store_picked_values(picks);
        else
            store_supernode_values();
        __syncthreads();
        store_slots(picks);
        describe_warp();
        if (threadIdx.x == 0)
            describe_patch(head, totals);
    }
};

} // namespace spmv::patch
