// Multiplies by patches. Every load of the matrix is a whole aligned line that depends on nothing
// but the patch's head, and a thread sums its own consecutive items, so an entry costs about ten
// instructions. With MIRRORS, an item also adds its transposed entries' products to its column's
// slot, and the slots are added to y atomically.
#pragma once

#include "kernels/cuda/spmv/patch/patch.cuh"

namespace spmv::patch {

template <typename Value, typename Stored, int HEIGHT, bool MIRRORS>
struct PatchWorker {
    using Sum = SumOf<Value>;
    using Sums = Chunk<Sum, HEIGHT, alignof(Sum)>;
    using ValueDecoder = Decoder<Value, Stored>;
    static constexpr int ITEMS = items_per_thread(sizeof(Value), HEIGHT, MIRRORS);
    static constexpr int VALUE_BYTES = ITEMS * HEIGHT * ValueDecoder::BYTES,
                         CODE_BYTES = ITEMS * SLOT_CODE_BITS / 8;
    static constexpr int COPY_BATCH = 4;
    static constexpr bool COPIES_ASYNC = std::is_same_v<Sum, Value>;

    struct Carries {
        Sums warp_sums[PATCH_WARPS];
        bool has_end[PATCH_WARPS];
    };

    const PatchPlan &plan;
    const Value *x;
    const Output<Sum> &output;
    Sum *shared;
    Carries &carries;
    unsigned number = patch_of(blockIdx.x);
    const Patch *patch = plan.patches + number;
    unsigned warp = threadIdx.x / WARP, lane = lane_id();
    PatchHead head = load_cached(&patch->head);
    PatchWarp warp_head = load_cached(patch->warps + warp);
    MatrixReader reader{plan.cache.cached_parts};
    PatchMemory memory{head, HEIGHT, MIRRORS, ValueDecoder::HAS_DICTIONARY};
    ValueDecoder decoder{plan.book, shared};
    Sum *slots = shared + memory.slots;
    int32_t *first_rows = reinterpret_cast<int32_t *>(shared + memory.first_rows);
    int copied_slots = head.spans * SPAN + head.strays; // This many slots hold plain values of x.

    __device__ unsigned patch_of(unsigned block) const {
        return plan.order ? load_cached(plan.order + block) : block;
    }

    // The slots are counted from the first one that holds x.
    __device__ Sum &slot(int place) const {
        return slots[head.place_of(SPAN + place)];
    }

    __device__ const int32_t *columns(unsigned patch_number) const {
        return plan.columns + size_t(patch_number) * (PATCH_THREADS * ITEMS);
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
        later_reader.prefetch(columns(later_block),
                              (later_head.spans + later_head.strays + later_head.exceptions + 3) /
                                  4 * 16);
        if (HEIGHT > 1)
            later_reader.prefetch(plan.first_rows + later_head.first_node,
                                  later_head.nodes * sizeof(int32_t));
    }

    // Calls `visit` with the number and the column of this thread's copied slots, counted from 0.
    template <typename Visit>
    __device__ void for_each_column(Visit visit) const {
        int span_slots = head.spans * SPAN;
#pragma unroll 1
        for (int first = threadIdx.x; first < copied_slots; first += COPY_BATCH * PATCH_THREADS) {
            unsigned starts[COPY_BATCH];
#pragma unroll
            for (int k = 0; k < COPY_BATCH; k++) {
                int place = first + k * PATCH_THREADS;
                unsigned list_place =
                    place < span_slots ? unsigned(place) / SPAN : place - span_slots + head.spans;
                starts[k] = reader(columns(number) + list_place, place < copied_slots);
            }
#pragma unroll
            for (int k = 0; k < COPY_BATCH; k++) {
                int place = first + k * PATCH_THREADS;
                visit(place, starts[k] + (place < span_slots ? threadIdx.x % SPAN : 0),
                      place < copied_slots);
            }
        }
    }

    __device__ void copy_x() const {
        for_each_column([&](int place, unsigned column, bool exists) {
            if constexpr (COPIES_ASYNC)
                copy_async(&slot(place), x + column, exists);
            else if (exists)
                slot(place) = Sum(__ldg(x + column));
        });
    }

    __device__ void multiply_exceptions() const {
        const int32_t *listed_columns = columns(number) + head.spans + head.strays;
        const Value *values =
            static_cast<const Value *>(plan.exception_values) + head.first_exception;
#pragma unroll 1
        for (int exception = threadIdx.x; exception < head.exceptions; exception += PATCH_THREADS) {
            Value value = reader(values + exception);
            slot(copied_slots + exception) =
                product(value, load_cached(x + reader(listed_columns + exception)));
        }
    }

    // A transposed entry's product is conj(value * conj(x)) if the symmetry conjugates.
    __device__ Sum conjugate_if_hermitian(Sum number) const {
        return plan.symmetry & HERMITIAN ? conjugate_of(number) : number;
    }

    __device__ void copy_rows() const {
#pragma unroll 1
        for (int node = threadIdx.x; node <= head.nodes; node += PATCH_THREADS) {
            int top = min(head.first_node + node, plan.node_count);
            int end = min(top + 1, plan.node_count);
            if constexpr (HEIGHT > 1) {
                first_rows[node] = top = load_cached(plan.first_rows + top);
                end = load_cached(plan.first_rows + end);
                if (node == head.nodes)
                    first_rows[node + 1] = end;
            }
#pragma unroll
            for (int i = 0; MIRRORS && i < HEIGHT; i++)
                shared[memory.own_x + node * HEIGHT + i] =
                    conjugate_if_hermitian(Sum(load_cached(x + top + i, top + i < end)));
        }
    }

    // Fills shared memory, but for the copies of x that are already under way.
    __device__ void finish_shared_memory() const {
        if (threadIdx.x == 0)
            slots[0] = Sum{};
        decoder.load_dictionary();
        if constexpr (ValueDecoder::HAS_EXCEPTIONS)
            multiply_exceptions();
        if constexpr (HEIGHT > 1 || MIRRORS)
            copy_rows();
        for (int place = threadIdx.x; MIRRORS && place < head.slots(); place += PATCH_THREADS)
            shared[memory.mirrored_sums + place] = Sum{};
        if constexpr (COPIES_ASYNC)
            finish_async_copies();
        if (ValueDecoder::IS_CONSTANT && !(plan.book.constant == plan.book.one))
            for (int place = threadIdx.x; place < copied_slots; place += PATCH_THREADS)
                slot(place) = decoder(Stored{}) * slot(place);
        __syncthreads();
    }

    // A constant is already in the slots, as an exception's value is.
    __device__ Sum times_slot(Stored stored_value, Sum slot_value,
                              [[maybe_unused]] unsigned code) const {
        if constexpr (ValueDecoder::IS_CONSTANT)
            return slot_value;
        else if constexpr (ValueDecoder::HAS_EXCEPTIONS && !std::is_arithmetic_v<Sum>)
            return int(code) >= SPAN + copied_slots
                       ? slot_value
                       : decoder(stored_value) * slot_value; // 0i * inf is NaN
        else
            return decoder(stored_value) * slot_value;
    }

    __device__ void add_mirrored_products(const LaneData<VALUE_BYTES> &values,
                                          const LaneData<CODE_BYTES> &codes, unsigned flags,
                                          unsigned first_node) const {
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            if (!(flags >> (ITEMS + k) & 1))
                continue;
            const Sum *own_x =
                shared + memory.own_x + (first_node + __popc(flags & ((1u << k) - 1))) * HEIGHT;
            Sum sum = decoder(values.template item<Stored>(k * HEIGHT)) * own_x[0];
#pragma unroll
            for (int i = 1; i < HEIGHT; i++)
                sum += decoder(values.template item<Stored>(k * HEIGHT + i)) * own_x[i];
            add_atomically(shared + memory.mirrored_sums +
                               codes.bits(k * SLOT_CODE_BITS, SLOT_CODE_BITS),
                           sum);
        }
    }

    // Stores a sum for each supernode that ends in this thread, and returns the sum after the last.
    __device__ Sums sum_items(const LaneData<VALUE_BYTES> &values,
                              const LaneData<CODE_BYTES> &codes, unsigned ends,
                              Sums *next_sums) const {
        constexpr int BATCH = ValueDecoder::BYTES * HEIGHT > 4 ? 4 : 8;
        Sums sums = {};
#pragma unroll
        for (int first = 0; first < ITEMS; first += BATCH) {
            Sums products[BATCH]; // A batch's reads all come before its stores, which may alias.
#pragma unroll
            for (int k = first; k < first + BATCH; k++) {
                unsigned code = codes.bits(k * SLOT_CODE_BITS, SLOT_CODE_BITS);
                Sum slot_value = slots[code];
#pragma unroll
                for (int i = 0; i < HEIGHT; i++)
                    products[k - first][i] =
                        times_slot(values.template item<Stored>(k * HEIGHT + i), slot_value, code);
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
        int row = HEIGHT > 1 ? first_rows[node] + i : head.first_node + node;
        if (HEIGHT > 1 && row >= first_rows[node + 1])
            return;
        if constexpr (MIRRORS)
            add_atomically(output.y + row, output.alpha * sum);
        else
            output.store(row, sum, plan.cache.streams_y);
    }

    // A whole warp calls this, with the patch's part in its last lane.
    __device__ void add_to_split_node(int node, int first_patch, int last_patch, Sums part) const {
        if ((MIRRORS || plan.split_rows.add(number, first_patch, last_patch, &part)) &&
            lane == WARP - 1)
#pragma unroll
            for (int i = 0; i < HEIGHT; i++)
                store(node, i, part[i]);
    }

    __device__ void store_mirrored_sums() const {
        Sum alpha = output.alpha;
        if (plan.symmetry & SKEW_SYMMETRIC)
            alpha = negated(alpha);
        for_each_column([&](int place, unsigned column, bool exists) {
            Sum sum = exists ? shared[memory.mirrored_sums + head.place_of(SPAN + place)] : Sum{};
            if (!is_zero(sum))
                add_atomically(output.y + column, alpha * conjugate_if_hermitian(sum));
        });
    }

    __device__ void run() const {
        if (COPIES_ASYNC)
            copy_x();
        LaneData<VALUE_BYTES> values;
        LaneData<CODE_BYTES> codes;
        size_t thread = size_t(number) * PATCH_THREADS + threadIdx.x;
        const char *data = plan.warp_data + (thread - lane) * (VALUE_BYTES + CODE_BYTES);
        values.load(reader, data, lane < warp_head.lanes);
        codes.load(reader, data + WARP * VALUE_BYTES, lane < warp_head.lanes);
        unsigned flags = reader(plan.flags + thread, lane < warp_head.lanes),
                 ends = flags % (1 << ITEMS);
        if (!COPIES_ASYNC)
            copy_x();
        if (threadIdx.x == PATCH_THREADS - 1)
            prefetch_later_patch();
        finish_shared_memory();

        unsigned ends_below = count_in_lanes_below<ITEMS>(__popc(ends));
        unsigned first_node = warp_head.nodes_before + ends_below;
        Sums *sums = reinterpret_cast<Sums *>(shared + memory.sums);
        if constexpr (MIRRORS)
            add_mirrored_products(values, codes, flags, first_node);
        Sums open_sums = sum_items(values, codes, ends, sums + first_node);
        Sums carry = carry_in(open_sums, ends, ends_below == 0);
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
        if constexpr (MIRRORS)
            store_mirrored_sums();
        if (warp_head.ends_split)
            add_to_split_node(0, patch->ended_first, number, sums[0]);
        if (warp_head.leaves_open)
            add_to_split_node(head.nodes, patch->open_first, patch->open_last, open_sums);
    }
};

} // namespace spmv::patch
