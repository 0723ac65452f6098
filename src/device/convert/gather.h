/* The GPU's side of device/value_map.h. */
#ifndef DEVICE_CONVERT_GATHER_H
#define DEVICE_CONVERT_GATHER_H

#include "device/value_map.h"

spb_status gpu_gather(const value_map *map, spb_type type, bool conjugates, void *to,
                      const void *from, void *stream, spb_error *error);

/*
 * Sets `*origin`, which is on the GPU, to the first origin of a sum whose terms are finite but
 * which overflows `type`, or to 0. It only enqueues its work.
 */
spb_status gpu_find_overflowing_sum(const value_map *map, spb_type type, const void *values,
                                    int64_t *origin, void *stream, spb_error *error);

/* Writes 1, 2, ..., `count`, on the default stream. */
spb_status gpu_number_from_one(spb_index index, void *array, int64_t count, spb_error *error);

#endif
