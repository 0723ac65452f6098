/* The undirected graph of a square matrix: the pattern of A + A^T. */
#ifndef MATRIX_REORDER_GRAPH_H
#define MATRIX_REORDER_GRAPH_H

#include "spbench.h"

typedef struct {
    spb_matrix adjacency; /* CSR, whose values mean nothing */
    bool is_borrowed;     /* from a matrix whose pattern is symmetric as it is */
} graph;

/* `csr` is sorted, and must outlive the graph, which is to be freed also after a failure. */
spb_status graph_of(const spb_matrix *csr, graph *made, spb_error *error);
void graph_free(graph *made);

#endif
