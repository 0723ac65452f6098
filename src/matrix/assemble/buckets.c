/* Buckets are bounded by a sample of (row, column) keys, so a huge row is split like any other. */
#include "matrix/assemble/sorting.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <omp.h>
#include <stdlib.h>

enum { BUCKET_ENTRIES = 8192, MOST_BUCKETS = 2048, SAMPLES_PER_BUCKET = 32, BANDS = 1 << 16 };
enum { CACHE_LINE = 64, BLOCK = 256 };

/* A key's bucket is the number of bounds at or below it. Bands of rows narrow the search. */
typedef struct {
    entry_key bounds[MOST_BUCKETS];
    uint16_t bounds_before_band[BANDS + 1];
    int band_shift;
} bucket_finder;

typedef struct {
    entry_key key;
    int entry, bounds_left;
} search;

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

/* The binary searches advance side by side, so that none waits for its own last step. */
static void find_buckets(const spb_matrix *coo, const bucket_finder *finder, int64_t start,
                         int count, int bucket_of[restrict BLOCK]) {
    search searches[BLOCK];
    int pending = 0;
    for (int i = 0; i < count; i++) {
        int64_t row = matrix_row(coo, start + i);
        const uint16_t *band = &finder->bounds_before_band[row >> finder->band_shift];
        bucket_of[i] = band[0];
        searches[pending] = (search){.key = key_of(row, matrix_col(coo, start + i)),
                                     .entry = i,
                                     .bounds_left = band[1] - band[0]};
        pending += band[1] > band[0];
    }
    for (int still_pending = 0; pending > 0; pending = still_pending, still_pending = 0) {
        for (int i = 0; i < pending; i++) {
            search next = searches[i];
            int half = next.bounds_left / 2;
            /* The sign serves as a mask, because a comparison would compile to a branch. */
            int below =
                (int)(key_row(next.key - finder->bounds[bucket_of[next.entry] + half]) >> 63);
            bucket_of[next.entry] += ~below & (next.bounds_left - half);
            searches[still_pending] =
                (search){.key = next.key, .entry = next.entry, .bounds_left = half};
            still_pending += half > 0;
        }
    }
}

static void count_part(spb_matrix coo, const bucket_finder *finder, int64_t start, int64_t end,
                       int64_t *counts) {
    for (int bucket_of[BLOCK]; start < end; start += BLOCK) {
        int count = (int)min64(end - start, BLOCK);
        find_buckets(&coo, finder, start, count, bucket_of);
        for (int i = 0; i < count; i++)
            counts[bucket_of[i]]++;
    }
}

/* Turns each part's counts into the places where it starts to write. */
static void place_parts(int64_t *places, int parts, buckets *partition) {
    int64_t total = 0;
    for (int64_t bucket = 0; bucket < partition->count; bucket++) {
        partition->starts[bucket] = total;
        for (int part = 0; part < parts; part++) {
            int64_t count = places[part * partition->count + bucket];
            places[part * partition->count + bucket] = total;
            total += count;
        }
    }
    partition->starts[partition->count] = total;
}

/* The hardware cannot follow thousands of streams of stores. */
static inline void fetch_next_line(const void *array, int64_t at, size_t item_size) {
    __builtin_prefetch((const char *)array + (size_t)at * item_size + CACHE_LINE, 1, 2);
}

/* The structs are copies, so that the compiler knows that no store changes them. */
static void distribute_part(spb_matrix coo, const bucket_finder *finder, int64_t start, int64_t end,
                            int64_t *places, spb_matrix csr, buckets partition) {
    size_t value_size = type_size(coo.type);
    for (int bucket_of[BLOCK]; start < end; start += BLOCK) {
        int count = (int)min64(end - start, BLOCK);
        find_buckets(&coo, finder, start, count, bucket_of);
        for (int i = 0; i < count; i++) {
            int64_t to = places[bucket_of[i]]++;
            index_set(partition.row_width, partition.rows, to, matrix_row(&coo, start + i));
            index_set(coo.index, csr.col_index, to, matrix_col(&coo, start + i));
            value_move(value_size, csr.values, to, coo.values, start + i);
            fetch_next_line(partition.rows, to, index_size(partition.row_width));
            fetch_next_line(csr.col_index, to, index_size(coo.index));
            fetch_next_line(csr.values, to, value_size);
        }
    }
}

static void distribute(const spb_matrix *coo, const bucket_finder *finder, int parts,
                       int64_t *places, spb_matrix *csr, buckets *partition) {
    memory_touch(partition->rows, (size_t)coo->nnz * index_size(partition->row_width));
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++)
        count_part(*coo, finder, part_start(coo->nnz, part, parts),
                   part_start(coo->nnz, part + 1, parts), places + part * partition->count);
    place_parts(places, parts, partition);
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++)
        distribute_part(*coo, finder, part_start(coo->nnz, part, parts),
                        part_start(coo->nnz, part + 1, parts), places + part * partition->count,
                        *csr, *partition);
}

spb_status buckets_distribute(const spb_matrix *coo, spb_matrix *csr, buckets *partition,
                              spb_error *error) {
    spb_status status = SPB_OK;
    bucket_finder *finder = NULL;
    int64_t *places = NULL;
    *partition = (buckets){.count = min64(ceil_div(coo->nnz, BUCKET_ENTRIES), MOST_BUCKETS),
                           .row_width = index_for(coo->rows)};
    int parts = (int)min64(omp_get_max_threads(), partition->count);
    size_t row_size = index_size(partition->row_width);
    memory_touch(csr->col_index, (size_t)coo->nnz * index_size(csr->index));
    memory_touch(csr->values, (size_t)coo->nnz * type_size(csr->type));
    TRY(ALLOC(finder, 1, error));
    TRY(ALLOC_ZEROED(places, parts * partition->count, error));
    TRY(ALLOC(partition->starts, partition->count + 1, error));
    partition->rows = memory_alloc(coo->nnz, row_size, error);
    TRY(partition->rows ? SPB_OK : SPB_NO_MEMORY);
    TRY(sample_bounds(coo, partition->count, finder->bounds, error));
    index_bands(finder, coo->rows, partition->count - 1);
    distribute(coo, finder, parts, places, csr, partition);
done:
    free(finder);
    free(places);
    return status;
}
