/* The bounds come from a sample of (row, column) keys, so a huge row is split like any other. */
#include "matrix/buckets.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/pages.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/entry_sort.h"
#include "matrix/matrix.h"

#include <omp.h>
#include <stdlib.h>

enum { BUCKET_ENTRIES = 8192, MOST_BUCKETS = 2048, SAMPLES_PER_BUCKET = 32, BANDS = 1 << 16 };
enum { CACHE_LINE = 64 };

/* A key's bucket is the number of bounds at or below it. Bands of rows narrow the search. */
typedef struct {
    entry_key bounds[MOST_BUCKETS];
    uint16_t bounds_before_band[BANDS + 1];
    int band_shift;
} bucket_finder;

static spb_status sample_bounds(const spb_matrix *coo, int64_t count, entry_key *bounds,
                                spb_error *error) {
    int64_t samples = count * SAMPLES_PER_BUCKET;
    keyed_entry *sample;
    RETURN_IF_FAILED(ALLOC(sample, 2 * samples, error));
#pragma omp parallel for if (samples > 4096)
    for (int64_t i = 0; i < samples; i++) {
        int64_t at = random_below(0, (uint64_t)i, coo->nnz);
        sample[i] = (keyed_entry){.key = key_of(matrix_row(coo, at), matrix_col(coo, at))};
    }
    const keyed_entry *sorted = entry_sort(sample, sample + samples, samples);
    for (int64_t bucket = 1; bucket < count; bucket++)
        bounds[bucket - 1] = sorted[bucket * SAMPLES_PER_BUCKET].key;
    free(sample);
    return SPB_OK;
}

static void index_bands(bucket_finder *finder, int64_t rows, int64_t bounds) {
    int shift = 0;
    while (rows >> shift >= BANDS)
        shift++;
    finder->band_shift = shift;
    for (int64_t band = 0, before = 0; band <= (rows >> shift) + 1; band++) {
        while (before < bounds && key_row(finder->bounds[before]) >> shift < band)
            before++;
        finder->bounds_before_band[band] = (uint16_t)before;
    }
}

static inline int64_t bucket_of(const bucket_finder *finder, int64_t row, int64_t col) {
    const uint16_t *band = &finder->bounds_before_band[row >> finder->band_shift];
    int64_t first = band[0];
    for (int64_t left = band[1] - first; left > 0; left /= 2) {
        /* The difference's sign as a mask: a comparison would compile to a branch. */
        int64_t is_below = key_row(key_of(row, col) - finder->bounds[first + left / 2]) >> 63;
        first += ~is_below & (left - left / 2);
    }
    return first;
}

static void count_part(spb_matrix coo, const bucket_finder *finder, int64_t start, int64_t end,
                       int64_t *counts) {
    for (int64_t at = start; at < end; at++)
        counts[bucket_of(finder, matrix_row(&coo, at), matrix_col(&coo, at))]++;
}

/* Turns each part's counts into the places where it starts to write. */
static void place_parts(int64_t *places, int parts, buckets *dealt) {
    int64_t total = 0;
    for (int64_t bucket = 0; bucket < dealt->count; bucket++) {
        dealt->starts[bucket] = total;
        for (int part = 0; part < parts; part++) {
            int64_t count = places[part * dealt->count + bucket];
            places[part * dealt->count + bucket] = total;
            total += count;
        }
    }
    dealt->starts[dealt->count] = total;
}

/* The hardware cannot follow thousands of streams of stores. */
static inline void fetch_next_line(const void *array, int64_t at, size_t item_size) {
    __builtin_prefetch((const char *)array + (size_t)at * item_size + CACHE_LINE, 1, 2);
}

/* The structs are copies, so that the compiler knows that no store changes them. */
static void deal_part(spb_matrix coo, const bucket_finder *finder, int64_t start, int64_t end,
                      int64_t *places, spb_matrix csr, buckets dealt) {
    size_t value_size = type_size(coo.type);
    for (int64_t at = start; at < end; at++) {
        int64_t row = matrix_row(&coo, at), col = matrix_col(&coo, at);
        int64_t to = places[bucket_of(finder, row, col)]++;
        index_set(dealt.row_width, dealt.rows, to, row);
        index_set(coo.index, csr.col_index, to, col);
        value_move(value_size, csr.values, to, coo.values, at);
        fetch_next_line(dealt.rows, to, index_size(dealt.row_width));
        fetch_next_line(csr.col_index, to, index_size(coo.index));
        fetch_next_line(csr.values, to, value_size);
    }
}

static void deal(const spb_matrix *coo, const bucket_finder *finder, int parts, int64_t *places,
                 spb_matrix *csr, buckets *dealt) {
    pages_touch(dealt->rows, (size_t)coo->nnz * index_size(dealt->row_width));
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++)
        count_part(*coo, finder, part_start(coo->nnz, part, parts),
                   part_start(coo->nnz, part + 1, parts), places + part * dealt->count);
    place_parts(places, parts, dealt);
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++)
        deal_part(*coo, finder, part_start(coo->nnz, part, parts),
                  part_start(coo->nnz, part + 1, parts), places + part * dealt->count, *csr,
                  *dealt);
}

spb_status buckets_deal(const spb_matrix *coo, spb_matrix *csr, buckets *dealt, spb_error *error) {
    spb_status status = SPB_OK;
    bucket_finder *finder = NULL;
    int64_t *places = NULL;
    *dealt = (buckets){.count = min64(ceil_div(coo->nnz, BUCKET_ENTRIES), MOST_BUCKETS),
                       .row_width = index_for(coo->rows)};
    int parts = (int)min64(omp_get_max_threads(), dealt->count);
    size_t row_size = index_size(dealt->row_width);
    pages_touch(csr->col_index, (size_t)coo->nnz * index_size(csr->index));
    pages_touch(csr->values, (size_t)coo->nnz * type_size(csr->type));
    TRY(ALLOC(finder, 1, error));
    TRY(ALLOC_ZEROED(places, parts * dealt->count, error));
    TRY(ALLOC(dealt->starts, dealt->count + 1, error));
    dealt->rows = memory_alloc(coo->nnz, row_size, error);
    TRY(dealt->rows ? SPB_OK : SPB_NO_MEMORY);
    TRY(sample_bounds(coo, dealt->count, finder->bounds, error));
    index_bands(finder, coo->rows, dealt->count - 1);
    deal(coo, finder, parts, places, csr, dealt);
done:
    free(finder);
    free(places);
    return status;
}

void buckets_free(buckets *dealt) {
    free(dealt->starts);
    free(dealt->rows);
    *dealt = (buckets){0};
}
