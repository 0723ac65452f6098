/* How one array of values follows from another, on the host or the GPU. */
#ifndef DEVICE_VALUE_MAP_H
#define DEVICE_VALUE_MAP_H

#include "spbench.h"

/* Value i is origin i or, with `starts`, the sum of origins starts[i] to starts[i + 1] - 1. */
typedef struct {
    spb_place place; /* of its arrays, and of the values */
    spb_index index;
    int64_t count;
    void *origins; /* positions counted from 1, with 0 for padding */
    void *starts;  /* count + 1, or NULL if nothing is summed */
} value_map;

/*
 * Sums in double precision, from first to last, and rounds once. On the GPU it only enqueues its
 * work on `stream`.
 */
spb_status value_map_apply(const value_map *map, spb_type type, bool conjugates, void *to,
                           const void *from, void *stream, spb_error *error);

/* The map that leaves `count` values where they are. */
spb_status value_map_identity(spb_place place, int64_t count, value_map *map, spb_error *error);

/* A copy in `place` of a map on the host. `origins` is how many of those it has. */
spb_status value_map_place(const value_map *from, int64_t origins, spb_place place, value_map *to,
                           spb_error *error);

/* Safe on a zeroed map, and leaves one. */
void value_map_free(value_map *map);

#endif
