/* Splits a line of a table into its cells. */
#ifndef IO_EDGES_CELLS_H
#define IO_EDGES_CELLS_H

#include "io/text/fields.h"

enum { MOST_COLUMNS = 32 };

typedef struct {
    span at[MOST_COLUMNS]; /* A cell has no blanks or quotes around it. */
    int count;             /* Empty cells at the end and comments do not count. */
} cells;

/* Returns the line's first comma, semicolon or tab outside quotes, or ' ' for runs of blanks. */
char separator_of(span line);

/* A cell that starts with '{', as NetworkX's attributes do, takes the rest of the line. */
void cells_split(span line, char separator, cells *row);

/* Returns the text from the first cell to the last, for a message. */
short_text cells_quoted(const cells *row);

/* Returns whether the cell is text that is not the start of a number. */
bool is_name(span cell);

#endif
