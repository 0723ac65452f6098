/* Parses an edge list on all threads, before its matrix has a size or a symmetry. */
#ifndef IO_EDGES_LIST_H
#define IO_EDGES_LIST_H

#include "io/edges/preamble.h"

typedef struct {
    int64_t least, rows, cols; /* `least` is the least vertex on either side. */
} vertex_range;

typedef struct {
    preamble file;
    vertex_range range;
    int64_t edges;
} edge_list;

/* Leaves the edges in `job` as a square COO matrix, in the order of the file. */
spb_status edge_list_read(edge_list *list, reading *job);

/* Fails if the edges in `job`, in the order of the file, could mean another matrix. */
spb_status refuse_other_readings(const preamble *file, reading *job);

/* Returns whether the file names no base and has no vertex 0. */
bool may_count_from_1(const edge_list *list);

/* Returns advice for a file that starts with `head`, or NULL unless that reads as an edge list. */
const char *edge_list_advice(span head);

#endif
