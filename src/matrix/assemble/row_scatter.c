/* Sorts by counting. Each part of the entries has its own counter for every row. */
#include "matrix/assemble/sorting.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <omp.h>
#include <stdlib.h>

enum { SAMPLE = 1024, LOOK_AHEAD = 16, ROW_GROUPS = 256 };

/* The counters take at most this many bytes for each entry. */
enum { COUNTER_BYTES = 4 };

/* This sort is several times as fast as bucket_sort, so it wins with a third of the threads. */
enum { LEAST_THREAD_SHARE = 3 };

typedef struct {
    spb_matrix coo, csr;
    int parts;
    void *counters; /* Each part has one for each row: first a count, then a place to write. */
} scatter;

static bool starts_by_column(const spb_matrix *coo) {
    for (int64_t at = 1; at < min64(coo->nnz, SAMPLE); at++)
        if (matrix_col(coo, at - 1) > matrix_col(coo, at))
            return false;
    return true;
}

static inline int64_t counter(const scatter *job, int part, int64_t row) {
    return index_get(job->coo.index, job->counters, part * job->coo.rows + row);
}

static inline void set_counter(const scatter *job, int part, int64_t row, int64_t value) {
    index_set(job->coo.index, job->counters, part * job->coo.rows + row, value);
}

/* `job` is a copy here and below, so that the compiler knows that no store changes it. */
static void count_part(scatter job, int part) {
    int64_t end = part_start(job.coo.nnz, part + 1, job.parts);
    for (int64_t at = part_start(job.coo.nnz, part, job.parts); at < end; at++) {
        int64_t row = matrix_row(&job.coo, at);
        set_counter(&job, part, row, counter(&job, part, row) + 1);
    }
}

static int64_t count_group(scatter job, int group) {
    int64_t total = 0, end = part_start(job.coo.rows, group + 1, ROW_GROUPS);
    for (int part = 0; part < job.parts; part++)
        for (int64_t row = part_start(job.coo.rows, group, ROW_GROUPS); row < end; row++)
            total += counter(&job, part, row);
    return total;
}

static void place_group(scatter job, int group, int64_t place) {
    int64_t end = part_start(job.coo.rows, group + 1, ROW_GROUPS);
    for (int64_t row = part_start(job.coo.rows, group, ROW_GROUPS); row < end; row++) {
        index_set(job.csr.index, job.csr.offsets, row, place);
        for (int part = 0; part < job.parts; part++) {
            int64_t count = counter(&job, part, row);
            set_counter(&job, part, row, place);
            place += count;
        }
    }
}

static void counts_to_places(const scatter *job) {
    int64_t starts[ROW_GROUPS + 1] = {0};
#pragma omp parallel for if (job->parts > 1)
    for (int group = 0; group < ROW_GROUPS; group++)
        starts[group + 1] = count_group(*job, group);
    for (int group = 0; group < ROW_GROUPS; group++)
        starts[group + 1] += starts[group];
#pragma omp parallel for if (job->parts > 1)
    for (int group = 0; group < ROW_GROUPS; group++)
        place_group(*job, group, starts[group]);
    index_set(job->csr.index, job->csr.offsets, job->csr.rows, job->csr.nnz);
}

static inline void move_entries(scatter job, int part) {
    size_t width = index_size(job.coo.index), value_size = type_size(job.coo.type);
    int64_t end = part_start(job.coo.nnz, part + 1, job.parts);
    for (int64_t at = part_start(job.coo.nnz, part, job.parts); at < end; at++) {
        int64_t later_place =
            counter(&job, part, matrix_row(&job.coo, min64(at + LOOK_AHEAD, end - 1)));
        __builtin_prefetch((char *)job.csr.col_index + (size_t)later_place * width, 1);
        __builtin_prefetch((char *)job.csr.values + (size_t)later_place * value_size, 1);
        int64_t row = matrix_row(&job.coo, at), to = counter(&job, part, row);
        set_counter(&job, part, row, to + 1);
        index_set(job.coo.index, job.csr.col_index, to, matrix_col(&job.coo, at));
        value_move(value_size, job.csr.values, to, job.coo.values, at);
    }
}

/* The usual types get their own copy of the loop, with no tests of a type in it. */
__attribute__((flatten)) static void move_part(scatter job, int part) {
    if (job.coo.index == SPB_I32 && job.coo.type == SPB_F64) {
        job.coo.index = SPB_I32;
        job.coo.type = SPB_F64;
        move_entries(job, part);
    } else {
        move_entries(job, part);
    }
}

static bool has_sorted_rows(spb_matrix csr) {
    int disorder = 0;
#pragma omp parallel for firstprivate(csr) reduction(| : disorder) if (csr.nnz > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t at = matrix_offset(&csr, row) + 1; at < matrix_offset(&csr, row + 1); at++)
            disorder |= matrix_col(&csr, at - 1) >= matrix_col(&csr, at);
    return !disorder;
}

bool row_scatter(const spb_matrix *coo, spb_matrix *csr) {
    int64_t width = (int64_t)index_size(coo->index);
    int64_t threads = coo->nnz > PARALLEL_ENTRIES ? omp_get_max_threads() : 1;
    scatter job = {.coo = *coo,
                   .csr = *csr,
                   .parts = (int)min64(threads, coo->nnz * COUNTER_BYTES / width / coo->rows)};
    if (job.parts < ceil_div(threads, LEAST_THREAD_SHARE) || !starts_by_column(coo))
        return false;
    memory_touch(csr->col_index, (size_t)(coo->nnz * width));
    memory_touch(csr->values, (size_t)coo->nnz * type_size(csr->type));
    spb_error no_memory; /* bucket_sort will run out of memory too, and report it. */
    job.counters = memory_zeroed(job.parts * coo->rows, (size_t)width, &no_memory);
    if (!job.counters)
        return false;
#pragma omp parallel for if (job.parts > 1)
    for (int part = 0; part < job.parts; part++)
        count_part(job, part);
    counts_to_places(&job);
#pragma omp parallel for if (job.parts > 1)
    for (int part = 0; part < job.parts; part++)
        move_part(job, part);
    free(job.counters);
    return has_sorted_rows(*csr);
}
