/*
 * In the matrix's own order, rows that share columns may lie far apart, so that each row of x comes
 * from memory several times. Here rows that are neighbours in the matrix's graph form a cluster,
 * whose rows of x fit the L2. A model of that cache chooses between the two orders, and lists the
 * misses that remain.
 * Prior art: the breadth-first order of Cuthill and McKee, 1969, and Toledo's use of it for the
 * cache in IBM J. Res. Dev. 41(6), 1997.
 */
#include "kernels/cpu/spmm/row_order.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/value.h"
#include "kernels/cpu/common/portable.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_BYTES = 512 << 10,   /* The model leaves the rest of the L2 to A and y. */
    CLUSTER_BYTES = 256 << 10, /* A cluster's own rows of x have this many bytes. */
    WINDOW_ROWS = 32,
    NO_CLUSTER = -1
};

typedef struct {
    const int32_t *offsets, *columns;
    int64_t rows, cols, x_bytes;
} pattern;

/* Grows each cluster breadth first. Its seed is the oldest row that an earlier cluster touched. */
static int32_t grow_clusters(const pattern *a, int32_t *clusters, int32_t *queue, int32_t *seeds) {
    enum { QUEUED_AS_SEED = -2 };
    int64_t size = max64(1, CLUSTER_BYTES / a->x_bytes), next_seed = 0, seed_count = 0,
            next_row = 0;
    int32_t cluster = 0;
    memset(clusters, 0xff, a->rows * sizeof *clusters);
    for (int64_t rows_left = a->rows; rows_left > 0; cluster++) {
        int64_t head = 0, count = 0;
        while (head < count || count < min64(size, rows_left)) {
            if (head == count) {
                int32_t seed = next_seed < seed_count ? seeds[next_seed++] : (int32_t)next_row++;
                if (clusters[seed] >= 0)
                    continue;
                clusters[seed] = cluster;
                queue[count++] = seed;
            }
            int32_t row = queue[head++];
            for (int32_t at = a->offsets[row]; at < a->offsets[row + 1]; at++) {
                int32_t neighbour = a->columns[at];
                if (clusters[neighbour] < 0 && count < size) {
                    clusters[neighbour] = cluster;
                    queue[count++] = neighbour;
                } else if (clusters[neighbour] == NO_CLUSTER) {
                    clusters[neighbour] = QUEUED_AS_SEED;
                    seeds[seed_count++] = neighbour;
                }
            }
        }
        rows_left -= count;
    }
    return cluster;
}

/* Within a cluster the rows keep their order, so that x and y are still read in stretches. */
static spb_status list_by_cluster(const pattern *a, int32_t *rows, spb_error *error) {
    spb_status status;
    int32_t *clusters = NULL, *starts = NULL;
    TRY(ALLOC(clusters, a->rows, error));
    TRY(ALLOC(starts, a->rows + 1, error));
    int32_t count = grow_clusters(a, clusters, rows, starts);
    memset(starts, 0, ((size_t)count + 1) * sizeof *starts);
    for (int64_t row = 0; row < a->rows; row++)
        starts[clusters[row] + 1]++;
    for (int32_t cluster = 0; cluster < count; cluster++)
        starts[cluster + 1] += starts[cluster];
    for (int32_t row = 0; row < a->rows; row++)
        rows[starts[clusters[row]]++] = row;
done:
    free(clusters);
    free(starts);
    return status;
}

/*
 * Lists the visits of `rows`, or of the matrix's own order for NULL, and their misses if there is
 * an array for them. The model's cache drops the row of x that it loaded first. Returns the number
 * of misses. `load_times` is scratch.
 */
static int64_t simulate(const pattern *a, const int32_t *rows, int32_t *load_times,
                        row_order *order) {
    int32_t capacity = (int32_t)max64(1, CACHE_BYTES / a->x_bytes), misses = 0;
    for (int64_t col = 0; col < a->cols; col++)
        load_times[col] = -capacity - 1;
    for (int32_t i = 0; i < a->rows; i++) {
        int32_t row = rows ? rows[i] : i;
        row_visit visit = {row, a->offsets[row], a->offsets[row + 1], misses};
        order->visits[i] = visit;
        for (int32_t at = visit.first_entry; at < visit.end_entry; at++)
            if (load_times[a->columns[at]] < misses - capacity) {
                if (order->misses)
                    order->misses[misses] = a->columns[at];
                load_times[a->columns[at]] = misses++;
            }
    }
    for (int64_t i = 0; i <= LOOKAHEAD_VISITS; i++)
        order->visits[a->rows + i] = (row_visit){.first_miss = misses};
    return misses;
}

static int longest_first(const void *left, const void *right) {
    const row_visit *a = left, *b = right;
    int32_t difference = (b->end_entry - b->first_entry) - (a->end_entry - a->first_entry);
    return difference ? difference : a->row - b->row;
}

/*
 * Within a window, rows go by length and get equal shares of its misses, so that the processor
 * predicts the ends of the loops.
 */
static void even_out_windows(int64_t rows, row_visit *visits) {
    for (int64_t top = 0; top < rows; top += WINDOW_ROWS) {
        int64_t count = min64(WINDOW_ROWS, rows - top);
        int64_t first_miss = visits[top].first_miss, end_miss = visits[top + count].first_miss;
        qsort(visits + top, count, sizeof *visits, longest_first);
        int64_t share = ceil_div(end_miss - first_miss, count);
        for (int64_t i = 0; i < count; i++)
            visits[top + i].first_miss = (int32_t)min64(first_miss + i * share, end_miss);
    }
}

static void divide_among_threads(const pattern *a, int parts, row_order *order) {
    enum { ROW_WORK = 4 }; /* Writing a row of y takes about as long as this many entries. */
    int64_t total = a->offsets[a->rows] + ROW_WORK * a->rows, work = 0, visit = 0;
    for (int part = 0; part <= parts; part++) {
        for (; work < part_start(total, part, parts); visit++)
            work += ROW_WORK + order->visits[visit].end_entry - order->visits[visit].first_entry;
        order->part_starts[part] = visit;
    }
}

typedef struct {
    const spb_matrix *a;
    const row_order *order;
} copy_call;

static int64_t entry_size(const spb_matrix *a) {
    return block_side(a) * block_side(a) * (int64_t)type_size(a->type);
}

static void copy_part(const void *context, int part, int parts) {
    const copy_call *call = context;
    const row_order *order = call->order;
    int64_t size = entry_size(call->a);
    (void)parts;
    for (int64_t i = order->part_starts[part]; i < order->part_starts[part + 1]; i++) {
        row_visit visit = order->visits[i];
        int64_t first = matrix_offset(call->a, visit.row),
                count = visit.end_entry - visit.first_entry;
        memcpy(order->columns + visit.first_entry, (const int32_t *)call->a->col_index + first,
               count * sizeof(int32_t));
        memcpy(order->values + visit.first_entry * size,
               (const char *)call->a->values + first * size, count * size);
    }
}

void row_order_take_values(const spb_matrix *a, const row_order *order) {
    if (order->values)
        threads_run(order->parts, copy_part, &(copy_call){a, order});
}

static spb_status copy_in_order(const spb_matrix *a, int64_t rows, row_order *order,
                                spb_error *error) {
    int32_t entries = 0;
    for (row_visit *visit = order->visits; visit < order->visits + rows; visit++) {
        int32_t count = visit->end_entry - visit->first_entry;
        visit->first_entry = entries;
        visit->end_entry = entries += count;
    }
    RETURN_IF_FAILED(ALLOC(order->columns, entries, error));
    RETURN_IF_FAILED(ALLOC(order->values, entries * entry_size(a), error));
    row_order_take_values(a, order);
    return SPB_OK;
}

spb_status row_order_build(const spb_matrix *matrix, int64_t x_bytes, int parts, row_order *order,
                           spb_error *error) {
    spb_status status;
    int32_t *rows = NULL, *load_times = NULL;
    pattern a = {matrix->offsets, matrix->col_index, ceil_div(matrix->rows, block_side(matrix)),
                 ceil_div(matrix->cols, block_side(matrix)), x_bytes};
    order->parts = parts;
    TRY(ALLOC(order->visits, a.rows + LOOKAHEAD_VISITS + 1, error));
    TRY(ALLOC(order->part_starts, parts + 1, error));
    TRY(ALLOC(load_times, a.cols, error));
    /* Clusters cost a copy of A, so they must spare a third of the misses. */
    int64_t own_misses = simulate(&a, NULL, load_times, order), misses = own_misses;
    if (a.rows == a.cols && 2 * own_misses > 3 * a.cols) {
        TRY(ALLOC(rows, a.rows, error));
        TRY(list_by_cluster(&a, rows, error));
        misses = simulate(&a, rows, load_times, order);
    }
    if (3 * misses >= 2 * own_misses) {
        free(rows);
        rows = NULL;
        misses = own_misses;
    }
    TRY(ALLOC(order->misses, misses, error));
    simulate(&a, rows, load_times, order);
    even_out_windows(a.rows, order->visits);
    divide_among_threads(&a, parts, order);
    if (rows)
        TRY(copy_in_order(matrix, a.rows, order, error));
    order->bytes = a.rows * (int64_t)sizeof *order->visits + misses * (int64_t)sizeof(int32_t);
done:
    free(rows);
    free(load_times);
    return status;
}

void row_order_free(row_order *order) {
    free(order->visits);
    free(order->misses);
    free(order->columns);
    free(order->values);
    free(order->part_starts);
}
