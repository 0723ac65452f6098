/* Distributes entries into buckets inside the CSR arrays, then sorts and merges each bucket. */
#include "matrix/assemble/sorting.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/turns.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <stdlib.h>

enum { MEAN_BUCKETS_IN_A_PORTION = 2 };

/* So many entries and rows of the CSR are final. */
typedef struct {
    int64_t entries, rows;
} csr_extent;

typedef struct {
    spb_matrix *csr;
    buckets partition;
    _Atomic int64_t next_bucket;
    turns order; /* The turns guard the fields below. */
    csr_extent extent;
    spb_status status;
    spb_error *error;
} sort_job;

static void load_bucket(spb_matrix csr, buckets partition, int64_t start, int64_t count,
                        keyed_entry *entries) {
    for (int64_t i = 0; i < count; i++) {
        int64_t row = index_get(partition.row_width, partition.rows, start + i);
        entries[i].key = key_of(row, matrix_col(&csr, start + i));
        entries[i].value = value_get(csr.type, csr.values, start + i);
    }
}

static int64_t merge_duplicates(keyed_entry *entries, int64_t count) {
    int64_t distinct = min64(count, 1);
    while (distinct < count && entries[distinct - 1].key != entries[distinct].key)
        distinct++;
    for (int64_t i = distinct; i < count; i++) {
        if (entries[distinct - 1].key == entries[i].key) {
            entries[distinct - 1].value.re += entries[i].value.re;
            entries[distinct - 1].value.im += entries[i].value.im;
        } else {
            entries[distinct++] = entries[i];
        }
    }
    return distinct;
}

static void store_bucket(spb_matrix csr, csr_extent at, const keyed_entry *entries, int64_t count) {
    for (int64_t i = 0; i < count; i++, at.entries++) {
        for (; at.rows <= key_row(entries[i].key); at.rows++)
            index_set(csr.index, csr.offsets, at.rows, at.entries);
        index_set(csr.index, csr.col_index, at.entries, key_col(entries[i].key));
        if (csr.type == SPB_C128)
            ((spb_scalar *)csr.values)[at.entries] = entries[i].value;
        else
            ((double *)csr.values)[at.entries] = entries[i].value.re;
    }
}

/* The buffer holds twice `capacity` entries, because the sort needs a spare copy. */
typedef struct {
    keyed_entry *entries;
    int64_t capacity;
} sort_buffer;

static spb_status enlarge(sort_buffer *buffer, int64_t distinct, int64_t capacity,
                          spb_error *error) {
    keyed_entry *larger;
    RETURN_IF_FAILED(ALLOC(larger, 2 * capacity, error));
    if (buffer->entries)
        memcpy(larger, buffer->entries, (size_t)distinct * sizeof *larger);
    free(buffer->entries);
    *buffer = (sort_buffer){.entries = larger, .capacity = capacity};
    return SPB_OK;
}

/*
 * Only duplicates can make a bucket far larger than the mean, so such a one is taken in portions,
 * each merged into those before it. The sort is stable, so the sums keep their order.
 */
static spb_status sort_bucket(const sort_job *job, int64_t bucket, sort_buffer *buffer,
                              keyed_entry **sorted, int64_t *distinct, spb_error *error) {
    int64_t start = job->partition.starts[bucket], end = job->partition.starts[bucket + 1];
    int64_t portion = MEAN_BUCKETS_IN_A_PORTION *
                      ceil_div(job->partition.starts[job->partition.count], job->partition.count);
    for (int64_t count; start < end; start += count) {
        count = min64(end - start, max64(portion, *distinct));
        int64_t total = *distinct + count;
        if (!buffer->entries || total > buffer->capacity)
            RETURN_IF_FAILED(enlarge(buffer, *distinct, total + total / 2, error));
        load_bucket(*job->csr, job->partition, start, count, buffer->entries + *distinct);
        *sorted = entry_sort(buffer->entries, buffer->entries + total, total);
        *distinct = merge_duplicates(*sorted, total);
        if (start + count < end)
            memmove(buffer->entries, *sorted, (size_t)*distinct * sizeof **sorted);
    }
    return SPB_OK;
}

/* A merged bucket moves down over earlier ones, which were all loaded before its turn came. */
static void finish_bucket(sort_job *job, int64_t bucket, sort_buffer *buffer) {
    keyed_entry *sorted = NULL;
    int64_t distinct = 0;
    spb_error error;
    spb_status status = sort_bucket(job, bucket, buffer, &sorted, &distinct, &error);
    distinct = status == SPB_OK ? distinct : 0;
    turn_wait(&job->order, bucket);
    csr_extent at = job->extent;
    if (distinct > 0)
        job->extent = (csr_extent){.entries = at.entries + distinct,
                                   .rows = key_row(sorted[distinct - 1].key) + 1};
    if (status != SPB_OK)
        job->status = FAIL(job->error, status, "%s", error.message);
    turn_end(&job->order);
    store_bucket(*job->csr, at, sorted, distinct);
}

static void finish_buckets(sort_job *job) {
    sort_buffer buffer = {0};
    for (int64_t bucket; (bucket = job->next_bucket++) < job->partition.count;)
        finish_bucket(job, bucket, &buffer);
    free(buffer.entries);
}

static void shrink(void **array, size_t bytes) {
    void *smaller = realloc(*array, bytes);
    if (smaller)
        *array = smaller;
}

spb_status bucket_sort(const spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    spb_status status = SPB_OK;
    sort_job job = {.csr = csr, .error = error};
    TRY(buckets_distribute(coo, csr, &job.partition, error));
#pragma omp parallel if (job.partition.count > 1)
    finish_buckets(&job);
    TRY(job.status);
    csr->nnz = csr->stored = job.extent.entries;
    for (int64_t row = job.extent.rows; row <= csr->rows; row++)
        index_set(csr->index, csr->offsets, row, csr->nnz);
    if (csr->nnz < coo->nnz) {
        shrink(&csr->col_index, (size_t)csr->nnz * index_size(csr->index));
        shrink(&csr->values, (size_t)csr->nnz * type_size(csr->type));
    }
done:
    free(job.partition.starts);
    free(job.partition.rows);
    return status;
}
