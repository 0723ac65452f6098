// The rows of C that have many products or many entries.
//
// The simple way is Gustavson's, with a sum for every column. Here a row's columns are first marked
// in a tree of masks, which gives each its place, so the sums are as many as the row's entries and
// stay in shared memory. The marking reads B as words of 32 columns, as Kokkos Kernels does
// (Deveci, Trott and Rajamanickam, 2018). A row whose tree is too large is cut into windows of
// columns, and one whose sums are too many into slabs of entries.
#pragma once

#include "kernels/cuda/spgemm/bit_tree.cuh"

namespace spgemm {

// The bins as they are on this GPU and for this type, with the lists of rows for counting.
struct Bins {
    row_bin counting[COUNTING_BIN_COUNT], filling[FILLING_BIN_COUNT];
    uint32_t *counting_lists[COUNTING_BIN_COUNT];
    uint32_t sum_bytes, weight, window_words;
};

// Writes each row of B as words, with a warp for a row. A word may come twice, which does no harm.
__device__ inline void make_words(int64_t thread, Factor b, Word *words, uint32_t *word_ends) {
    uint32_t row = uint32_t(thread / WARP);
    Range entries = b.row(row);
    uint32_t word_end = entries.first;
#pragma unroll 4
    for (uint32_t first = entries.first; first < entries.end; first += WARP) {
        uint32_t column = b.columns[min(first + lane_id(), entries.end - 1)];
        Word word = {column / 32 * 32, 1u << column % 32};
        bool is_first = from_lane_below(word.column, 1) != word.column || lane_id() == 0;
        unsigned firsts = __ballot_sync(ALL_LANES, is_first);
        int followers = __ffs(firsts >> 1 >> lane_id() | 1u << (WARP - 1 - lane_id())) - 1;
        for (int distance = 1; distance < WARP; distance *= 2)
            if (uint32_t mask = from_lane(word.mask, lane_id() + distance); distance <= followers)
                word.mask |= mask;
        if (is_first)
            words[word_end + __popc(firsts & lanes_below())] = word;
        word_end += __popc(firsts);
    }
    if (lane_id() == 0)
        word_ends[row] = word_end;
}

__device__ inline Range words_of_row(const Product &product, uint32_t b_row) {
    return {product.b.offsets[b_row], product.word_ends[b_row]};
}

// Returns the part of a sorted range whose `indices` lie in `columns`.
__device__ inline Range part_in(Range columns, Range range, NarrowIndices indices) {
    auto first_from = [&](uint32_t column) {
        return uint32_t(first_where(range.first, range.end,
                                    [&](int64_t at) { return indices[uint32_t(at)] >= column; }));
    };
    return {first_from(columns.first), first_from(columns.end)};
}

// One wide row in the hands of its group.
template <bool IS_BLOCK>
struct WideRow {
    using Threads = Group<IS_BLOCK>;
    const Product &product;
    Range entries;
    RowSurvey survey;

    __device__ bool has_windows() const {
        return IS_BLOCK && survey.top_bits == 0;
    }
    // Calls `function(columns, top_bits)` for the whole row, or else for each of its windows.
    template <typename Function>
    __device__ void for_each_window(uint32_t window_words, Function function) const {
        if constexpr (!IS_BLOCK)
            return function(survey.columns, survey.top_bits);
        uint32_t width = has_windows() ? 32 * window_words : survey.columns.length();
        for (uint32_t first = survey.columns.first; first < survey.columns.end; first += width)
            function(Range{first, min(first + width, survey.columns.end)},
                     has_windows() ? NODE_BITS : survey.top_bits);
    }
    template <typename Mark>
    __device__ void for_each_word(Range columns, bool needs_masks, Mark mark) const {
        needs_masks &= product.has_masks;
        for_each_product<Threads::STEPS>(
            entries, Threads::share(entries, survey.words),
            [&](uint32_t entry) {
                Range words = words_of_row(product, product.a.columns[entry]);
                return has_windows() ? part_in(columns, words, product.word_columns) : words;
            },
            NoFactor{},
            [&](uint32_t at, uint32_t) {
                const uint32_t *column = product.word_columns.address(at);
                uint2 word = needs_masks ? __ldg(reinterpret_cast<const uint2 *>(column))
                                         : uint2{__ldg(column), 0};
                return Word{word.x, word.y};
            },
            [&](NoFactor, Word word, Step step) { mark(word, step.is_live); });
    }
};

// One warp surveys a row. Of a long row it reads a sample, and assumes that it spans all columns.
__device__ inline RowSurvey survey_row(const Product &product, Range entries) {
    uint32_t stride = (entries.length() + 1023) / 1024, lowest = UINT32_MAX, highest = 0;
    float words = 0, products = 0;
#pragma unroll 2
    for (uint32_t i = lane_id() * stride; i < entries.length(); i += WARP * stride) {
        uint32_t b_row = product.a.columns[entries.first + i];
        Range range = words_of_row(product, b_row);
        words += range.length();
        products += product.b.row(b_row).length();
        if (range.length() > 0) {
            lowest = min(lowest, product.word_columns[range.first]);
            highest = max(highest, product.word_columns[range.end - 1]);
        }
    }
    lowest = min_over_lanes(lowest);
    highest = ~min_over_lanes(~highest);
    Range columns = stride > 1 ? Range{0, product.cols}
                               : Range{min(lowest, highest) / 32 * 32, highest / 32 * 32 + 32};
    auto total = [&](float count) {
        return uniform(uint32_t(fminf(sum_over_lanes(count) * stride, 1e8f)));
    };
    return {columns, total(words), total(products), 0};
}

// Returns the first bin from `first` on that has room for a row, or else the last.
template <int COUNT>
__device__ int bin_for(const row_bin (&bins)[COUNT], int first, uint64_t bytes, uint32_t products) {
    int bin = COUNT - 1;
#pragma unroll
    for (int i = COUNT - 2; i >= 0; i--)
        if (i >= first && bytes <= uint64_t(bins[i].bytes) && products <= bins[i].products)
            bin = i;
    return bin;
}

// Returns where the tree's masks start, or NOT_SAVED if they do not fit.
template <bool IS_BLOCK>
__device__ uint32_t save_tree(const Product &product, const BitTree<IS_BLOCK> &tree) {
    using Threads = Group<IS_BLOCK>;
    int64_t claim = 0, first;
    if (Threads::rank() == 0)
        claim = atomicAdd(&product.tally->saved_masks, tree.node_count);
    Threads::sync();
    Threads::sum_below(claim, first);
    if (first + tree.node_count > product.mask_capacity)
        return NOT_SAVED;
    tree.save(product.saved_masks + first);
    return uint32_t(first);
}

// Counts the entries of C in the rows of one bin, and passes on those that do not fit it.
template <bool IS_BLOCK>
__global__ void OCCUPANCY(Group<IS_BLOCK>::MOST_THREADS, Group<IS_BLOCK>::OCCUPYING_WARPS)
    count_wide_rows(Product product, Bins bins, int bin, const uint32_t *list, uint32_t bytes) {
    using Threads = Group<IS_BLOCK>;
    Tally &tally = *product.tally;
    bool is_last_bin = IS_BLOCK && bin == COUNTING_BIN_COUNT - 1;
    uint32_t capacity = is_last_bin ? bins.window_words : bytes / sizeof(Node);
    for (uint32_t i = Threads::index(); i < tally.counting_rows[bin]; i += Threads::count()) {
        __syncwarp();
        uint32_t index = list[i], entries = 0, nodes = 0;
        WideRow<IS_BLOCK> row = {product, product.a.row(index)};
        RowSurvey &survey = row.survey;
        survey = IS_BLOCK ? product.surveys[index] : survey_row(product, row.entries);
        // A level costs a pass over the row's words, and a top node a part of what a word does.
        uint32_t top_nodes = survey.words * (IS_BLOCK ? BLOCK_TOP_NODES : WARP_TOP_NODES);
        top_nodes = min(max(top_nodes, 2 * Threads::size()), capacity);
        for (survey.top_bits = NODE_BITS;
             (survey.columns.length() - 1) >> survey.top_bits >= top_nodes;)
            survey.top_bits += NODE_BITS;

        int next_bin = bin_for(bins.counting, bin, 0, survey.words * bins.weight);
        bool is_counted = next_bin == bin;
        while (is_counted) {
            row.for_each_window(bins.window_words, [&](Range columns, int top_bits) {
                BitTree<IS_BLOCK> tree(Threads::memory(bytes), columns, top_bits);
                is_counted = tree.build(capacity, nullptr, [&](bool is_leaf_level, auto mark) {
                    row.for_each_word(columns, is_leaf_level, mark);
                });
                entries += tree.entries;
                nodes = tree.node_count;
                if (is_counted && !row.has_windows() && nodes * SAVED_NODE_WORDS <= survey.words)
                    survey.first_mask = save_tree(product, tree);
            });
            if (is_counted || !is_last_bin)
                break;
            survey.top_bits = entries = 0;
            is_counted = true;
        }
        if (Threads::rank() != 0)
            continue;
        product.surveys[index] = survey;
        if (!is_counted) {
            next_bin = max(next_bin, bin + 1);
            bins.counting_lists[next_bin][atomicAdd(&tally.counting_rows[next_bin], 1)] = index;
            continue;
        }
        uint64_t need = (nodes + 1) / 2 * sizeof(Node[2]) + uint64_t(entries) * bins.sum_bytes;
        need = row.has_windows() ? UINT32_MAX : min(need, uint64_t(UINT32_MAX));
        int filling_bin = bin_for(bins.filling, 0, need, survey.products * bins.weight);
        product.row_bins[index] = uint8_t(filling_bin);
        product.row_entries[index] = entries;
        atomicAdd(&tally.tile_entries[index >> product.tile_bits], entries);
        if (need > tally.filling_bytes[filling_bin])
            atomicMax(&tally.filling_bytes[filling_bin], uint32_t(need));
    }
}

// Marks those of the `count` columns of C from `start` on that lie in `columns`.
template <bool IS_BLOCK, typename Mark>
__device__ void for_each_known_column(const WideRow<IS_BLOCK> &row, int64_t start, uint32_t count,
                                      Range columns, Mark mark) {
    uint32_t width = row.product.b.columns.width;
    NarrowIndices known_columns = {static_cast<char *>(row.product.c_columns.array) + start * width,
                                   width};
    if (row.has_windows())
        count = part_in(columns, {0, count}, known_columns).end;
    for (uint32_t first = IS_BLOCK ? WARP * warp_id() : 0; first < count;
         first += Group<IS_BLOCK>::size()) {
        uint32_t at = first + lane_id();
        mark(Word{known_columns[min(at, count - 1)], 0}, at < count);
    }
}

// Writes the tree's columns to C. Each thread lists its own run of them, so they go through `stage`
// where they fit, to reach C in whole lines.
template <bool IS_BLOCK>
__device__ void write_columns(const Product &product, BitTree<IS_BLOCK> &tree, int64_t start,
                              uint32_t *stage, uint32_t stage_size) {
    using Threads = Group<IS_BLOCK>;
    if (product.has_pattern) {
        tree.list_columns([](uint32_t, uint32_t) {});
    } else if (IS_BLOCK && tree.entries > stage_size) {
        tree.list_columns(
            [&](uint32_t at, uint32_t column) { product.c_columns.set(start + at, column); });
    } else {
        tree.list_columns([&](uint32_t at, uint32_t column) { stage[at] = column; });
        Threads::sync();
        for (uint32_t at = Threads::rank(); at < tree.entries; at += Threads::size())
            product.c_columns.set(start + at, stage[at]);
    }
    Threads::sync();
}

// Adds the products for the places in `slab` of a tree, whose columns C has from `start` on.
template <typename Sum, bool IS_BLOCK>
__device__ void add_products(const WideRow<IS_BLOCK> &row, const BitTree<IS_BLOCK> &tree,
                             int64_t start, Range slab, Sum *sums) {
    const Product &product = row.product;
    Share share = Group<IS_BLOCK>::share(row.entries, row.survey.products);
    Range places = slab, columns = {};
    // Atomics would add in any order, so each warp takes its own part of the slab instead.
    if (IS_BLOCK && product.deterministic) {
        uint32_t length = (slab.length() - 1) / (blockDim.x / WARP) + 1;
        places.first += warp_id() * length;
        places.end = min(places.first + length, slab.end);
        share = {};
        if (places.first >= places.end)
            return;
    }
    bool is_part = IS_BLOCK && (row.has_windows() || places.length() < tree.entries);
    if (is_part)
        columns = {uint32_t(product.c_columns[start + places.first]),
                   uint32_t(product.c_columns[start + places.end - 1]) + 1};
    for_each_product<Group<IS_BLOCK>::STEPS>(
        row.entries, share,
        [&](uint32_t entry) {
            Range range = product.b.row(product.a.columns[entry]);
            return is_part ? part_in(columns, range, product.b.columns) : range;
        },
        [&](uint32_t entry) { return value_of<Sum>(product.a, entry); },
        [&](uint32_t at, uint32_t) {
            return Term<Sum>{product.b.columns[at], value_of<Sum>(product.b, at)};
        },
        [&](Sum a, Term<Sum> b, Step step) {
            Sum *sum = &sums[tree.place_of(b.column) - slab.first];
            if (!IS_BLOCK || product.deterministic)
                return add_in_turns(sum, a * b.value, step);
            if (step.is_live)
                add_atomically(sum, a * b.value);
            __syncwarp();
        });
}

// Writes the values of the rows of one bin, and their columns unless C has its pattern already.
template <typename Sum, bool IS_BLOCK>
__global__ void OCCUPANCY(Group<IS_BLOCK>::MOST_THREADS, Group<IS_BLOCK>::OCCUPYING_WARPS)
    fill_wide_rows(Product product, const uint32_t *list, uint32_t count, uint32_t bytes,
                   uint32_t window_words, Sum alpha) {
    using Threads = Group<IS_BLOCK>;
    if (Threads::index() >= count)
        return;
    uint32_t index = list[Threads::index()];
    WideRow<IS_BLOCK> row = {product, product.a.row(index), product.surveys[index]};
    int64_t start = product.c_offsets[index], end = start + product.row_entries[index];
    const uint32_t *saved_masks =
        row.survey.first_mask == NOT_SAVED ? nullptr : product.saved_masks + row.survey.first_mask;
    row.for_each_window(window_words, [&](Range columns, int top_bits) {
        BitTree<IS_BLOCK> tree(Threads::memory(bytes), columns, top_bits);
        tree.build(UINT32_MAX, saved_masks, [&](bool is_leaf_level, auto mark) {
            if (product.has_pattern)
                for_each_known_column(row, start, uint32_t(end - start), columns, mark);
            else
                row.for_each_word(columns, is_leaf_level, mark);
        });
        uint32_t tree_bytes = (tree.node_count + 1) / 2 * sizeof(Node[2]);
        Sum *sums = reinterpret_cast<Sum *>(Threads::memory(bytes) + tree_bytes);
        uint32_t slab_size = (bytes - tree_bytes) / sizeof(Sum);
        write_columns(product, tree, start, reinterpret_cast<uint32_t *>(sums),
                      (bytes - tree_bytes) / 4);
        for (uint32_t first = 0; first < tree.entries; first += slab_size) {
            Range slab = {first, min(first + slab_size, tree.entries)};
            for (uint32_t i = Threads::rank(); i < slab.length(); i += Threads::size())
                sums[i] = {};
            Threads::sync();
            add_products(row, tree, start, slab, sums);
            Threads::sync();
            for (uint32_t i = Threads::rank(); i < slab.length(); i += Threads::size())
                static_cast<Sum *>(product.c_values)[start + first + i] = alpha * sums[i];
            if (!IS_BLOCK) // A warp's row has room for all of its sums.
                break;
        }
        start += tree.entries;
    });
}

} // namespace spgemm
