/*
 * Sorted entries are copied. Others are dealt into buckets inside the CSR arrays, and each bucket
 * is then sorted, merged and written back. Every step is stable, so threads cannot change a sum.
 */
#include "matrix/coo_to_csr.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/turns.h"
#include "base/value.h"
#include "matrix/buckets.h"
#include "matrix/entry_sort.h"
#include "matrix/matrix.h"

#include <stdlib.h>

enum { WORTH_THREADS = 1 << 16 };

/* How much of the CSR is final. */
typedef struct {
    int64_t entries, rows;
} csr_extent;

typedef struct {
    spb_matrix *csr;
    buckets dealt;
    _Atomic int64_t next_bucket;
    turns order; /* guards what follows */
    csr_extent taken;
    spb_status status;
    spb_error *error;
} bucket_sort;

static entry_key key_at(const spb_matrix *coo, int64_t at) {
    return key_of(matrix_row(coo, at), matrix_col(coo, at));
}

static bool is_strictly_sorted(const spb_matrix *coo) {
    bool sorted = true;
#pragma omp parallel for reduction(&& : sorted) if (coo->nnz > WORTH_THREADS)
    for (int64_t start = 1; start < coo->nnz; start += WORTH_THREADS)
        for (int64_t at = start; sorted && at < min64(start + WORTH_THREADS, coo->nnz); at++)
            sorted = key_at(coo, at - 1) < key_at(coo, at);
    return sorted;
}

static void end_offsets(spb_matrix *csr, int64_t first_row) {
#pragma omp parallel for if (csr->rows - first_row > WORTH_THREADS)
    for (int64_t row = first_row; row <= csr->rows; row++)
        index_set(csr->index, csr->offsets, row, csr->nnz);
}

static void copy_sorted(const spb_matrix *coo, spb_matrix *csr) {
    memory_copy(csr->col_index, coo->col_index, (size_t)coo->nnz * index_size(coo->index));
    memory_copy(csr->values, coo->values, (size_t)coo->nnz * type_size(coo->type));
#pragma omp parallel for if (coo->nnz > WORTH_THREADS)
    for (int64_t at = 0; at < coo->nnz; at++)
        for (int64_t row = at ? matrix_row(coo, at - 1) + 1 : 0; row <= matrix_row(coo, at); row++)
            index_set(csr->index, csr->offsets, row, at);
    end_offsets(csr, matrix_row(coo, coo->nnz - 1) + 1);
}

static void load_bucket(spb_matrix csr, buckets dealt, int64_t start, int64_t count,
                        keyed_entry *entries) {
    for (int64_t i = 0; i < count; i++) {
        int64_t row = index_get(dealt.row_width, dealt.rows, start + i);
        entries[i].key = key_of(row, matrix_col(&csr, start + i));
        entries[i].value = value_get(csr.type, csr.values, start + i);
    }
}

static int64_t merge_duplicates(keyed_entry *entries, int64_t count) {
    int64_t kept = min64(count, 1);
    while (kept < count && entries[kept - 1].key != entries[kept].key)
        kept++;
    for (int64_t i = kept; i < count; i++) {
        if (entries[kept - 1].key == entries[i].key) {
            entries[kept - 1].value.re += entries[i].value.re;
            entries[kept - 1].value.im += entries[i].value.im;
        } else {
            entries[kept++] = entries[i];
        }
    }
    return kept;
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

/* A merged bucket moves down over earlier ones, which were all loaded before its turn came. */
static void finish_bucket(bucket_sort *job, int64_t bucket, keyed_entry *room,
                          const spb_error *lack_of_room) {
    int64_t start = job->dealt.starts[bucket], kept = 0;
    int64_t count = job->dealt.starts[bucket + 1] - start;
    keyed_entry *sorted = NULL;
    if (room) {
        load_bucket(*job->csr, job->dealt, start, count, room);
        sorted = entry_sort(room, room + count, count);
        kept = merge_duplicates(sorted, count);
    }
    turn_wait(&job->order, bucket);
    csr_extent at = job->taken;
    if (kept > 0)
        job->taken = (csr_extent){at.entries + kept, key_row(sorted[kept - 1].key) + 1};
    if (!room)
        job->status = FAIL(job->error, SPB_NO_MEMORY, "%s", lack_of_room->message);
    turn_end(&job->order);
    store_bucket(*job->csr, at, sorted, kept);
}

static void finish_buckets(bucket_sort *job) {
    keyed_entry *room = NULL;
    int64_t capacity = 0;
    spb_error error;
    for (int64_t bucket; (bucket = job->next_bucket++) < job->dealt.count;) {
        int64_t count = job->dealt.starts[bucket + 1] - job->dealt.starts[bucket];
        if (!room || count > capacity) {
            free(room);
            capacity = count + count / 2;
            room = memory_alloc(2 * capacity, sizeof *room, &error);
        }
        finish_bucket(job, bucket, room, &error);
    }
    free(room);
}

static void shrink(void **array, size_t bytes) {
    void *smaller = realloc(*array, bytes);
    if (smaller)
        *array = smaller;
}

static spb_status sort_and_merge(const spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    spb_status status = SPB_OK;
    bucket_sort job = {.csr = csr, .error = error};
    TRY(buckets_deal(coo, csr, &job.dealt, error));
#pragma omp parallel if (job.dealt.count > 1)
    finish_buckets(&job);
    TRY(job.status);
    csr->nnz = csr->stored = job.taken.entries;
    end_offsets(csr, job.taken.rows);
    if (csr->nnz < coo->nnz) {
        shrink(&csr->col_index, (size_t)csr->nnz * index_size(csr->index));
        shrink(&csr->values, (size_t)csr->nnz * type_size(csr->type));
    }
done:
    buckets_free(&job.dealt);
    return status;
}

spb_status coo_to_csr(const spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    spb_status status = SPB_OK;
    *csr = matrix_shaped(coo, (format_spec){.format = SPB_CSR}, coo->nnz);
    RETURN_IF_FAILED(matrix_alloc(csr, error));
    if (coo->nnz == 0)
        end_offsets(csr, 0);
    else if (is_strictly_sorted(coo))
        copy_sorted(coo, csr);
    else
        status = sort_and_merge(coo, csr, error);
    if (status != SPB_OK)
        matrix_free(csr);
    return status;
}
