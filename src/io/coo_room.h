/* A host COO matrix grows as a file's entries arrive. Its capacity is kept in `stored`. */
#ifndef IO_COO_ROOM_H
#define IO_COO_ROOM_H

#include "io/growing.h"

/* Gives room for `capacity` entries, and keeps the first `nnz`. */
spb_status coo_make_room(spb_matrix *coo, int64_t capacity, spb_error *error);

/* Adds a value at a 0-based place. The room never grows beyond `most` entries. */
spb_status coo_append(spb_matrix *coo, int64_t row, int64_t col, spb_scalar value, int64_t most,
                      spb_error *error);

/* Gives up spare room, and makes the indices as wide as the sizes and the count need. */
spb_status coo_finish(spb_matrix *coo, spb_error *error);

/* Some text files list the offsets of CSR or CSC before their entries. */
typedef GROWING(int64_t) offset_list;

/* Takes the next of `groups` + 1 offsets, which count from `base`, and stores it 0-based. */
spb_status offsets_append(offset_list *offsets, int64_t offset, int64_t groups, int64_t entries,
                          int base, spb_error *error);

#endif
