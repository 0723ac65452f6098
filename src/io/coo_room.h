#ifndef IO_COO_ROOM_H
#define IO_COO_ROOM_H

#include "spbench.h"

/* Gives host COO room for `capacity` entries, kept in `stored`, and keeps the first `nnz`. */
spb_status coo_make_room(spb_matrix *coo, int64_t capacity, spb_error *error);

#endif
