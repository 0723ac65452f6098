/* What an edge list says about itself, in its comments or in a line of sizes. */
#ifndef IO_EDGES_DECLARATION_H
#define IO_EDGES_DECLARATION_H

#include "io/edges/cells.h"

/* The program or collection whose conventions a file follows. */
typedef enum { PLAIN, KONECT, DIMACS, OCTAVE, MFEM, FREEFEM_MORSE, FREEFEM_COO } edge_dialect;

typedef struct {
    edge_dialect dialect;
    int64_t rows, cols, edges; /* 0 where nothing is declared */
    bool is_count_exact;       /* more edges than declared are a fault too */
    bool counts_from_1, is_undirected, is_bipartite;
    bool mentions_undirected; /* SNAP's comment, whether each edge is listed once or twice */
} declaration;

/* Whether the file starts with a line such as "% sym unweighted". */
bool has_konect_header(span head);

/* Whether a problem line such as "p sp 5 4" follows "c" comments, or those fill the head. */
bool has_dimacs_header(span head);

/* The line without its leading blanks and its marks of a comment. */
span comment_text(span line);

/* Notes what a comment before the first edge declares. `number` counts the lines from 1. */
spb_status declare_by_comment(span line, int64_t number, declaration *file, spb_error *error);

/* Whether the dialect's first line after the comments holds sizes. */
bool has_size_line(const declaration *file);

/* Reads that line, or else "VERTICES [EDGES]" or "ROWS COLUMNS ENTRIES". */
spb_status declare_by_size_line(const cells *row, declaration *file, spb_error *error);

#endif
