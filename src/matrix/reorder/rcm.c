/*
 * Cuthill-McKee numbers a component breadth first, each node's new neighbours by rising degree. The
 * root should be at the component's rim. As in George and Liu's search for such a node, each sweep
 * starts from the far end of the one before; of those, the one with the narrowest band is kept.
 */
#include "matrix/reorder/reorder.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SWEEPS = 4, FEW_NODES = 16, NODES_AHEAD = 16 };

typedef struct {
    const spb_matrix *adjacency;
    uint64_t *numbered;     /* One bit for each node keeps this set in the cache. */
    int64_t *queue;         /* It holds the latest sweep's nodes, and has room for one more. */
    bool *is_first_sibling; /* It marks where in the queue each node's children start. */
} search;

typedef struct {
    int64_t nodes, levels, last_level_start, bandwidth;
} sweep;

static bool is_numbered(const search *state, int64_t node) {
    return state->numbered[(uint64_t)node / 64] >> ((uint64_t)node % 64) & 1;
}

static void mark(const search *state, int64_t node) {
    state->numbered[(uint64_t)node / 64] |= UINT64_C(1) << ((uint64_t)node % 64);
}

static void unmark(const search *state, int64_t node) {
    state->numbered[(uint64_t)node / 64] &= ~(UINT64_C(1) << ((uint64_t)node % 64));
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
        int64_t node = nodes[i], its_degree = degree(adjacency, node), to = i;
        for (; to > 0 && degree(adjacency, nodes[to - 1]) > its_degree; to--)
            nodes[to] = nodes[to - 1];
        nodes[to] = node;
    }
}

/* Returns the queue's new length. Whether a neighbour is new is too random for a branch. */
static int64_t enqueue_neighbours(const search *state, int64_t node, int64_t tail) {
    const spb_matrix adjacency = *state->adjacency;
    int64_t end = matrix_offset(&adjacency, node + 1);
    for (int64_t at = matrix_offset(&adjacency, node); at < end; at++) {
        int64_t neighbour = matrix_col(&adjacency, at);
        state->queue[tail] = neighbour;
        tail += !is_numbered(state, neighbour);
        mark(state, neighbour);
    }
    return tail;
}

/* Sorts each node's children by degree, in a pass of its own so that degrees can be prefetched. */
static void sort_siblings(const search *state, int64_t start, int64_t end) {
    const spb_matrix *adjacency = state->adjacency;
    for (int64_t at = start; at < end; at++) {
        int64_t later_node = state->queue[min64(at + NODES_AHEAD, end - 1)];
        __builtin_prefetch((char *)adjacency->offsets + later_node * index_size(adjacency->index));
        if (at + 1 == end || state->is_first_sibling[at + 1]) {
            sort_by_degree(adjacency, state->queue + start, at + 1 - start);
            start = at + 1;
        }
        state->is_first_sibling[at] = false;
    }
}

/* A node's lowest neighbour is the one that enqueues it, so the bandwidth comes for nothing. */
static void enqueue_next_level(const search *state, sweep *progress) {
    const spb_matrix *adjacency = state->adjacency;
    size_t size = index_size(adjacency->index);
    int64_t end = progress->nodes, tail = end;
    for (int64_t head = progress->last_level_start; head < end; head++) {
        int64_t later_node = state->queue[min64(head + NODES_AHEAD, end - 1)];
        __builtin_prefetch((char *)adjacency->col_index +
                           matrix_offset(adjacency, later_node) * size);
        __builtin_prefetch((char *)adjacency->col_index +
                           matrix_offset(adjacency, later_node + 1) * size);
        int64_t first = tail;
        tail = enqueue_neighbours(state, state->queue[head], first);
        state->is_first_sibling[first] = tail > first;
        progress->bandwidth = max64(progress->bandwidth, tail - 1 - head);
    }
    sort_siblings(state, end, tail);
    progress->nodes = tail;
}

static sweep sweep_from(const search *state, int64_t root) {
    sweep progress = {.nodes = 1};
    state->queue[0] = root;
    mark(state, root);
    for (int64_t start = 0; start < progress.nodes; progress.levels++) {
        progress.last_level_start = start;
        start = progress.nodes;
        enqueue_next_level(state, &progress);
    }
    return progress;
}

static int64_t far_end(const search *state, sweep last_sweep) {
    int64_t end = state->queue[last_sweep.last_level_start];
    for (int64_t at = last_sweep.last_level_start + 1; at < last_sweep.nodes; at++)
        if (degree(state->adjacency, state->queue[at]) < degree(state->adjacency, end))
            end = state->queue[at];
    return end;
}

/* Lists the root's component in `order`, and returns its size. */
static int64_t number_component(const search *state, int64_t root, int64_t *order) {
    sweep best = {.bandwidth = INT64_MAX};
    for (int64_t sweeps = 0, levels = 0; sweeps < MOST_SWEEPS && best.bandwidth > 1; sweeps++) {
        sweep last_sweep = sweep_from(state, root);
        for (int64_t at = 0; at < last_sweep.nodes; at++)
            unmark(state, state->queue[at]);
        if (last_sweep.bandwidth < best.bandwidth) {
            best = last_sweep;
            memcpy(order, state->queue, last_sweep.nodes * sizeof *order);
        }
        if (last_sweep.levels <= levels)
            break;
        levels = last_sweep.levels;
        root = far_end(state, last_sweep);
    }
    for (int64_t at = 0; at < best.nodes; at++)
        mark(state, order[at]);
    return best.nodes;
}

static void reverse(int64_t *nodes, int64_t count) {
    for (int64_t low = 0, high = count - 1; low < high; low++, high--) {
        int64_t node = nodes[low];
        nodes[low] = nodes[high];
        nodes[high] = node;
    }
}

spb_status rcm_order(const spb_matrix *adjacency, int64_t *old_of_new, int64_t *scratch,
                     spb_error *error) {
    spb_status status;
    search state = {.adjacency = adjacency, .queue = scratch};
    TRY(ALLOC_ZEROED(state.numbered, ceil_div(adjacency->rows, 64), error));
    TRY(ALLOC_ZEROED(state.is_first_sibling, adjacency->rows + 1, error));
    for (int64_t root = 0, count = 0; count < adjacency->rows;)
        if (is_numbered(&state, root))
            root++;
        else
            count += number_component(&state, root, old_of_new + count);
    reverse(old_of_new, adjacency->rows);
done:
    free(state.numbered);
    free(state.is_first_sibling);
    return status;
}
