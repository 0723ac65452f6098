// Sorts each stripe's subrows by length into slices, and gives every warp an equal part of those.
#include "kernels/cuda/spmm/stripe/stripes.cuh"

namespace spmm::stripes {

constexpr int ROUND_BITS = 7, MOST_ROUNDS = (1 << ROUND_BITS) - 1, LONGEST_SUBROW = 128;
constexpr int SLICE_COST = 1; // Storing a slice's sums costs this many rounds.

struct Slices {
    Subrows subrows;
    // The subrows are sorted by stripe, and then by falling length.
    const uint32_t *keys, *origins;
    int stripes;
    int32_t *first_subrows, *first_slices; // These are each stripe's offsets.

    // Returns the place of a slice's subrow among the sorted ones, or -1.
    __device__ int place(int slice, int subrow) const {
        int64_t stripe =
            first_where(0, stripes, [&](auto number) { return first_slices[number + 1] > slice; });
        int place = first_subrows[stripe] + (slice - first_slices[stripe]) * SLICE + subrow;
        return place < first_subrows[stripe + 1] ? place : -1;
    }
};

__device__ void list_keys(int64_t number, Slices slices, Indices columns, int width, uint32_t *keys,
                          uint32_t *origins) {
    auto rounds =
        uint32_t(slices.subrows.starts[number + 1] - slices.subrows.starts[number] + ROUND - 1) /
        ROUND;
    uint32_t stripe =
        rounds ? uint32_t(columns[slices.subrows.list[number].first_item]) / width : 0;
    keys[number] = stripe << ROUND_BITS | (MOST_ROUNDS - rounds);
    origins[number] = uint32_t(number);
}

__device__ void find_stripes(int64_t stripe, Slices slices, int64_t subrows) {
    slices.first_subrows[stripe] = int32_t(first_where(
        0, subrows, [&](auto number) { return slices.keys[number] >> ROUND_BITS >= stripe; }));
}

__device__ void count_rounds(int64_t slice, Slices slices, int64_t *rounds) {
    rounds[slice] = MOST_ROUNDS - (slices.keys[slices.place(int(slice), 0)] & MOST_ROUNDS);
}

// Each subrow gets ROUND lanes.
__device__ void fill_slices(int64_t thread, Slices slices, Matrix csr, Stripes stripes) {
    int slice = int(thread / (SLICE * ROUND)), round_place = thread % (SLICE * ROUND);
    int place = slices.place(slice, round_place / ROUND);
    int64_t entry = 0, end = 0;
    Target target = {NO_TARGET};
    if (place >= 0) {
        uint32_t number = slices.origins[place];
        Subrow subrow = slices.subrows.list[number];
        entry = subrow.first_item + round_place % ROUND;
        end = subrow.first_item + slices.subrows.starts[number + 1] - slices.subrows.starts[number];
        target.bits =
            subrow.partial == Subrow::WHOLE ? subrow.node : Target::PARTIAL | subrow.partial;
    }
    if (round_place % ROUND == 0)
        stripes.targets[thread / ROUND] = target;
    Values values = {stripes.values, csr.values.size};
    for (int64_t round = stripes.first_rounds[slice]; round < stripes.first_rounds[slice + 1];
         round++, entry += ROUND) {
        int64_t position = round * SLICE * ROUND + round_place;
        stripes.slots[position] =
            uint16_t(entry < end ? uint32_t(csr.col_index[entry]) % stripes.width : stripes.width);
        values.set_bits(position, entry < end ? csr.values.bits(entry) : value_bits{});
    }
}

// Returns the work before a slice, by which blocks and warps get equal shares.
__device__ int64_t cost_before(const Stripes &stripes, int64_t slice) {
    return stripes.first_rounds[slice] + slice * SLICE_COST;
}

__device__ int first_slice_of_share(const Stripes &stripes, int first, int end, int share,
                                    int shares) {
    int64_t start = cost_before(stripes, first);
    int64_t cost = start + (cost_before(stripes, end) - start) * share / shares;
    return int(
        first_where(first, end, [&](auto number) { return cost_before(stripes, number) >= cost; }));
}

// This kernel has a block for each block of the multiplication, and a thread for each warp. The
// task of block b in stripe s has the number b + s, so each block has a range of tasks, some of
// them empty.
__global__ void list_tasks(Slices slices, Stripes stripes) {
    int total = slices.first_slices[slices.stripes];
    auto stripe_of = [&](int slice) {
        return int(first_where(0, slices.stripes - 1, [&](auto number) {
            return slices.first_slices[number + 1] > slice;
        }));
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
        task.first_slices[threadIdx.x] =
            first_slice_of_share(stripes, max(first, slices.first_slices[stripe]),
                                 min(end, slices.first_slices[stripe + 1]), threadIdx.x, WARPS);
    }
}

// No slice has subrows of two stripes. Returns the number of slices.
int number_slices(const Slices &slices, int64_t subrows) {
    std::vector<int32_t> first_subrows(slices.stripes + 1), first_slices(slices.stripes + 1);
    size_t bytes = first_subrows.size() * sizeof(int32_t);
    for_each<find_stripes>(slices.stripes + 1, slices, subrows);
    CHECKED(gpu_copy, first_subrows.data(), slices.first_subrows, bytes);
    for (int stripe = 0; stripe < slices.stripes; stripe++)
        first_slices[stripe + 1] =
            first_slices[stripe] +
            int32_t(ceil_div(first_subrows[stripe + 1] - first_subrows[stripe], SLICE));
    CHECKED(gpu_copy, slices.first_slices, first_slices.data(), bytes);
    return first_slices.back();
}

__device__ void list_bands(int64_t entry, Matrix csr, column_bands image, uint32_t *keys,
                           uint32_t *origins) {
    keys[entry] = uint32_t(csr.row_of(entry)) * image.bands +
                  uint32_t(csr.col_index[entry]) % image.stride / image.band_width;
    origins[entry] = uint32_t(entry);
}

__device__ void copy_entry(int64_t entry, Matrix csr, const uint32_t *origins, Stripes stripes,
                           Matrix copy) {
    copy.col_index.set(entry, stripes.place_of(uint32_t(csr.col_index[origins[entry]])));
    copy.values.copy(entry, csr.values, origins[entry]);
}

// Returns the matrix with each column replaced by its place, and its rows sorted again.
Matrix order_by_bands(const Matrix &csr, const Stripes &stripes, Arena &memory) {
    if (stripes.image.bands == 1)
        return csr;
    SortedKeys<uint32_t> order;
    CHECKED(order.alloc, csr.nnz);
    for_each<list_bands>(csr.nnz, csr, stripes.image, order.keys, order.origins);
    CHECKED(order.sort, bits_below(csr.rows * stripes.image.bands));
    Matrix copy = csr;
    copy.col_index.width = SPB_I32;
    memory.reserve(copy.col_index.array, csr.nnz, sizeof(int32_t));
    memory.reserve(copy.values.array, csr.nnz, csr.values.size);
    memory.allocate();
    for_each<copy_entry>(csr.nnz, csr, order.origins, stripes, copy);
    return copy;
}

void StripesLayout::build_matrix(const spb_matrix &a, const matrix_survey &survey) {
    stripe_settings settings = choose_stripe_settings(&survey);
    int stripe_count = int(settings.count);
    needs_wide_x = true;
    pass_bytes = settings.row_bytes;
    stripes.cols = a.cols;
    stripes.image = settings.image;
    stripes.width = settings.width;
    Arena scratch;
    Matrix csr = order_by_bands(a, stripes, scratch);
    Slices slices = {};
    slices.stripes = stripe_count;
    scratch.reserve(slices.first_subrows, stripe_count + 1);
    scratch.reserve(slices.first_slices, stripe_count + 1);
    slices.subrows = cut_nodes({a.rows, 1, a.rows, csr.offsets, csr.col_index, nullptr},
                               {LONGEST_SUBROW, stripe_count, stripes.width}, split, scratch);
    SortedKeys<uint32_t> order;
    CHECKED(order.alloc, slices.subrows.count);
    for_each<list_keys>(slices.subrows.count, slices, csr.col_index, stripes.width, order.keys,
                        order.origins);
    CHECKED(order.sort, ROUND_BITS + bits_below(stripe_count));
    slices.keys = order.keys;
    slices.origins = order.origins;

    int64_t count = number_slices(slices, slices.subrows.count);
    blocks = int(min64(survey.gpu.multiprocessors, count));
    memory.reserve(stripes.first_tasks, blocks + 1);
    memory.reserve(stripes.tasks, blocks + stripe_count);
    memory.reserve(stripes.first_rounds, count + 1);
    stripes.targets = memory.allocate<Target>(count * SLICE);
    for_each<count_rounds>(count, slices, stripes.first_rounds);
    stored_values = lengths_to_offsets(stripes.first_rounds, count) * SLICE * ROUND;

    int64_t room = stored_values + PREFETCHED_ROUNDS * SLICE * ROUND;
    memory.reserve(stripes.values, room, type_size(a.type));
    stripes.slots = memory.allocate<uint16_t>(room);
    for_each<fill_slices>(count * SLICE * ROUND, slices, csr, stripes);
    enqueue(nullptr, list_tasks, {blocks, WARPS + 1}, slices, stripes);
    value_copy = {stripes.values, stored_values * int64_t(type_size(a.type))};
    bytes = stored_values * (sizeof *stripes.slots + type_size(a.type)) +
            count * (sizeof *stripes.first_rounds + SLICE * sizeof(Target));
    allow_shared_memory(a.type);
}

} // namespace spmm::stripes
