/*
 * Cuthill-McKee numbers a component breadth first, each node's new neighbours by rising degree. The
 * root should be at the component's rim. As in George and Liu's search for such a node, each sweep
 * starts from the far end of the one before; of those, the one with the narrowest band is kept.
 */
#include "matrix/reorder/rcm.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "matrix/matrix.h"
#include "matrix/reorder/graph.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SWEEPS = 4, FEW_NODES = 16, NODES_AHEAD = 16 };

typedef struct {
    const spb_matrix *adjacency;
    uint64_t *numbered; /* a bit for each node, so that it stays in the cache */
    int64_t *queue;     /* the nodes of the latest sweep, and room for one more */
    bool *is_eldest;    /* by place in the queue: the first of those that one node enqueued */
} search;

typedef struct {
    int64_t nodes, levels, last_level_start, bandwidth;
} sweep;

static bool is_numbered(const search *in, int64_t node) {
    return in->numbered[(uint64_t)node / 64] >> ((uint64_t)node % 64) & 1;
}

static void mark(const search *in, int64_t node) {
    in->numbered[(uint64_t)node / 64] |= UINT64_C(1) << ((uint64_t)node % 64);
}

static void unmark(const search *in, int64_t node) {
    in->numbered[(uint64_t)node / 64] &= ~(UINT64_C(1) << ((uint64_t)node % 64));
}

static int64_t degree(const spb_matrix *adjacency, int64_t node) {
    return matrix_offset(adjacency, node + 1) - matrix_offset(adjacency, node);
}

static int compare_degrees(const void *one, const void *other, void *adjacency) {
    int64_t node = *(const int64_t *)one, other_node = *(const int64_t *)other;
    int64_t excess = degree(adjacency, node) - degree(adjacency, other_node);
    return excess ? (excess > 0) - (excess < 0) : (node > other_node) - (node < other_node);
}

/* The nodes come in rising order, which those of one degree keep. */
static void sort_by_degree(const spb_matrix *adjacency, int64_t *nodes, int64_t count) {
    if (count > FEW_NODES) {
        qsort_r(nodes, count, sizeof *nodes, compare_degrees, (void *)adjacency);
        return;
    }
    for (int64_t i = 1; i < count; i++) {
        int64_t moved = nodes[i], its_degree = degree(adjacency, moved), to = i;
        for (; to > 0 && degree(adjacency, nodes[to - 1]) > its_degree; to--)
            nodes[to] = nodes[to - 1];
        nodes[to] = moved;
    }
}

/* Returns the queue's new length. Whether a neighbour is new is too random for a branch. */
static int64_t enqueue_neighbours(const search *in, int64_t node, int64_t tail) {
    const spb_matrix adjacency = *in->adjacency;
    int64_t end = matrix_offset(&adjacency, node + 1);
    for (int64_t at = matrix_offset(&adjacency, node); at < end; at++) {
        int64_t neighbour = matrix_col(&adjacency, at);
        in->queue[tail] = neighbour;
        tail += !is_numbered(in, neighbour);
        mark(in, neighbour);
    }
    return tail;
}

/* A pass of its own, in which the degrees can be fetched ahead. */
static void sort_siblings(const search *in, int64_t start, int64_t end) {
    const spb_matrix *adjacency = in->adjacency;
    for (int64_t at = start; at < end; at++) {
        int64_t soon = in->queue[min64(at + NODES_AHEAD, end - 1)];
        __builtin_prefetch((char *)adjacency->offsets + soon * index_size(adjacency->index));
        if (at + 1 == end || in->is_eldest[at + 1]) {
            sort_by_degree(adjacency, in->queue + start, at + 1 - start);
            start = at + 1;
        }
        in->is_eldest[at] = false;
    }
}

/* A node's lowest neighbour is the one that enqueues it, so the bandwidth comes for nothing. */
static void enqueue_next_level(const search *in, sweep *found) {
    const spb_matrix *adjacency = in->adjacency;
    size_t size = index_size(adjacency->index);
    int64_t end = found->nodes, tail = end;
    for (int64_t head = found->last_level_start; head < end; head++) {
        int64_t soon = in->queue[min64(head + NODES_AHEAD, end - 1)];
        __builtin_prefetch((char *)adjacency->col_index + matrix_offset(adjacency, soon) * size);
        __builtin_prefetch((char *)adjacency->col_index +
                           matrix_offset(adjacency, soon + 1) * size);
        int64_t first = tail;
        tail = enqueue_neighbours(in, in->queue[head], first);
        in->is_eldest[first] = tail > first;
        found->bandwidth = max64(found->bandwidth, tail - 1 - head);
    }
    sort_siblings(in, end, tail);
    found->nodes = tail;
}

static sweep sweep_from(const search *in, int64_t root) {
    sweep found = {.nodes = 1};
    in->queue[0] = root;
    mark(in, root);
    for (int64_t start = 0; start < found.nodes; found.levels++) {
        found.last_level_start = start;
        start = found.nodes;
        enqueue_next_level(in, &found);
    }
    return found;
}

static int64_t far_end(const search *in, sweep latest) {
    int64_t end = in->queue[latest.last_level_start];
    for (int64_t at = latest.last_level_start + 1; at < latest.nodes; at++)
        if (degree(in->adjacency, in->queue[at]) < degree(in->adjacency, end))
            end = in->queue[at];
    return end;
}

/* Lists the root's component in `order`, and returns its size. */
static int64_t number_component(const search *in, int64_t root, int64_t *order) {
    sweep best = {.bandwidth = INT64_MAX};
    for (int64_t sweeps = 0, levels = 0; sweeps < MOST_SWEEPS && best.bandwidth > 1; sweeps++) {
        sweep latest = sweep_from(in, root);
        for (int64_t at = 0; at < latest.nodes; at++)
            unmark(in, in->queue[at]);
        if (latest.bandwidth < best.bandwidth) {
            best = latest;
            memcpy(order, in->queue, latest.nodes * sizeof *order);
        }
        if (latest.levels <= levels)
            break;
        levels = latest.levels;
        root = far_end(in, latest);
    }
    for (int64_t at = 0; at < best.nodes; at++)
        mark(in, order[at]);
    return best.nodes;
}

static void reverse_and_invert(permutation *order) {
    for (int64_t low = 0, high = order->size - 1; low < high; low++, high--) {
        int64_t node = order->old_of_new[low];
        order->old_of_new[low] = order->old_of_new[high];
        order->old_of_new[high] = node;
    }
    for (int64_t at = 0; at < order->size; at++)
        order->new_of_old[order->old_of_new[at]] = at;
}

spb_status rcm_order(const spb_matrix *csr, permutation *order, spb_error *error) {
    spb_status status;
    graph undirected = {0};
    search in = {.adjacency = &undirected.adjacency};
    *order = (permutation){.size = csr->rows};
    TRY(graph_of(csr, &undirected, error));
    TRY(ALLOC(order->old_of_new, csr->rows, error));
    TRY(ALLOC(order->new_of_old, csr->rows + 1, error));
    TRY(ALLOC_ZEROED(in.numbered, ceil_div(csr->rows, 64), error));
    TRY(ALLOC_ZEROED(in.is_eldest, csr->rows + 1, error));
    in.queue = order->new_of_old; /* which is not needed before the end */
    for (int64_t root = 0, count = 0; count < csr->rows;)
        if (is_numbered(&in, root))
            root++;
        else
            count += number_component(&in, root, order->old_of_new + count);
    reverse_and_invert(order);
done:
    free(in.numbered);
    free(in.is_eldest);
    graph_free(&undirected);
    return status;
}
