// The host's side of SpGEMM: a pass that counts the entries of each row of C, and one that fills
// them in. The host waits for C's size, and once before that if some rows are wide.
#pragma once

#include "kernels/cuda/layout/layout.cuh"
#include "kernels/cuda/spgemm/offsets.cuh"
#include "kernels/cuda/spgemm/resources.cuh"
#include "kernels/cuda/spgemm/short_rows.cuh"
#include "kernels/cuda/spgemm/wide_rows.cuh"

namespace spgemm {

template <typename Half>
__device__ void widen(int64_t at, const Half *halves, float *floats) {
    floats[at] = float(halves[at]);
}

// Halves become floats first, which spares the kernels two more instances.
inline void widen_values(const spb_matrix &matrix, float *floats, void *stream) {
    if (matrix.type == SPB_F16)
        for_each_on<widen<__half>>(stream, matrix.nnz, matrix.values, floats);
    else
        for_each_on<widen<__nv_bfloat16>>(stream, matrix.nnz, matrix.values, floats);
}

// Calls `function` with a zero of C's type, which is never a half.
template <typename Function>
void with_sum_type(spb_type type, Function function) {
    with_value_type(type, [&](auto value) { function(SumOf<decltype(value)>{}); });
}

class Multiplier {
  public:
    Multiplier(const spb_problem &problem, bool deterministic, bool keeps_pattern)
        : batch_rows(max64(problem.a->rows, 1)) {
        product.deterministic = deterministic;
        product.keeps_targets = keeps_pattern;
        CHECKED(gpu_attribute, cudaDevAttrMultiProcessorCount, &multiprocessors);
        int most_bytes;
        CHECKED(gpu_attribute, cudaDevAttrMaxSharedMemoryPerBlockOptin, &most_bytes);
        most_bytes -= STATIC_SHARED_BYTES;
        auto fitted = [=](row_bin bin) {
            return row_bin{bin.threads, min(bin.bytes, most_bytes), bin.products};
        };
        std::transform(COUNTING_BINS, std::end(COUNTING_BINS), bins.counting, fitted);
        std::transform(FILLING_BINS, std::end(FILLING_BINS), bins.filling, fitted);
        bins.window_words = most_bytes / sizeof(Node) * 2 / 3; // The rest is for sums.
        CHECKED(allow_all_shared_memory, count_wide_rows<true>);
        CHECKED_CUDA(cudaFuncSetAttribute, count_short_rows, CARVEOUT, HASH_CARVEOUT);
        with_sum_type(problem.a->type, [&](auto sum) {
            bins.sum_bytes = sizeof sum;
            CHECKED(allow_all_shared_memory, (fill_wide_rows<decltype(sum), true>));
        });
    }

    // Finds C's pattern and values. If the workspace does not fit, it takes the rows in batches.
    void multiply(const spb_problem &problem) {
        product.has_pattern = false;
        for (;; batch_rows = ceil_div(batch_rows, 4))
            try {
                size_c(problem, count_all_rows(problem));
                return fill_all_rows(problem);
            } catch (const WorkspaceShortage &shortage) {
                drop_workspace();
                if (batch_rows > FEWEST_BATCH_ROWS)
                    continue;
                batch_rows = max64(problem.a->rows, 1); // The shortage may pass.
                throw Failure(shortage);
            }
    }
    // Finds new values for the pattern of the last product.
    void multiply_again(const spb_problem &problem) {
        product.has_pattern = true;
        fill_all_rows(problem);
    }
    // With C's pattern known, B's words are not needed again.
    void drop_words() {
        word_memory.drop();
    }
    int64_t workspace_bytes() const {
        return row_memory.size() + target_memory.size() + wide_memory.size() + word_memory.size() +
               value_memory.size();
    }

  private:
    static constexpr auto CARVEOUT = cudaFuncAttributePreferredSharedMemoryCarveout;
    static constexpr int STATIC_SHARED_BYTES = 1024, FEWEST_BATCH_ROWS = 256;

    Product product = {};
    Bins bins = {};
    int multiprocessors = 0, row_bits = 0;
    int64_t batch_rows, c_entries = 0;
    bool has_row_tables = false; // The tables describe all rows of the last product.
    uint32_t *filling_lists = nullptr;
    PinnedTally tally;
    SideStreams side_streams;
    Workspace row_memory, target_memory, wide_memory, word_memory, value_memory;
    Buffer c_offsets, c_entry_memory;

    void drop_workspace() {
        for (Workspace *memory :
             {&row_memory, &target_memory, &wide_memory, &word_memory, &value_memory})
            memory->drop();
        has_row_tables = false;
    }

    void select_rows(const spb_problem &problem, int64_t first_row) {
        auto factor = [](const spb_matrix &matrix, int64_t first) {
            uint32_t width = index_size(matrix.index);
            return Factor{{static_cast<char *>(matrix.offsets) + first * width, width},
                          {static_cast<char *>(matrix.col_index), width},
                          matrix.values};
        };
        const spb_matrix &a = *problem.a, &b = *problem.b;
        product.a = factor(a, first_row);
        product.b = factor(b, 0);
        product.rows = uint32_t(min64(batch_rows, a.rows - first_row));
        product.cols = uint32_t(b.cols);
        product.c_offsets = {c_offsets.data() + first_row * index_size(a.index), a.index};
        product.repeats_keys = a.nnz >= READ_FIRST_LENGTH * a.rows;
        product.tile_bits =
            max(bits_below(SCAN_THREADS), bits_below(product.rows / MOST_TILES + 1));

        double row_products = double(a.nnz) / max64(a.rows, 1) * b.nnz / max64(b.rows, 1);
        product.target_capacity =
            product.rows * int64_t(fmin(row_products * TARGET_ROOM / 100 + 1, SHORT_ROW_PRODUCTS));
        double warp_rows = row_products > SHORT_ROW_PRODUCTS ? double(WARP_WIDE_ROWS)
                                                             : WARP_PRODUCTS / (row_products + 1);
        warp_rows = fmin(warp_rows, product.rows / FEWEST_WARPS);
        // A key has 31 bits for a column and for one of its warp's rows.
        row_bits = min(ilogb(fmin(fmax(warp_rows, 1), WARP)), 31 - bits_below(b.cols));
    }

    Grid short_row_grid() const {
        return {ceil_div(product.rows, HASH_WARPS << row_bits), HASH_WARPS * WARP};
    }
    static Grid wide_row_grid(row_bin bin, int64_t rows, uint32_t bytes) {
        int groups = bin.threads == WARP ? TREE_WARPS : 1;
        return {ceil_div(rows, groups), unsigned(groups * bin.threads), size_t(groups) * bytes};
    }

    void scan(void *stream, int64_t first_offset, uint32_t *lists, uint32_t list_size,
              uint32_t *list_lengths) {
        enqueue(stream, scan_rows, {(product.rows >> product.tile_bits) + 1, SCAN_THREADS}, product,
                first_offset, lists, list_size, list_lengths);
        tally.fetch(product.tally, stream);
    }

    // Writes C's offsets for the selected rows, and returns the last.
    int64_t count_rows(const spb_problem &problem, int64_t first_offset) {
        row_memory.hold(array_of(product.tally, 1), array_of(product.row_entries, product.rows),
                        array_of(product.row_bins, product.rows),
                        array_of(product.row_targets, product.rows),
                        array_of(bins.counting_lists[0], product.rows));
        // The room for targets is an estimate, and the pass runs again if that proves too small.
        for (;; product.target_capacity = tally->short_products) {
            target_memory.hold(array_of(product.targets, product.target_capacity));
            CHECKED_CUDA(cudaMemsetAsync, product.tally, 0, sizeof(Tally),
                         cudaStream_t(problem.stream));
            enqueue(problem.stream, count_short_rows, short_row_grid(), product, row_bits);
            scan(problem.stream, first_offset, bins.counting_lists[0], 0,
                 product.tally->counting_rows);
            if (int64_t(tally->short_products) <= product.target_capacity)
                break;
        }
        int64_t wide_rows = tally->counting_rows[0];
        if (wide_rows == 0)
            return tally->entries;

        wide_memory.hold(array_of(product.surveys, product.rows),
                         array_of(filling_lists, FILLING_BIN_COUNT * wide_rows));
        // The lists for counting are done with before those for filling are written.
        for (int i = 1; i < COUNTING_BIN_COUNT; i++)
            bins.counting_lists[i] = filling_lists + i * wide_rows;
        bins.weight = wide_rows < MANY_WIDE_ROWS ? FEW_ROWS_WEIGHT : 1;
        // Trees are saved in the room that the targets have left.
        int64_t first_mask = ceil_div(tally->short_products, sizeof(uint32_t));
        product.saved_masks = reinterpret_cast<uint32_t *>(product.targets) + first_mask;
        product.mask_capacity =
            min64(ceil_div(product.target_capacity, sizeof(uint32_t)) - first_mask, NOT_SAVED);
        turn_b_into_words(problem);
        for (int i = 0; i < COUNTING_BIN_COUNT; i++) {
            // The host does not wait to learn how many rows are passed on to the bins of blocks.
            row_bin bin = bins.counting[i];
            int64_t groups =
                i == 0 ? wide_rows : min64(wide_rows, multiprocessors * 4096 / bin.threads);
            enqueue(problem.stream, i == 0 ? count_wide_rows<false> : count_wide_rows<true>,
                    wide_row_grid(bin, groups, bin.bytes), product, bins, i, bins.counting_lists[i],
                    bin.bytes);
        }
        scan(problem.stream, first_offset, filling_lists, wide_rows, product.tally->filling_rows);
        return tally->entries;
    }

    void turn_b_into_words(const spb_problem &problem) {
        const spb_matrix &b = *problem.b;
        product.word_columns = product.b.columns;
        product.word_ends = {product.b.offsets.array + product.b.offsets.width,
                             product.b.offsets.width};
        product.has_masks = false;
        if (int64_t(tally->wide_products) < WORD_ENTRY_REUSE * b.nnz + WORD_ROW_REUSE * b.rows ||
            batch_rows < problem.a->rows)
            return;
        Word *words;
        uint32_t *word_ends;
        try {
            word_memory.hold(array_of(words, b.nnz), array_of(word_ends, b.rows));
        } catch (const WorkspaceShortage &) {
            return; // The words only save time.
        }
        for_each_on<make_words>(problem.stream, b.rows * WARP, product.b, words, word_ends);
        product.word_columns = {reinterpret_cast<char *>(words), sizeof *words};
        product.word_ends = {reinterpret_cast<char *>(word_ends), sizeof *word_ends};
        product.has_masks = true;
    }

    int64_t count_all_rows(const spb_problem &problem) {
        c_offsets.hold((problem.a->rows + 1) * index_size(problem.a->index));
        int64_t entries = 0;
        for (int64_t first = 0; first < max64(problem.a->rows, 1); first += batch_rows) {
            select_rows(problem, first);
            entries = count_rows(problem, entries);
        }
        has_row_tables = batch_rows >= problem.a->rows;
        return entries;
    }

    // C takes the workspace's memory if it must.
    void size_c(const spb_problem &problem, int64_t entries) {
        spb_index index = problem.a->index;
        short_text count = text_count(entries);
        if (index == SPB_I32 && entries > INT32_MAX)
            decline(text_printf("C has %s entries, which need 64-bit indices", count.text).text);
        int64_t value_bytes = round_up(entries * bins.sum_bytes, 256);
        for (bool is_last_try : {false, true})
            try {
                c_entry_memory.hold(value_bytes + entries * index_size(index));
                break;
            } catch (Failure &failure) {
                drop_workspace();
                error_prefix(&failure.error, "C has %s entries", count.text);
                if (is_last_try)
                    throw;
            }
        c_entries = entries;
        product.c_values = c_entry_memory.data();
        product.c_columns = {c_entry_memory.data() + value_bytes, index};
    }

    void fill_all_rows(const spb_problem &problem) {
        const spb_matrix &a = *problem.a, &b = *problem.b;
        float *a_floats = nullptr, *b_floats = nullptr;
        if (type_size(a.type) == sizeof(__half)) {
            value_memory.hold(array_of(a_floats, a.nnz), array_of(b_floats, b.nnz));
            widen_values(a, a_floats, problem.stream);
            widen_values(b, b_floats, problem.stream);
        }
        for (int64_t first = 0, offset = 0; first < a.rows; first += batch_rows) {
            select_rows(problem, first);
            if (!has_row_tables)
                offset = count_rows(problem, offset);
            if (a_floats)
                product.a.values = a_floats, product.b.values = b_floats;
            with_sum_type(a.type, [&](auto sum) {
                fill_rows(problem.stream, from_scalar<decltype(sum)>(problem.alpha));
            });
        }
        has_row_tables = batch_rows >= a.rows;
        spb_matrix &c = *problem.c;
        c.nnz = c.stored = c_entries;
        c.offsets = c_offsets.data();
        c.col_index = product.c_columns.array;
        c.values = product.c_values;
    }

    // The bins run side by side, the widest first, so that no row is left to run alone at the end.
    template <typename Sum>
    void fill_rows(void *stream, Sum alpha) {
        int64_t wide_rows = tally->counting_rows[0];
        int launches = (wide_rows < product.rows) +
                       int(std::count_if(tally->filling_rows, std::end(tally->filling_rows),
                                         [](uint32_t rows) { return rows > 0; }));
        side_streams.fork(stream, launches);
        for (int i = FILLING_BIN_COUNT - 1; i >= 0; i--)
            if (uint32_t rows = tally->filling_rows[i]; rows > 0) {
                row_bin bin = bins.filling[i];
                uint32_t bytes = round_up(min64(tally->filling_bytes[i], bin.bytes), sizeof(uint4));
                enqueue(side_streams.next(),
                        bin.threads == WARP ? fill_wide_rows<Sum, false>
                                            : fill_wide_rows<Sum, true>,
                        wide_row_grid(bin, rows, bytes), product, filling_lists + i * wide_rows,
                        rows, bytes, bins.window_words, alpha);
            }
        bool has_places = product.has_pattern && has_row_tables;
        if (wide_rows < product.rows)
            enqueue(side_streams.next(),
                    has_places ? fill_short_rows<Sum, true> : fill_short_rows<Sum, false>,
                    short_row_grid(), product, row_bits, alpha);
        side_streams.join();
    }
};

} // namespace spgemm
