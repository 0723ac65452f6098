// Sorts each stripe's pieces by length into slices, and gives every warp an equal part of those.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmm/stripe/stripes.cuh"

namespace {

constexpr int ROUND = Stripes::ROUND, SLICE = Stripes::SLICE;
constexpr int ROUND_BITS = 7, MOST_ROUNDS = (1 << ROUND_BITS) - 1;
constexpr int SLICE_COST = 1; // of storing a slice's sums, in rounds

struct Slices {
    const Piece *pieces;
    const int64_t *starts;
    // The pieces by stripe, and the longest first.
    const uint32_t *keys, *sorted;
    int stripes;
    int32_t *first_pieces, *first_slices; // of each stripe, and one more

    // A slice's piece, as a place among the sorted ones, or -1.
    __device__ int place(int slice, int piece) const {
        int64_t stripe =
            first_where(0, stripes, [&](auto at) { return first_slices[at + 1] > slice; });
        int place = first_pieces[stripe] + (slice - first_slices[stripe]) * SLICE + piece;
        return place < first_pieces[stripe + 1] ? place : -1;
    }
};

__global__ void list_keys(int64_t count, Slices slices, Indices columns, int width, uint32_t *keys,
                          uint32_t *origins) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    auto rounds = uint32_t(slices.starts[at + 1] - slices.starts[at] + ROUND - 1) / ROUND;
    uint32_t stripe = rounds ? uint32_t(columns[slices.pieces[at].first_item]) / width : 0;
    keys[at] = stripe << ROUND_BITS | (MOST_ROUNDS - rounds);
    origins[at] = uint32_t(at);
}

__global__ void find_stripes(int64_t count, Slices slices, int64_t pieces) {
    if (int64_t stripe = thread_index(); stripe < count)
        slices.first_pieces[stripe] = int32_t(first_where(
            0, pieces, [&](auto at) { return slices.keys[at] >> ROUND_BITS >= stripe; }));
}

__global__ void count_rounds(int64_t count, Slices slices, int64_t *rounds) {
    if (int64_t slice = thread_index(); slice < count)
        rounds[slice] = MOST_ROUNDS - (slices.keys[slices.place(int(slice), 0)] & MOST_ROUNDS);
}

// ROUND lanes for each piece.
__global__ void fill_slices(int64_t threads, Slices slices, Matrix csr, Stripes stripes) {
    if (thread_index() >= threads)
        return;
    int slice = int(thread_index() / (SLICE * ROUND)), in_round = thread_index() % (SLICE * ROUND);
    int place = slices.place(slice, in_round / ROUND);
    int64_t entry = 0, end = 0;
    Target target = {Stripes::NO_TARGET};
    if (place >= 0) {
        uint32_t at = slices.sorted[place];
        Piece piece = slices.pieces[at];
        entry = piece.first_item + in_round % ROUND;
        end = piece.first_item + slices.starts[at + 1] - slices.starts[at];
        target.bits = piece.partial == Piece::WHOLE ? piece.node : Target::PARTIAL | piece.partial;
    }
    if (in_round % ROUND == 0)
        stripes.targets[thread_index() / ROUND] = target;
    Values values = {stripes.values, csr.values.size};
    for (int64_t round = stripes.first_rounds[slice]; round < stripes.first_rounds[slice + 1];
         round++, entry += ROUND) {
        int64_t to = round * SLICE * ROUND + in_round;
        stripes.slots[to] =
            uint16_t(entry < end ? uint32_t(csr.col_index[entry]) % stripes.width : stripes.width);
        values.set_bits(to, entry < end ? csr.values.bits(entry) : value_bits{});
    }
}

// The work before a slice, by which blocks and warps get equal shares.
__device__ int64_t cost_before(const Stripes &stripes, int64_t slice) {
    return stripes.first_rounds[slice] + slice * SLICE_COST;
}

__device__ int first_slice_of_share(const Stripes &stripes, int first, int end, int share,
                                    int shares) {
    int64_t start = cost_before(stripes, first);
    int64_t cost = start + (cost_before(stripes, end) - start) * share / shares;
    return int(first_where(first, end, [&](auto at) { return cost_before(stripes, at) >= cost; }));
}

// A block here for each block there, and a thread for each warp. The tasks of block b in stripe s
// have the number b + s, so each block has a range of them, some of which may be empty.
__global__ void list_tasks(Slices slices, Stripes stripes) {
    int total = slices.first_slices[slices.stripes];
    auto stripe_of = [&](int slice) {
        return int(first_where(0, slices.stripes - 1,
                               [&](auto at) { return slices.first_slices[at + 1] > slice; }));
    };
    int first = first_slice_of_share(stripes, 0, total, blockIdx.x, gridDim.x),
        end = first_slice_of_share(stripes, 0, total, blockIdx.x + 1, gridDim.x);
    int first_stripe = stripe_of(first), last_stripe = stripe_of(end);
    stripes.first_tasks[blockIdx.x] = blockIdx.x + first_stripe;
    if (blockIdx.x + 1 == gridDim.x)
        stripes.first_tasks[gridDim.x] = gridDim.x + last_stripe;
    for (int stripe = first_stripe; stripe <= last_stripe; stripe++) {
        Stripes::Task &task = stripes.tasks[blockIdx.x + stripe];
        task.stripe = stripe;
        task.first_slices[threadIdx.x] = first_slice_of_share(
            stripes, max(first, slices.first_slices[stripe]),
            min(end, slices.first_slices[stripe + 1]), threadIdx.x, Stripes::WARPS);
    }
}

// No slice has pieces of two stripes.
spb_status number_slices(const Slices &slices, int64_t pieces, int32_t *total, spb_error *error) {
    std::vector<int32_t> first_pieces(slices.stripes + 1), first_slices(slices.stripes + 1);
    size_t bytes = first_pieces.size() * sizeof(int32_t);
    RETURN_IF_FAILED(launch_over(find_stripes, slices.stripes + 1, nullptr, error, slices, pieces));
    RETURN_IF_FAILED(gpu_copy(first_pieces.data(), slices.first_pieces, bytes, error));
    for (int stripe = 0; stripe < slices.stripes; stripe++)
        first_slices[stripe + 1] =
            first_slices[stripe] +
            int32_t(ceil_div(first_pieces[stripe + 1] - first_pieces[stripe], SLICE));
    *total = first_slices.back();
    return gpu_copy(slices.first_slices, first_slices.data(), bytes, error);
}

} // namespace

spb_status StripeProduct::build(const spb_matrix &a, const spmm_survey &found,
                                const spmm_choice &how, spb_error *error) {
    needs_wide_x = true;
    pass_bytes = how.stripe_row_bytes;
    stripes.cols = a.cols;
    stripes.width = int(ceil_div(a.cols, how.stripes));
    Matrix csr(a);
    Pieces pieces;
    RETURN_IF_FAILED(pieces.cut({a.rows, 1, a.rows, csr.offsets, csr.col_index, nullptr},
                                {how.longest_piece, how.stripes, stripes.width}, &split, error));
    SortedKeys<uint32_t> order;
    DeviceArray<int32_t> firsts;
    RETURN_IF_FAILED(order.alloc(pieces.count, error));
    RETURN_IF_FAILED(firsts.alloc(2 * (how.stripes + 1), error));
    Slices slices = {pieces.list,
                     pieces.starts,
                     nullptr,
                     nullptr,
                     how.stripes,
                     firsts.data(),
                     firsts.data() + how.stripes + 1};
    RETURN_IF_FAILED(launch_over(list_keys, pieces.count, nullptr, error, slices, csr.col_index,
                                 stripes.width, order.keys, order.origins));
    RETURN_IF_FAILED(order.sort(ROUND_BITS + bits_below(how.stripes), error));
    slices.keys = order.keys;
    slices.sorted = order.origins;

    int32_t count;
    int64_t rounds;
    RETURN_IF_FAILED(number_slices(slices, pieces.count, &count, error));
    blocks = int(min64(found.matrix.gpu.multiprocessors, count));
    slice_memory.reserve(stripes.first_tasks, blocks + 1);
    slice_memory.reserve(stripes.tasks, blocks + how.stripes);
    slice_memory.reserve(stripes.first_rounds, count + 1);
    slice_memory.reserve(stripes.targets, int64_t(count) * SLICE);
    RETURN_IF_FAILED(slice_memory.alloc(error));
    RETURN_IF_FAILED(
        launch_over(count_rounds, count, nullptr, error, slices, stripes.first_rounds));
    RETURN_IF_FAILED(scan_lengths(stripes.first_rounds, count, &rounds, error));

    stored = rounds * SLICE * ROUND;
    int64_t room = stored + Stripes::AHEAD * SLICE * ROUND;
    entry_memory.reserve(stripes.slots, room);
    entry_memory.reserve(stripes.values, room, type_size(a.type));
    RETURN_IF_FAILED(entry_memory.alloc(error));
    RETURN_IF_FAILED(launch_over(fill_slices, int64_t(count) * SLICE * ROUND, nullptr, error,
                                 slices, csr, stripes));
    RETURN_IF_FAILED(
        launch(list_tasks, {blocks, Stripes::WARPS + 1}, nullptr, error, slices, stripes));
    bytes = stored * (sizeof *stripes.slots + type_size(a.type)) +
            count * (sizeof *stripes.first_rounds + SLICE * sizeof(Target));
    return allow_shared_memory(a.type, error);
}

Product *new_stripe_product() {
    return new StripeProduct;
}
