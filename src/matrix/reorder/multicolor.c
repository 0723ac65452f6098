/*
 * Greedy coloring gives each node in turn the lowest color that no earlier neighbour has. The order
 * is that of the colors. Rows of one color do not depend on each other, so a triangle then has no
 * more levels than there are colors.
 */
#include "matrix/reorder/reorder.h"

#include "base/error.h"
#include "base/memory.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

/* A color's entry in `marks` is 1 more than the last node that had it for a neighbour. */
static int64_t color_nodes(const spb_matrix *adjacency, int64_t *colors, int64_t *marks) {
    int64_t color_count = 0;
    for (int64_t node = 0; node < adjacency->rows; node++) {
        int64_t end = matrix_offset(adjacency, node + 1), color = 0;
        for (int64_t at = matrix_offset(adjacency, node);
             at < end && matrix_col(adjacency, at) < node; at++)
            marks[colors[matrix_col(adjacency, at)]] = node + 1;
        while (marks[color] == node + 1)
            color++;
        colors[node] = color;
        color_count += color == color_count;
    }
    return color_count;
}

spb_status multicolor_order(const spb_matrix *adjacency, int64_t *old_of_new, int64_t *scratch,
                            spb_error *error) {
    int64_t *colors = scratch, *starts;
    RETURN_IF_FAILED(ALLOC_ZEROED(starts, adjacency->rows + 1, error));
    int64_t color_count = color_nodes(adjacency, colors, starts);
    memset(starts, 0, color_count * sizeof *starts);
    for (int64_t node = 0; node < adjacency->rows; node++)
        starts[colors[node]]++;
    lengths_to_offsets(starts, color_count);
    for (int64_t node = 0; node < adjacency->rows; node++)
        old_of_new[starts[colors[node]]++] = node;
    free(starts);
    return SPB_OK;
}
