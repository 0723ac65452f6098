/*
 * Gustavson's algorithm sums a row of C in a dense array, and then sorts the row's columns. Here a
 * bitmap marks those columns, so only its nonzero words need sorting, and neighbouring columns fall
 * into one word. `reuse-det` keeps C's pattern, so its runs neither count, mark nor sort.
 * Prior art: dense accumulators in Patwary et al., doi:10.1007/978-3-319-20119-1_4.
 */
#include "kernels/common/gustavson.h"
#include "kernels/cpu/common/portable.h"

/* Sets a column's bit and, without a branch, lists its word if new. Returns the list's length. */
ALWAYS_INLINE int64_t mark(uint64_t *marks, int64_t *list, int64_t word_count, int64_t col) {
    uint64_t old_marks = marks[col >> 6];
    marks[col >> 6] = old_marks | UINT64_C(1) << (col & 63);
    list[word_count] = col >> 6;
    return word_count + (old_marks == 0);
}

static void shell_sort(int64_t *items, int64_t count) {
    for (int64_t gap = count / 8 | 1;; gap = gap / 3 | 1) {
        for (int64_t i = gap; i < count; i++) {
            int64_t item = items[i], hole = i;
            for (; hole >= gap && items[hole - gap] > item; hole -= gap)
                items[hole] = items[hole - gap];
            items[hole] = item;
        }
        if (gap == 1)
            return;
    }
}

/* Sorts the list of nonzero words. Where they lie close together, scanning the bitmap is faster. */
static void sort_words(const row_scratch *scratch, int64_t word_count) {
    enum { WORDS_PER_SORTED_ITEM = 32 };
    int64_t first = INT64_MAX, last = 0;
    for (int64_t i = 0; i < word_count; i++) {
        first = min64(first, scratch->list[i]);
        last = max64(last, scratch->list[i]);
    }
    if (word_count < 16 || last - first > word_count * WORDS_PER_SORTED_ITEM) {
        shell_sort(scratch->list, word_count);
        return;
    }
    for (int64_t word = first, count = 0; word <= last; word++) {
        scratch->list[count] = word;
        count += scratch->marks[word] != 0;
    }
}

#define TEMPLATE "kernels/cpu/spgemm/spgemm_loop.h"
#include "kernels/common/each_type.h"

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    static const gustavson_method method = {
        .count = TYPED_TABLE(count), .fill = TYPED_TABLE(fill), .refill = TYPED_TABLE(refill)};
    (void)kernel;
    return gustavson_prepare(&method, problem->threads, problem, plan, error);
}

static spb_status prepare_pattern(const spb_kernel *kernel, const spb_problem *problem,
                                  spb_plan *plan, spb_error *error) {
    plan->keeps_pattern = true;
    spb_status status = prepare(kernel, problem, plan, error);
    return status == SPB_OK ? gustavson_run(problem, plan->state, error) : status;
}

const spb_kernel cpu_spgemm_kernels[] = {
    {PORTABLE_KERNEL(SPB_SPGEMM, SPB_CSR, 0), .prepare = prepare, .run = gustavson_run,
     .release = gustavson_release},
    {.backend = "cpu",
     .alg = "reuse-det",
     .op = SPB_SPGEMM,
     .format = SPB_CSR,
     .place = SPB_HOST,
     .types = SPB_ALL_TYPES,
     .indices = SPB_ALL_INDICES,
     .flags = SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_THREADED,
     .parameter = ISA_PORTABLE,
     .prepare = prepare_pattern,
     .run = gustavson_refill,
     .release = gustavson_release},
    {0},
};
