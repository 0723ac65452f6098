/* Square patterns like a mesh's: symmetric, with neighbouring rows that have the same columns. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "check/shapes.h"
#include "io/coo_room.h"

#include <stdlib.h>

/* A node is a run of rows. It is linked to itself, to its neighbours, and to those `reach` away. */
typedef struct {
    const char *name;
    int64_t nodes, reach;
    int height; /* the rows of each node but the first, which has one; 0 for a mixture */
    bool has_hub, has_gaps; /* A hub is linked to all nodes, and a gap to none. */
} mesh;

static const mesh meshes[MESH_SHAPES] = {
    {.name = "a mesh with empty rows", .nodes = 3001, .reach = 1102, .height = 1, .has_gaps = true},
    {.name = "a mesh of unaligned triples", .nodes = 601, .reach = 202, .height = 3},
    {.name = "a mesh with a hub", .nodes = 9001, .height = 1, .has_hub = true},
    {.name = "a mesh of unaligned pairs", .nodes = 901, .reach = 57, .height = 2, .has_gaps = true},
    {.name = "a mesh of mixed nodes", .nodes = 701, .reach = 312, .has_gaps = true},
    {.name = "a mesh of triples with a hub", .nodes = 1501, .height = 3, .has_hub = true},
    {.name = "a stencil", .nodes = 2309, .reach = 47, .height = 1},
    {.name = "a large mesh", .nodes = 120001, .reach = 20002, .height = 1},
};

static int height_of(const mesh *design, int64_t node) {
    static const int mixture[8] = {3, 3, 3, 3, 2, 2, 1, 4};
    return node == 0 ? 1 : design->height ? design->height : mixture[random_below(1, node, 8)];
}

static bool is_linked(const mesh *design, int64_t node) {
    bool is_gap = node % 41 == 0 || (node > 100 && node < 140) || node == design->nodes - 1;
    return node < design->nodes && !(design->has_gaps && is_gap);
}

static spb_status add_block(const int64_t *first_rows, int64_t node, int64_t other, spb_matrix *coo,
                            spb_error *error) {
    for (int64_t row = first_rows[node]; row < first_rows[node + 1]; row++)
        for (int64_t col = first_rows[other]; col < first_rows[other + 1]; col++)
            RETURN_IF_FAILED(coo_append(coo, row, col, (spb_scalar){1, 0}, INT32_MAX, error));
    return SPB_OK;
}

/* A link that is added twice, as is a node's to itself, becomes one entry in CSR. */
spb_status mesh_build(int number, test_shape *shape, spb_error *error) {
    spb_status status;
    const mesh *design = &meshes[number];
    spb_matrix coo = {.format = SPB_COO};
    int64_t *first_rows;
    *shape = (test_shape){.name = text_printf("%s", design->name),
                          .large = number == LARGE_MESH,
                          .values = SYMMETRIC_VALUES};
    TRY(ALLOC_ZEROED(first_rows, design->nodes + 1, error));
    for (int64_t node = 0; node < design->nodes; node++)
        first_rows[node + 1] = first_rows[node] + height_of(design, node);
    coo.rows = coo.cols = first_rows[design->nodes];
    for (int64_t node = 0; node < design->nodes; node++) {
        int64_t others[] = {node, node + 1,
                            design->has_hub ? design->nodes / 3 : node + design->reach};
        for (int i = 0; i < COUNT_OF(others); i++)
            if (is_linked(design, node) && is_linked(design, others[i])) {
                TRY(add_block(first_rows, node, others[i], &coo, error));
                TRY(add_block(first_rows, others[i], node, &coo, error));
            }
    }
    TRY(coo_finish(&coo, error));
done:
    free(first_rows);
    return shape_assemble(status, &coo, shape, error);
}
