/* Parses one line of an edge list. */
#ifndef IO_EDGES_EDGE_H
#define IO_EDGES_EDGE_H

#include "io/edges/cells.h"

enum { NO_COLUMN = -1 };

/* Every line of one file has this layout. Columns count from 0. */
typedef struct {
    char separator;
    int source, target, weight;
    int direction;  /* Gephi has a column of "Directed" and "Undirected". */
    span attribute; /* --columns may name a NetworkX attribute as the weight. */
    int least_cells, most_cells;
    bool has_c_comments; /* DIMACS starts a comment with "c". */
    bool has_arc_tags;   /* DIMACS starts an edge with "a". */
    int64_t base;
} line_layout;

typedef struct {
    int64_t source, target; /* Vertices count from 0. */
    double weight;
} edge;

/* A blank line or a comment splits into no cells. */
void edge_split(const line_layout *layout, span line, cells *row);

/* Each of Gephi's types of edge is a bit, so that a file's types can be collected. */
typedef enum { TYPE_DIRECTED = 1, TYPE_UNDIRECTED = 2, TYPE_OTHER = 4 } edge_type;

edge_type edge_type_of(const line_layout *layout, const cells *row);

spb_status edge_parse(const line_layout *layout, const cells *row, edge *result, spb_error *error);

#endif
