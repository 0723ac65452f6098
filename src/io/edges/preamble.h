/* All that comes before an edge list's first edge: comments, a line of sizes, a header row. */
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
    bool has_unnamed_columns;   /* nothing but their position says what the columns are */
    declaration doubtful_sizes; /* what the first edge would declare, if it could be a size line */
    bool may_start_with_column_numbers; /* "0,1,2", as pandas writes above columns without names */
    int64_t lines;
} preamble;

/* Leaves the line of the first edge in `first_edge`. */
spb_status preamble_read(line_reader *from, reading *job, preamble *file, chunk *first_edge);

#endif
