/*
 * Counts and renumbers an edge list's vertices. Rows and columns share their numbers unless the
 * matrix is rectangular.
 */
#ifndef IO_EDGES_VERTICES_H
#define IO_EDGES_VERTICES_H

#include "spbench.h"

/* Numbers the vertices that have an edge in rising order, with no gaps, and shrinks the matrix. */
spb_status vertices_renumber(spb_matrix *coo, bool is_rectangular, spb_error *error);

/* Counts the vertices that have an edge. It needs a bit for each row and column. */
spb_status vertices_count(const spb_matrix *coo, bool is_rectangular, int64_t *count,
                          spb_error *error);

#endif
