#include "kernels/cuda/spmm/subrows.cuh"

namespace spmm {

constexpr int FEW_SUBROWS = 64, THREADS = 256, WARPS = THREADS / WARP;

struct Totals {
    Counter partials, warp_nodes, block_nodes;

    __device__ Counter *count_for(int64_t subrows) {
        return subrows > FEW_SUBROWS ? &block_nodes : &warp_nodes;
    }
};

// A segment is the part of a node that lies in one stripe.
struct Segments {
    Nodes nodes;
    Cuts cuts;
    int64_t *subrows_before, *items_before;
    Totals *totals;

    __device__ int64_t node_at(int64_t place) const {
        return cuts.order ? cuts.order[place] : place;
    }

    // Calls visit(segment, first item, items, subrows). An empty node gets one subrow, to write y.
    template <typename Visit>
    __device__ void for_each(int64_t place, Visit visit) const {
        int64_t list = nodes.list_of(node_at(place));
        int64_t first = nodes.offsets[list], list_end = nodes.offsets[list + 1];
        bool is_empty = first == list_end;
        for (int stripe = 0; stripe < cuts.stripes; stripe++) {
            int64_t limit = (stripe + 1) * cuts.stripe_width;
            int64_t end = stripe + 1 == cuts.stripes
                              ? list_end
                              : first_where(first, list_end, [&](auto position) {
                                    return nodes.columns[position] >= limit;
                                });
            int64_t subrows = (end - first + cuts.most_items - 1) / cuts.most_items;
            visit(stripe * nodes.count + place, first, end - first,
                  subrows + (is_empty && stripe == 0));
            first = end;
        }
    }

    __device__ int64_t subrows_of(int64_t place) const {
        int64_t subrows = 0;
        for (int64_t position = place; position < cuts.stripes * nodes.count;
             position += nodes.count)
            subrows += subrows_before[position + 1] - subrows_before[position];
        return subrows;
    }
};

__device__ void count_subrows(int64_t place, Segments segments) {
    int64_t total = 0;
    segments.for_each(place, [&](int64_t segment, int64_t, int64_t items, int64_t subrows) {
        segments.subrows_before[segment] = subrows;
        segments.items_before[segment] = items;
        total += subrows;
    });
    if (total > 1) {
        count_up(&segments.totals->partials, total);
        count_up(segments.totals->count_for(total));
    }
}

// The atomics decide only where a node's partial sums lie, not the order in which they are added.
__device__ void list_subrows(int64_t place, Segments segments, Subrow *list, int64_t *starts,
                             SplitNodes::Entry *split) {
    const Nodes &nodes = segments.nodes;
    auto node = int32_t(segments.node_at(place));
    int32_t total = int32_t(segments.subrows_of(place)), partial = Subrow::WHOLE;
    if (total > 1) {
        partial = int32_t(count_up(&segments.totals->partials, total));
        split[count_up(segments.totals->count_for(total))] = {
            int32_t(nodes.first_row(node)), nodes.height_of(node), partial, total};
    }
    segments.for_each(place, [&](int64_t segment, int64_t first, int64_t items, int64_t subrows) {
        int64_t position = segments.subrows_before[segment], start = segments.items_before[segment];
        int64_t length = subrows > 1 ? (items + subrows - 1) / subrows : 0;
        for (int64_t subrow = 0; subrow < subrows; subrow++) {
            list[position + subrow] = {first + subrow * length, node, partial};
            starts[position + subrow] = start + subrow * length;
            partial += total > 1;
        }
    });
    if (place == 0) {
        int64_t end = segments.cuts.stripes * nodes.count, items = segments.items_before[end];
        list[segments.subrows_before[end]] = {items, int32_t(nodes.count), Subrow::WHOLE};
        starts[segments.subrows_before[end]] = items;
    }
}

Subrows cut_nodes(const Nodes &nodes, const Cuts &cuts, SplitNodes &split, Arena &memory) {
    Arena scratch;
    Segments segments = {nodes, cuts, nullptr, nullptr, nullptr};
    int64_t segment_count = nodes.count * cuts.stripes;
    scratch.reserve(segments.subrows_before, segment_count + 1);
    scratch.reserve(segments.items_before, segment_count + 1);
    scratch.reserve_zeroed(segments.totals);
    scratch.allocate();
    for_each<count_subrows>(nodes.count, segments);
    Subrows subrows = {lengths_to_offsets(segments.subrows_before, segment_count),
                       lengths_to_offsets(segments.items_before, segment_count), nullptr, nullptr};
    if (subrows.count >= INT32_MAX)
        decline("its rows make 2^31 subrows or more");
    Totals totals = download(segments.totals);
    split.height = nodes.height;
    split.partials = int64_t(totals.partials);
    split.warp_nodes = int64_t(totals.warp_nodes);
    split.block_nodes = int64_t(totals.block_nodes);
    if (split.partials > 0)
        split.entries =
            split.memory.allocate<SplitNodes::Entry>(split.warp_nodes + split.block_nodes);

    memory.reserve(subrows.list, subrows.count + 1);
    subrows.starts = memory.allocate<int64_t>(subrows.count + 1);
    Totals first_free = {0, 0, totals.warp_nodes};
    CHECKED(gpu_copy, segments.totals, &first_free, sizeof first_free);
    for_each<list_subrows>(nodes.count, segments, subrows.list, subrows.starts, split.entries);
    return subrows;
}

// A warp or the whole block takes one row of a split node, and each group some of its subrows.
template <typename Sum, bool WHOLE_BLOCK>
__global__ void __launch_bounds__(THREADS)
    add_partials(const SplitNodes::Entry *entries, int64_t count, int height,
                 DenseOutput<Sum> output) {
    using Sums = Chunk<Sum, WIDE<Sum>>;
    constexpr int SHARERS = WHOLE_BLOCK ? THREADS : WARP;
    __shared__ Sums warp_sums[WHOLE_BLOCK ? THREADS : 1];
    int64_t task = thread_index() / SHARERS;
    if (task >= count * height)
        return;
    SplitNodes::Entry node = entries[height == 1 ? task : task / height];
    int row = height == 1 ? 0 : int(task % height), sharer = threadIdx.x % SHARERS;
    int bits = group_bits(output.columns, WIDE<Sum>);
    for (int first_column = 0; first_column < output.columns && row < node.height;
         first_column += WIDE<Sum> << bits) {
        int column = first_column + (sharer & ((1 << bits) - 1)) * WIDE<Sum>;
        int subrows = column < output.columns ? node.subrows : 0;
        Sums sums = {};
#pragma unroll 8
        for (int subrow = sharer >> bits; subrow < subrows; subrow += SHARERS >> bits)
            sums += load_cached(&output.template partial<WIDE<Sum>>(
                int64_t(node.first_partial + subrow) * height + row, column));
        sums = sum_across_groups(sums, bits, 5);
        if constexpr (WHOLE_BLOCK) {
            __syncthreads();
            warp_sums[threadIdx.x] = sums;
            __syncthreads();
            for (int warp = 1; warp < WARPS && sharer < WARP; warp++)
                sums += warp_sums[warp * WARP + sharer];
        }
        if (sharer >> bits == 0 && column < output.columns)
            output.store(node.first_row + row, column, sums);
    }
}

void SplitNodes::add_up(const Pass &pass) const {
    with_value_type(type_of_result(pass.type), [&](auto value) {
        using Sum = SumOf<decltype(value)>;

        enqueue(pass.stream, add_partials<Sum, true>, {block_nodes * height, THREADS},
                entries + warp_nodes, block_nodes, height, pass);
        enqueue(pass.stream, add_partials<Sum, false>,
                {ceil_div(warp_nodes * height, WARPS), THREADS}, entries, warp_nodes, height, pass);
    });
}

} // namespace spmm
