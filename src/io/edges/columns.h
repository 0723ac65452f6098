/*
 * Chooses the columns of an edge list that hold the source, the target and the weight. Each
 * function is given the first edge, and refuses a table that could be read in two ways.
 */
#ifndef IO_EDGES_COLUMNS_H
#define IO_EDGES_COLUMNS_H

#include "io/edges/edge.h"

/* Returns whether the names include a pair such as "source" and "target". */
bool names_vertices(const cells *header);

/* Returns whether the number is a date from 1979 to 2106, in Unix seconds or milliseconds. */
bool is_unix_time(double number);

/* Follows --columns. The header may have no cells. */
spb_status columns_by_option(const char *option, const cells *header, const cells *first_edge,
                             line_layout *layout, spb_error *error);

spb_status columns_by_header(const cells *header, const cells *first_edge, line_layout *layout,
                             spb_error *error);

/* Takes two vertices and perhaps a weight, from column `start` on. */
spb_status columns_by_position(const cells *first_edge, int start, line_layout *layout,
                               spb_error *error);

/* Returns gephi's column of "Directed" and "Undirected", or NO_COLUMN. */
int direction_column(const cells *header);

#endif
