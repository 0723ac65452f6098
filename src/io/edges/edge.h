/* Parses one line of an edge list. */
#ifndef IO_EDGES_EDGE_H
#define IO_EDGES_EDGE_H

#include "io/edges/cells.h"

enum { NO_COLUMN = -1 };

/* What every line of one file looks like. Columns count from 0. */
typedef struct {
    char separator;
    int source, target, weight;
    int direction;  /* Gephi's column of "Directed" and "Undirected", or NO_COLUMN */
    span attribute; /* the NetworkX attribute that --columns names as the weight, or empty */
    int least_cells, most_cells;
    bool has_c_comments; /* DIMACS starts a comment with "c" */
    bool has_arc_tags;   /* DIMACS starts an edge with "a" */
    int64_t base;
} line_layout;

typedef struct {
    int64_t source, target; /* from 0 */
    double weight;
} edge;

/* Splits a line. A blank line or a comment has no cells. */
void edge_split(const line_layout *layout, span line, cells *row);

/* What Gephi's column of types says. Each is a bit, so that a file's types can be collected. */
typedef enum { TYPE_DIRECTED = 1, TYPE_UNDIRECTED = 2, TYPE_OTHER = 4 } edge_type;

edge_type edge_type_of(const line_layout *layout, const cells *row);

spb_status edge_parse(const line_layout *layout, const cells *row, edge *result, spb_error *error);

#endif
