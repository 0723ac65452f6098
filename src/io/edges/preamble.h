/* Reads what precedes an edge list's first edge: comments, a line of sizes or a header row. */
#ifndef IO_EDGES_PREAMBLE_H
#define IO_EDGES_PREAMBLE_H

#include "io/edges/declaration.h"
#include "io/edges/edge.h"
#include "io/reading.h"
#include "io/text/lines.h"

typedef struct {
    declaration declared;
    line_layout layout;
    bool has_header_row;
    bool has_unnamed_columns;           /* Only their position says what the columns are. */
    declaration doubtful_sizes;         /* The first edge would declare these as a size line. */
    bool may_start_with_column_numbers; /* pandas writes "0,1,2" above unnamed columns. */
    int64_t lines;
} preamble;

/* Leaves the line of the first edge in `first_edge`. */
spb_status preamble_read(line_reader *input, reading *job, preamble *file, chunk *first_edge);

#endif
