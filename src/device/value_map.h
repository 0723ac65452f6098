/* How one array of values follows from another, on the host or the GPU. */
#ifndef DEVICE_VALUE_MAP_H
#define DEVICE_VALUE_MAP_H

#include "spbench.h"

/* Value i is origin i or, with `starts`, the sum of origins starts[i] to starts[i + 1] - 1. */
typedef struct {
    spb_place place; /* The values are where the map is. */
    spb_index index;
    int64_t count;
    void *origins; /* These positions count from 1, and 0 stands for padding. */
    void *starts;  /* It has count + 1 items, or is NULL if nothing is summed. */
} value_map;

/*
 * Sums in double precision, from first to last, and rounds once. On the GPU it only enqueues its
 * work on `stream`.
 */
spb_status value_map_apply(const value_map *map, spb_type type, bool conjugates, void *to,
                           const void *from, void *stream, spb_error *error);

/* Returns the first origin of a sum of finite host values that overflows `type`, or else 0. */
int64_t value_map_find_overflow(const value_map *map, spb_type type, const void *values);

/* Makes the map that leaves `count` values where they are. */
spb_status value_map_identity(spb_place place, int64_t count, value_map *map, spb_error *error);

/* Copies a map with that many `origins` from the host to `place`. */
spb_status value_map_place(const value_map *from, int64_t origins, spb_place place, value_map *to,
                           spb_error *error);

/* A zeroed map is safe to free, and a freed one is zeroed. */
void value_map_free(value_map *map);

/* This is value_map_apply on the GPU, where a map without origins leaves each value in place. */
spb_status gpu_gather(const value_map *map, spb_type type, bool conjugates, void *to,
                      const void *from, void *stream, spb_error *error);

/* This enqueues value_map_find_overflow, whose result `origin` is on the GPU too. */
spb_status gpu_find_overflowing_sum(const value_map *map, spb_type type, const void *values,
                                    int64_t *origin, void *stream, spb_error *error);

#endif
