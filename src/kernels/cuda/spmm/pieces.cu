#include "kernels/cuda/spmm/pieces.cuh"

#include "device/runtime/primitives.cuh"

namespace {

constexpr int FEW_PIECES = 64;

struct Totals {
    unsigned long long partials, with_few, with_many;
};

// A segment is the part of a node in one stripe.
struct Segments {
    Nodes nodes;
    Cuts cuts;
    int64_t *pieces_before, *items_before;
    Totals *totals;

    __device__ int64_t node_at(int64_t place) const {
        return cuts.order ? cuts.order[place] : place;
    }

    // Calls visit(segment, first item, items, pieces). An empty node gets one piece, to write y.
    template <typename Visit>
    __device__ void for_each(int64_t place, Visit visit) const {
        int64_t list = nodes.list_of(node_at(place));
        int64_t first = nodes.offsets[list], last = nodes.offsets[list + 1];
        bool is_empty = first == last;
        for (int stripe = 0; stripe < cuts.stripes; stripe++) {
            int64_t limit = (stripe + 1) * cuts.stripe_width;
            int64_t end =
                stripe + 1 == cuts.stripes
                    ? last
                    : first_where(first, last, [&](auto at) { return nodes.columns[at] >= limit; });
            int64_t pieces = (end - first + cuts.longest - 1) / cuts.longest;
            visit(stripe * nodes.count + place, first, end - first,
                  pieces + (is_empty && stripe == 0));
            first = end;
        }
    }

    __device__ int64_t pieces_of(int64_t place) const {
        int64_t pieces = 0;
        for (int64_t at = place; at < cuts.stripes * nodes.count; at += nodes.count)
            pieces += pieces_before[at + 1] - pieces_before[at];
        return pieces;
    }
};

__global__ void count_pieces(int64_t count, Segments segments) {
    if (thread_index() >= count)
        return;
    unsigned long long total = 0;
    segments.for_each(thread_index(), [&](int64_t segment, int64_t, int64_t items, int64_t pieces) {
        segments.pieces_before[segment] = pieces;
        segments.items_before[segment] = items;
        total += pieces;
    });
    if (total > 1) {
        atomicAdd(&segments.totals->partials, total);
        atomicAdd(total > FEW_PIECES ? &segments.totals->with_many : &segments.totals->with_few,
                  1ull);
    }
}

// The atomics decide only where a node's partial sums lie, not the order in which they are added.
__global__ void list_pieces(int64_t count, Segments segments, Piece *list, int64_t *starts,
                            SplitNodes::Entry *split) {
    int64_t place = thread_index();
    if (place >= count)
        return;
    const Nodes &nodes = segments.nodes;
    auto node = int32_t(segments.node_at(place));
    int32_t total = int32_t(segments.pieces_of(place)), partial = Piece::WHOLE;
    if (total > 1) {
        Totals *next = segments.totals;
        partial = int32_t(atomicAdd(&next->partials, (unsigned long long)total));
        split[atomicAdd(total > FEW_PIECES ? &next->with_many : &next->with_few, 1ull)] = {
            int32_t(nodes.first_row(node)), nodes.height_of(node), partial, total};
    }
    segments.for_each(place, [&](int64_t segment, int64_t first, int64_t items, int64_t pieces) {
        int64_t at = segments.pieces_before[segment], start = segments.items_before[segment];
        int64_t length = pieces > 1 ? (items + pieces - 1) / pieces : 0;
        for (int64_t piece = 0; piece<pieces; piece++, partial += total> 1) {
            list[at + piece] = {first + piece * length, node, partial};
            starts[at + piece] = start + piece * length;
        }
    });
    if (place == 0) {
        int64_t end = segments.cuts.stripes * count, items = segments.items_before[end];
        list[segments.pieces_before[end]] = {items, int32_t(count), Piece::WHOLE};
        starts[segments.pieces_before[end]] = items;
    }
}

} // namespace

spb_status Pieces::cut(const Nodes &nodes, const Cuts &cuts, SplitNodes *split, spb_error *error) {
    Arena scratch;
    Segments segments = {nodes, cuts, nullptr, nullptr, nullptr};
    int64_t segment_count = nodes.count * cuts.stripes;
    scratch.reserve(segments.pieces_before, segment_count + 1);
    scratch.reserve(segments.items_before, segment_count + 1);
    scratch.reserve(segments.totals, 1);
    RETURN_IF_FAILED(scratch.alloc(error));

    Totals totals;
    RETURN_IF_FAILED(gpu_fill(segments.totals, 0, sizeof totals, error));
    RETURN_IF_FAILED(launch_over(count_pieces, nodes.count, nullptr, error, segments));
    RETURN_IF_FAILED(scan_lengths(segments.pieces_before, segment_count, &count, error));
    RETURN_IF_FAILED(scan_lengths(segments.items_before, segment_count, &items, error));
    RETURN_IF_FAILED(gpu_copy(&totals, segments.totals, sizeof totals, error));
    if (count >= INT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "its rows make 2^31 pieces or more");
    split->height = nodes.height;
    split->partials = int64_t(totals.partials);
    split->with_few = int64_t(totals.with_few);
    split->with_many = int64_t(totals.with_many);
    if (split->partials > 0)
        RETURN_IF_FAILED(split->entries.alloc(split->with_few + split->with_many, error));

    memory.reserve(list, count + 1);
    memory.reserve(starts, count + 1);
    RETURN_IF_FAILED(memory.alloc(error));
    Totals first_free = {0, 0, totals.with_few};
    RETURN_IF_FAILED(gpu_copy(segments.totals, &first_free, sizeof first_free, error));
    return launch_over(list_pieces, nodes.count, nullptr, error, segments, list, starts,
                       split->entries.data());
}
