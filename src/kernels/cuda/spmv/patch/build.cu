// Cuts a matrix into patches, allocates their arrays, and builds them all in one pass.
#include "kernels/cuda/spmv/patch/builder.cuh"

extern "C" {
#include "kernels/cuda/spmv/estimates.h"
}

namespace spmv::patch {

__device__ void cut_patches(int64_t patch, Source source, PatchPlan plan) {
    int64_t item = patch * source.cuts.stride;
    const Supernodes &nodes = source.nodes;
    int node = patch < plan.count ? nodes.node_of_item(item) : nodes.count;
    if (patch == plan.count || item - nodes.starts[node] <= source.cuts.snap)
        item = nodes.starts[node];
    plan.patches[patch].head.first_node = node;
    plan.patches[patch].first_item = uint32_t(item);
}

template <int ITEMS>
__global__ void __launch_bounds__(PATCH_THREADS, 4)
    describe_patches(Source source, PatchPlan plan, Totals *totals) {
    __shared__ typename PatchBuilder<ITEMS>::Shared shared;
    PatchBuilder<ITEMS>{source, plan, shared}.run(totals);
}

// This is 0 only if the values need no test.
unsigned expected_exceptions(const matrix_survey &survey) {
    bool is_trimmed = survey.layout == LAYOUT_spmv_trimmed;
    if (!is_trimmed && survey.values.coding == plain_coding(&survey))
        return 0;
    double share =
        is_trimmed ? survey.exponents.exceptions : survey.values.exceptions[survey.values.coding];
    return unsigned(ceil(double(survey.nnz) * fmin(1.5 * share + 0.002, 1)));
}

Cuts choose_cuts(const Supernodes &nodes, int64_t longest_row, int64_t capacity) {
    int64_t long_node = max64(2 * WARP, 4 * nodes.items / nodes.count);
    int64_t snap = min64(min64(longest_row, long_node), capacity / 8);
    // A patch gets up to stride + snap items. Each may need a slot, and SPAN slots are taken.
    return {capacity - SPAN - snap, snap};
}

// If the sample missed many exceptions, the first pass has counted them for a second.
Totals describe_all_patches(Source source, PatchPlan &plan, Totals *totals, Arena &memory) {
    int items = items_per_thread(source.csr.values.size, plan.height);
    for (;;) {
        CHECKED(gpu_fill, totals, 0, sizeof *totals);
        enqueue(nullptr, items == 8 ? describe_patches<8> : describe_patches<16>,
                {plan.count, PATCH_THREADS}, source, plan, totals);
        Totals sums = download(totals);
        if (sums.exceptions <= source.exception_room)
            return sums;
        source.exception_room = sums.exceptions;
        plan.exception_values =
            memory.allocate<char>(int64_t(sums.exceptions) * source.csr.values.size);
    }
}

void PatchLayout::store_patches(const spb_matrix &a, const matrix_survey &survey) {
    Arena scratch;
    int64_t capacity = PATCH_THREADS * items_per_thread(type_size(a.type), plan.height);
    bool has_single_rows = plan.height == 1;
    bool orders_patches = has_single_rows && survey.longest_row > 4 * capacity &&
                          x_bytes(&survey) > survey.gpu.cache_bytes / 4;
    bool may_sort = has_single_rows && !orders_patches && patches_may_sort_rows(&survey);
    Supernodes nodes = find_supernodes(a, plan.height, survey.empty_rows > 0, scratch);
    Cuts cuts = choose_cuts(nodes, survey.longest_row, capacity);
    int stored_size =
        plan.exponents.bits ? TrimmedDouble::BYTES : coding_bytes(survey.values.coding, a.type);
    int sum_size = int(type_size(type_of_result(a.type)));
    plan.count = int(ceil_div(nodes.items, cuts.stride));
    plan.index_bits = bits_below(max64(a.rows, a.cols) + 1);
    plan.list_words = int(
        round_up(capacity * (1 + (may_sort || plan.height > 1)) * plan.index_bits / 32 + 2, 32));

    Totals *totals;
    memory.reserve(totals, 1);
    memory.reserve(plan.patches, plan.count + 1);
    RowSorter sorter;
    // An allocation takes longer than the sort, so the sort borrows the lists' room.
    int64_t sort_words = may_sort ? ceil_div(sorter.reserve(a.rows, memory), 4) : 0;
    memory.reserve(plan.lists, max64(int64_t(plan.count) * plan.list_words, sort_words));
    memory.reserve(plan.warp_data, plan.count * capacity, plan.height * stored_size + 1,
                   survey.finds_origins);
    memory.reserve(plan.planes, plan.count * capacity / 8, PLANES);
    plan.split_rows.reserve(memory, plan.count, plan.height * sum_size);
    if (orders_patches)
        memory.reserve(plan.order, plan.count);
    if (plan.exponents.bits)
        memory.reserve(plan.exponents.tables, 1);
    unsigned exception_room = expected_exceptions(survey);
    memory.reserve(plan.exception_values, exception_room, type_size(a.type));
    plan.book = allocate_with_codebook(survey, memory);
    if (plan.exponents.bits) {
        ExponentTables tables(survey.exponents);
        CHECKED(gpu_copy, plan.exponents.tables, &tables, sizeof tables);
    }
    if (may_sort)
        sorter.sort(a, capacity, plan.lists, nodes);
    plan.lists_rows = nodes.first_rows;
    Source source = {a, nodes, cuts, stored_size, sum_size, exception_room};
    for_each<cut_patches>(plan.count + 1, source, plan);
    Totals sums = describe_all_patches(source, plan, totals, memory);
    bytes = int64_t(sums.bytes);
    plan.shared_bytes = sums.shared_bytes;
}

} // namespace spmv::patch
