#include "matrix/product.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/value.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <omp.h>
#include <stdlib.h>

product_bounds product_measure(const spb_matrix *a, const spb_matrix *b) {
    int64_t products = 0, fewest = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : products, fewest) if (a->nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t longest = 0;
        for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
            int64_t inner = matrix_col(a, at);
            int64_t length = matrix_offset(b, inner + 1) - matrix_offset(b, inner);
            products += length;
            longest = max64(longest, length);
        }
        fewest += longest;
    }
    return (product_bounds){.products = products, .fewest_entries = fewest};
}

/* A thread has a bit for each column of C, and lists the words in which a row has set any. */
typedef struct {
    uint64_t *marks;
    int64_t *words, word_count;
} column_set;

static void mark_columns(const spb_matrix *a, const spb_matrix *b, int64_t row, column_set *set) {
    uint64_t *marks = set->marks;
    int64_t *words = set->words, count = 0;
    for (int64_t at = matrix_offset(a, row); at < matrix_offset(a, row + 1); at++) {
        int64_t inner = matrix_col(a, at), end = matrix_offset(b, inner + 1);
        for (int64_t from = matrix_offset(b, inner); from < end; from++) {
            int64_t col = matrix_col(b, from);
            uint64_t old_marks = marks[col >> 6];
            marks[col >> 6] = old_marks | UINT64_C(1) << (col & 63);
            words[count] = col >> 6;
            count += old_marks == 0;
        }
    }
    set->word_count = count;
}

/* Where the words lie close together, finding them again in order is faster than sorting them. */
static void sort_words(column_set *set) {
    enum { CLOSE_WORDS = 32 };
    int64_t lowest = INT64_MAX, highest = 0;
    for (int64_t i = 0; i < set->word_count; i++) {
        lowest = min64(lowest, set->words[i]);
        highest = max64(highest, set->words[i]);
    }
    if (highest - lowest > CLOSE_WORDS * set->word_count) {
        indices_sort(SPB_I64, set->words, set->word_count);
        return;
    }
    for (int64_t word = lowest, i = 0; word <= highest; word++) {
        set->words[i] = word;
        i += set->marks[word] != 0;
    }
}

/* Counts a row's columns, and lists them in `c`, if any. The set is empty before and after. */
static int64_t walk_row(const spb_matrix *a, const spb_matrix *b, int64_t row, column_set set,
                        spb_matrix *c) {
    int64_t length = 0;
    mark_columns(a, b, row, &set);
    if (c)
        sort_words(&set);
    for (const int64_t *word = set.words; word < set.words + set.word_count; word++)
        for (uint64_t *marks = &set.marks[*word]; *marks; *marks &= *marks - 1, length++)
            if (c)
                index_set(c->index, c->col_index, matrix_offset(c, row) + length,
                          64 * *word + __builtin_ctzll(*marks));
    return length;
}

/* Stops once it has met more than `most_entries`, and leaves in `entries` how many it has met. */
static spb_status walk_rows(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                            int64_t *entries, int64_t *lengths, spb_matrix *c, spb_error *error) {
    enum { BATCH = 64, PADDING = 16 }; /* The padding keeps threads out of each other's lines. */
    int64_t *sets, words = b->cols / 64 + PADDING;
    _Atomic int64_t total = 0;
    RETURN_IF_FAILED(ALLOC_ZEROED(sets, 2 * words * omp_get_max_threads(), error));
#pragma omp parallel for schedule(dynamic)
    for (int64_t first = 0; first < a->rows; first += BATCH) {
        int64_t *own_set = sets + 2 * words * omp_get_thread_num(), count = 0;
        column_set set = {.marks = (uint64_t *)own_set, .words = own_set + words};
        for (int64_t row = first; row < min64(first + BATCH, a->rows) && total <= most_entries;
             row++) {
            int64_t length = walk_row(a, b, row, set, c);
            count += length;
            if (lengths)
                lengths[row] = length;
        }
        total += count;
    }
    free(sets);
    *entries = total;
    return SPB_OK;
}

spb_status product_index(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                         spb_index *index, spb_error *error) {
    product_bounds bounds = product_measure(a, b);
    int64_t entries = bounds.fewest_entries;
    if (index_for(bounds.products) != index_for(entries))
        RETURN_IF_FAILED(
            walk_rows(a, b, min64(most_entries, INT32_MAX), &entries, NULL, NULL, error));
    *index = index_for(entries);
    return SPB_OK;
}

spb_matrix product_shaped(int64_t rows, const spb_matrix *b) {
    return (spb_matrix){.format = SPB_CSR,
                        .place = b->place,
                        .type = type_of_result(b->type),
                        .index = b->index,
                        .rows = rows,
                        .cols = b->cols};
}

spb_status product_make_room(spb_matrix *c, int64_t *lengths, spb_error *error) {
    int64_t entries = lengths_to_offsets(lengths, c->rows);
    if (!c->offsets || entries != c->nnz) {
        matrix_free(c);
        c->nnz = c->stored = entries;
        /* Indices that are too narrow would understate the memory that C needs. */
        spb_status status = matrix_check_index(c, error);
        if (status == SPB_OK)
            status = matrix_alloc(c, error);
        if (status != SPB_OK) {
            error_prefix(error, "C has %s entries", text_count(entries).text);
            return status;
        }
    }
    matrix_set_offsets(c, lengths, c->rows);
    return SPB_OK;
}

spb_status product_pattern(const spb_matrix *a, const spb_matrix *b, int64_t most_entries,
                           spb_matrix *c, spb_error *error) {
    spb_status status;
    int64_t *lengths = NULL, entries = product_measure(a, b).fewest_entries;
    *c = product_shaped(a->rows, b);
    TRY(ALLOC(lengths, a->rows + 1, error));
    if (entries <= most_entries)
        TRY(walk_rows(a, b, most_entries, &entries, lengths, NULL, error));
    if (entries > most_entries)
        TRY(FAIL(error, SPB_NO_MEMORY, "C has at least %s entries", text_count(entries).text));
    TRY(product_make_room(c, lengths, error));
    TRY(walk_rows(a, b, most_entries, &entries, NULL, c, error));
done:
    free(c->values);
    c->values = NULL;
    free(lengths);
    return status;
}
