/* Reads what an edge list says about itself, in its comments or in a line of sizes. */
#ifndef IO_EDGES_DECLARATION_H
#define IO_EDGES_DECLARATION_H

#include "io/edges/cells.h"

/* A dialect is the program or collection whose conventions a file follows. */
typedef enum { PLAIN, KONECT, DIMACS, OCTAVE, MFEM, FREEFEM_MORSE, FREEFEM_COO } edge_dialect;

typedef struct {
    edge_dialect dialect;
    int64_t rows, cols, edges; /* A size that is not declared is 0. */
    bool is_count_exact;       /* More edges than declared are a fault too. */
    bool counts_from_1, is_undirected, is_bipartite;
    bool mentions_undirected; /* SNAP says so whether it lists an edge once or twice. */
} declaration;

/* Returns whether the file starts with a line such as "% sym unweighted". */
bool has_konect_header(span head);

/* Returns whether "c" comments fill the head, or lead to a problem line such as "p sp 5 4". */
bool has_dimacs_header(span head);

/* Returns the line without its leading blanks and its marks of a comment. */
span comment_text(span line);

/* Notes what a comment before the first edge declares. `number` counts the lines from 1. */
spb_status declare_by_comment(span line, int64_t number, declaration *file, spb_error *error);

/* Returns whether the dialect's first line after the comments holds sizes. */
bool has_size_line(const declaration *file);

/* Reads a dialect's line of sizes, or else "VERTICES [EDGES]" or "ROWS COLUMNS ENTRIES". */
spb_status declare_by_size_line(const cells *row, declaration *file, spb_error *error);

#endif
