#include "io/edges/vertices.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <stdlib.h>

enum { FIRST_TABLE_SIZE = 16 };

typedef struct {
    int64_t key; /* The key is the old number plus 1, or 0 in an empty slot. */
    int64_t number;
} vertex_slot;

/* This hash table is at most half full, and its size is a power of two. */
typedef struct {
    vertex_slot *slots;
    int64_t size, count;
} vertex_table;

static vertex_slot *slot_of(const vertex_table *table, int64_t vertex) {
    uint64_t mask = (uint64_t)table->size - 1, at = random_bits(0, (uint64_t)vertex) & mask;
    while (table->slots[at].key && table->slots[at].key != vertex + 1)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static spb_status enlarge(vertex_table *table, spb_error *error) {
    vertex_table larger = {.size = max64(2 * table->size, FIRST_TABLE_SIZE), .count = table->count};
    RETURN_IF_FAILED(ALLOC_ZEROED(larger.slots, larger.size, error));
    for (int64_t at = 0; at < table->size; at++)
        if (table->slots[at].key)
            *slot_of(&larger, table->slots[at].key - 1) = table->slots[at];
    free(table->slots);
    *table = larger;
    return SPB_OK;
}

static spb_status insert(vertex_table *table, int64_t vertex, spb_error *error) {
    if (2 * table->count >= table->size)
        RETURN_IF_FAILED(enlarge(table, error));
    vertex_slot *slot = slot_of(table, vertex);
    table->count += !slot->key;
    slot->key = vertex + 1;
    return SPB_OK;
}

static spb_status number_in_rising_order(vertex_table *table, spb_error *error) {
    int64_t *vertices, count = 0;
    RETURN_IF_FAILED(ALLOC(vertices, table->count, error));
    for (int64_t at = 0; at < table->size; at++)
        if (table->slots[at].key)
            vertices[count++] = table->slots[at].key - 1;
    indices_sort(SPB_I64, vertices, count);
    for (int64_t number = 0; number < count; number++)
        slot_of(table, vertices[number])->number = number;
    free(vertices);
    return SPB_OK;
}

spb_status vertices_renumber(spb_matrix *coo, bool is_rectangular, spb_error *error) {
    spb_status status = SPB_OK;
    vertex_table tables[2] = {0}, *rows = &tables[0], *cols = &tables[is_rectangular];
    for (int64_t at = 0; at < coo->nnz; at++) {
        TRY(insert(rows, matrix_row(coo, at), error));
        TRY(insert(cols, matrix_col(coo, at), error));
    }
    for (int i = 0; i <= is_rectangular; i++)
        TRY(number_in_rising_order(&tables[i], error));
#pragma omp parallel for if (coo->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < coo->nnz; at++) {
        index_set(coo->index, coo->row_index, at, slot_of(rows, matrix_row(coo, at))->number);
        index_set(coo->index, coo->col_index, at, slot_of(cols, matrix_col(coo, at))->number);
    }
    coo->rows = rows->count;
    coo->cols = cols->count;
done:
    free(tables[0].slots);
    free(tables[1].slots);
    return status;
}

/* Sets the vertex's bit, and returns 1 if it was not set before. */
static int mark(uint64_t *bits, int64_t vertex) {
    uint64_t bit = UINT64_C(1) << vertex % 64, old_bits = bits[vertex / 64];
    bits[vertex / 64] = old_bits | bit;
    return !(old_bits & bit);
}

spb_status vertices_count(const spb_matrix *coo, bool is_rectangular, int64_t *count,
                          spb_error *error) {
    int64_t first_col = is_rectangular ? coo->rows : 0, vertices = 0;
    uint64_t *bits;
    RETURN_IF_FAILED(ALLOC_ZEROED(bits, ceil_div(first_col + coo->cols, 64), error));
    for (int64_t at = 0; at < coo->nnz; at++) {
        vertices += mark(bits, matrix_row(coo, at));
        vertices += mark(bits, first_col + matrix_col(coo, at));
    }
    free(bits);
    *count = vertices;
    return SPB_OK;
}
