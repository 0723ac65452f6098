// Multiplies by patches. Every load of the matrix is a whole aligned line that depends on nothing
// but the patch's head, and a thread sums its own consecutive items, so an entry costs about ten
// instructions.
#pragma once

#include "kernels/cuda/spmv/patch/planes.cuh"

namespace spmv::patch {

template <typename Value, typename Stored, int HEIGHT>
struct PatchWorker {
    using Sum = SumOf<Value>;
    using Sums = Chunk<Sum, HEIGHT, alignof(Sum)>;
    using ValueDecoder = Decoder<Value, Stored>;
    static constexpr int ITEMS = items_per_thread(sizeof(Value), HEIGHT);
    static constexpr int VALUE_BYTES = ITEMS * HEIGHT * ValueDecoder::BYTES;
    static constexpr bool IS_TRIMMED = std::is_same_v<Stored, TrimmedDouble>;
    static constexpr int COPY_BATCH = 4;
    static constexpr bool COPIES_ASYNC = std::is_same_v<Sum, Value>;

    struct Carries {
        Sums warp_sums[PATCH_WARPS];
        bool has_end[PATCH_WARPS];
        // These two wait here while the items need the registers.
        unsigned number;
        PatchHead head;
    };

    // A thread holds its items in registers.
    struct Items {
        LaneData<VALUE_BYTES> values;
        LaneData<ITEMS> low_slots;
        unsigned planes[PLANES];
        PlaneBytes high_slots, high_codes;

        __device__ unsigned slot(int item) const {
            return high_slots.above(low_slots.words, item);
        }
        __device__ Stored value(int item, int row) const {
            if constexpr (IS_TRIMMED)
                return TrimmedDouble::load<ITEMS>(values, item, high_codes[item]);
            else
                return values.template item<Stored>(item * HEIGHT + row);
        }
    };

    const PatchPlan &plan;
    const Value *x;
    const Output<Sum> &output;
    Sum *shared;
    Carries &carries;
    unsigned number = patch_of(blockIdx.x);
    unsigned warp = threadIdx.x / WARP, lane = lane_id();
    PatchHead head = load_cached(&plan.patches[number].head);
    PatchWarp warp_head = load_cached(plan.patches[number].warps + warp);
    MatrixReader reader{plan.cache.cached_parts};
    PatchMemory memory{head, HEIGHT, ValueDecoder::HAS_DICTIONARY};
    ValueDecoder decoder{book(), shared};
    Sum *slots = shared + memory.slots, *stray_slots = slots + (1 + head.spans) * SPAN;

    __device__ unsigned patch_of(unsigned block) const {
        return plan.order ? load_cached(plan.order + block) : block;
    }

    __device__ const std::conditional_t<IS_TRIMMED, ExponentBook, Codebook> &book() const {
        if constexpr (IS_TRIMMED)
            return plan.exponents;
        else
            return plan.book;
    }

    __device__ int32_t *first_rows() const {
        return reinterpret_cast<int32_t *>(
            shared + PatchMemory{head, HEIGHT, ValueDecoder::HAS_DICTIONARY}.first_rows);
    }

    __device__ bool lists_rows() const {
        return HEIGHT > 1 || plan.lists_rows;
    }

    // Returns an entry of the patch's list.
    __device__ unsigned listed(unsigned place, bool exists = true) const {
        unsigned bit = place * plan.index_bits;
        const uint32_t *words = plan.list_of(number) + bit / 32;
        return __funnelshift_r(reader(words, exists), reader(words + 1, exists), bit) &
               ((1u << plan.index_bits) - 1);
    }

    // A thread without items loads those of the last that has some, so no load needs a predicate.
    __device__ Items load_items() const {
        unsigned thread = min(threadIdx.x, unsigned(warp_head.last_thread));
        const char *data = plan.warp_data + size_t(number * PATCH_WARPS + thread / WARP) *
                                                (WARP * (VALUE_BYTES + ITEMS));
        Planes<ITEMS> planes{plan, number};
        auto load_plane = [&](int plane, bool is_used) {
            return reader(planes.bits(plane, thread), is_used);
        };
        Items items;
        items.planes[PAIR_PLANES] = reader(planes.pairs(thread));
        items.planes[END_PLANE] = load_plane(END_PLANE, true);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            items.planes[HIGH_SLOT_PLANES + i] =
                load_plane(HIGH_SLOT_PLANES + i, has_high_slot_plane(head, i));
            if (IS_TRIMMED)
                items.planes[EXPONENT_PLANES + i] =
                    load_plane(EXPONENT_PLANES + i, i < plan.exponent_planes());
        }
        items.low_slots.load(reader, data + WARP * VALUE_BYTES, true, thread % WARP);
        items.values.load(reader, data, true, thread % WARP);
        return items;
    }

    __device__ void unpack_planes(Items &items) const {
        items.high_slots.set_pairs(items.planes[PAIR_PLANES]);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            if (has_high_slot_plane(head, i))
                items.high_slots.add_plane(2 + i, items.planes[HIGH_SLOT_PLANES + i]);
            if (IS_TRIMMED && i < plan.exponent_planes())
                items.high_codes.add_plane(i, items.planes[EXPONENT_PLANES + i]);
        }
    }

    // x waits for the columns, and those for the head, so an earlier block prefetches both.
    __device__ void prefetch_later_patch() const {
        unsigned later_block = blockIdx.x + plan.prefetch_distance;
        if (later_block + plan.prefetch_distance < unsigned(plan.count))
            prefetch_line(plan.patches + patch_of(later_block + plan.prefetch_distance));
        if (later_block >= unsigned(plan.count))
            return;
        MatrixReader later_reader(plan.cache.cached_parts, later_block);
        later_block = patch_of(later_block);
        PatchHead later_head = load_cached(&plan.patches[later_block].head);
        later_reader.prefetch(plan.list_of(later_block),
                              (later_head.list_length(lists_rows()) * plan.index_bits + 127) / 8);
    }

    __device__ void copy_slot(Sum *slot, const Value *source, bool exists) const {
        if constexpr (COPIES_ASYNC)
            copy_async(slot, source, exists);
        else if (Value value = load_cached(source, exists); exists)
            *slot = Sum(value);
    }

    // Half a warp copies every 16th span, and each of its lanes has read where one of them starts.
    __device__ void copy_spans(unsigned own_start) const {
        static_assert(PATCH_THREADS == SPAN * SPAN);
        Sum *own_slots = slots + swizzled(SPAN + threadIdx.x);
        int spans_from_own = head.spans - int(threadIdx.x / SPAN);
#pragma unroll 1
        for (int first = 0; first * SPAN < head.spans; first += COPY_BATCH)
#pragma unroll
            for (int round = first; round < first + COPY_BATCH; round++)
                copy_slot(own_slots + round * PATCH_THREADS,
                          x + (__shfl_sync(ALL_LANES, own_start, round, SPAN) + threadIdx.x % SPAN),
                          round * SPAN < spans_from_own);
    }

    // The single columns and then the rows follow the spans in the list. A thread takes one of each
    // round.
    template <int ROUNDS>
    __device__ Chunk<unsigned, ROUNDS> read_singles(int first, int count) const {
        Chunk<unsigned, ROUNDS> indices;
#pragma unroll
        for (int k = 0, place = first; k < ROUNDS; k++, place += PATCH_THREADS)
            indices[k] = listed(head.spans + place, place < count);
        return indices;
    }

    template <int ROUNDS>
    __device__ void copy_singles(int first, int count,
                                 const Chunk<unsigned, ROUNDS> &indices) const {
#pragma unroll
        for (int k = 0, place = first; k < ROUNDS; k++, place += PATCH_THREADS) {
            copy_slot(stray_slots + place, x + indices[k], place < head.single_columns());
            if (place >= head.single_columns() && place < count)
                first_rows()[place - head.single_columns()] = indices[k];
        }
    }

    // Most patches need only one round trip to the list, in which all of its loads are in flight.
    __device__ void copy_x_and_rows() const {
        int first = threadIdx.x, singles = head.single_columns() + head.listed_rows(lists_rows());
        unsigned own_span = threadIdx.x / SPAN + threadIdx.x % SPAN * SPAN;
        unsigned own_start = listed(own_span, own_span < head.spans);
        auto indices = read_singles<2>(first, singles);
        copy_spans(own_start);
        copy_singles(first, singles, indices);
#pragma unroll 1
        for (first += 2 * PATCH_THREADS; first < singles; first += COPY_BATCH * PATCH_THREADS)
            copy_singles(first, singles, read_singles<COPY_BATCH>(first, singles));
    }

    // Each thread multiplies the slots that it has copied, so no barrier is needed before.
    __device__ void multiply_exceptions() const {
#pragma unroll 1
        for (unsigned exception = (threadIdx.x - head.strays) % PATCH_THREADS;
             exception < head.exceptions; exception += PATCH_THREADS) {
            Sum &slot = stray_slots[head.strays + exception];
            slot = Sum(reader(static_cast<const Value *>(plan.exception_values) +
                              (head.first_exception + exception))) *
                   slot;
        }
    }

    __device__ void multiply_by_constant() const {
        Sum constant = decoder(Stored{});
        for (int place = SPAN + threadIdx.x; place < (1 + head.spans) * SPAN;
             place += PATCH_THREADS)
            slots[swizzled(place)] = constant * slots[swizzled(place)];
        for (int place = threadIdx.x; place < head.strays; place += PATCH_THREADS)
            stray_slots[place] = constant * stray_slots[place];
    }

    // Fills shared memory, but for the copies that are already under way.
    __device__ void finish_shared_memory() const {
        if (threadIdx.x == 0)
            slots[0] = Sum{};
        if constexpr (COPIES_ASYNC)
            finish_async_copies();
        if constexpr (ValueDecoder::HAS_EXCEPTIONS && HEIGHT == 1)
            multiply_exceptions();
        if constexpr (ValueDecoder::IS_CONSTANT)
            if (!(plan.book.constant == plan.book.one))
                multiply_by_constant();
        __syncthreads();
    }

    // A constant is already in the slots, as an exception's value is.
    __device__ Sum times_slot(Stored stored_value, Sum slot_value,
                              [[maybe_unused]] unsigned code) const {
        if constexpr (ValueDecoder::IS_CONSTANT)
            return slot_value;
        else if constexpr (ValueDecoder::HAS_EXCEPTIONS && !std::is_arithmetic_v<Sum>)
            return int(code) >= head.first_exception_slot()
                       ? slot_value
                       : decoder(stored_value) * slot_value; // 0i * inf is NaN
        else
            return decoder(stored_value) * slot_value;
    }

    // Stores a sum for each supernode that ends in this thread, and returns the sum after the last.
    __device__ Sums sum_items(const Items &items, unsigned ends, Sums *next_sums) const {
        constexpr int BATCH = ValueDecoder::IS_CONSTANT ? 8 : 4;
        Sums sums = {};
#pragma unroll
        for (int first = 0; first < ITEMS; first += BATCH) {
            Sums products[BATCH]; // A batch's reads all come before its stores, which may alias.
#pragma unroll
            for (int k = first; k < first + BATCH; k++) {
                unsigned code = items.slot(k);
                Sum slot_value = slots[code];
#pragma unroll
                for (int i = 0; i < HEIGHT; i++)
                    products[k - first][i] = times_slot(items.value(k, i), slot_value, code);
            }
#pragma unroll
            for (int k = first; k < first + BATCH; k++) {
                sums += products[k - first];
                if (ends >> k & 1) {
                    *next_sums++ = sums;
                    sums = {};
                }
            }
        }
        return sums;
    }

    // Returns the earlier threads' part of this thread's first supernode.
    __device__ Sums carry_in(Sums remainder, unsigned ends, bool is_first_in_warp) const {
        remainder = segmented_sum(remainder, ends != 0);
        if (lane == WARP - 1) {
            carries.warp_sums[warp] = remainder;
            carries.has_end[warp] = !is_first_in_warp || ends;
        }
        Sums carry = from_lane_below(remainder, 1);
        if (lane == 0)
            carry = {};
        __syncthreads();
#pragma unroll 1
        for (int earlier_warp = is_first_in_warp ? int(warp) - 1 : -1; earlier_warp >= 0;
             earlier_warp--) {
            carry += carries.warp_sums[earlier_warp];
            if (carries.has_end[earlier_warp])
                break;
        }
        return carry;
    }

    __device__ void store(int node, int i, Sum sum) const {
        int row = lists_rows() ? first_rows()[node] + i : head.first_node + node;
        if (HEIGHT > 1 && row >= first_rows()[node + 1])
            return;
        output.store(row, sum, plan.cache.streams_y);
    }

    // A whole warp calls this, with the patch's part in its last lane.
    __device__ void add_to_split_node(int node, int first_patch, int last_patch, Sums part) const {
        if (plan.split_rows.add(number, first_patch, last_patch, &part) && lane == WARP - 1)
#pragma unroll
            for (int i = 0; i < HEIGHT; i++)
                store(node, i, part[i]);
    }

    __device__ void run() {
        if constexpr (ValueDecoder::HAS_DICTIONARY)
            decoder.load_dictionary();
        if (threadIdx.x == PATCH_THREADS - 1)
            prefetch_later_patch();
        if (threadIdx.x == 0) {
            carries.head = head;
            carries.number = number;
        }
        // x would come much later if its copies queued behind the items' loads.
        copy_x_and_rows();
        Items items = load_items();
        finish_shared_memory();

        unpack_planes(items);
        bool has_items = threadIdx.x <= warp_head.last_thread;
        unsigned ends = has_items ? items.planes[END_PLANE] : 0;
        unsigned ends_below = count_in_lanes_below<ITEMS>(__popc(ends));
        unsigned first_node = warp_head.nodes_before + ends_below;
        Sums *sums = reinterpret_cast<Sums *>(shared + memory.sums);
        Sums open_sums = sum_items(items, ends, sums + first_node);
        if (!has_items)
            open_sums = {};
        Sums carry = carry_in(open_sums, ends, ends_below == 0);
        head = carries.head;
        number = carries.number;
        if (ends)
            sums[first_node] += carry;
        else
            open_sums += carry;
        __syncwarp();

        unsigned end = __shfl_sync(ALL_LANES, first_node + __popc(ends), WARP - 1) * HEIGHT;
#pragma unroll 1
        for (unsigned place = (warp_head.nodes_before + warp_head.ends_split) * HEIGHT + lane;
             place < end; place += WARP)
            store(place / HEIGHT, place % HEIGHT, shared[memory.sums + place]);
        if (warp_head.ends_split)
            add_to_split_node(0, plan.patches[number].ended_first, number, sums[0]);
        if (warp_head.leaves_open)
            add_to_split_node(head.nodes, plan.patches[number].open_first,
                              plan.patches[number].open_last, open_sums);
    }
};

} // namespace spmv::patch
