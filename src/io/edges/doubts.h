/* Refuses an edge list whose numbers show that it may mean something else than it was read as. */
#ifndef IO_EDGES_DOUBTS_H
#define IO_EDGES_DOUBTS_H

#include "io/edges/preamble.h"

/* `job` holds the edges as COO, in the order of the file. */
spb_status refuse_other_readings(const preamble *file, reading *job);

#endif
