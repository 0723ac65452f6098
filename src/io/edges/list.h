/* Parses an edge list on all threads, before its matrix has a size or a symmetry. */
#ifndef IO_EDGES_LIST_H
#define IO_EDGES_LIST_H

#include "io/edges/preamble.h"

typedef struct {
    int64_t least, rows, cols; /* the least vertex, and one more than the largest of each side */
} vertex_range;

typedef struct {
    preamble file;
    vertex_range range;
    int64_t edges;
} edge_list;

/* Leaves the edges in `job` as a square COO matrix, in the order of the file. */
spb_status edge_list_read(edge_list *list, reading *job);

/* Whether the file names no base, and its first vertex has no edge. */
bool may_count_from_1(const edge_list *list);

/* Advice for a file that starts with `head`, or NULL unless those lines read as an edge list. */
const char *edge_list_advice(span head);

#endif
