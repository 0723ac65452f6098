#include "device/value_map.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/index.h"
#include "base/value.h"
#include "device/place.h"

enum { WORTH_THREADS = 1 << 16 };

static void gather(value_map map, size_t size, void *to, const void *from) {
    static const spb_scalar zeros;
#pragma omp parallel for firstprivate(map) if (map.count > WORTH_THREADS)
    for (int64_t at = 0; at < map.count; at++) {
        int64_t origin = index_get(map.index, map.origins, at);
        value_move(size, to, at, origin ? from : &zeros, origin ? origin - 1 : 0);
    }
}

static spb_scalar term_at(const value_map *map, spb_type type, const void *values, int64_t at) {
    return value_get(type, values, index_get(map->index, map->origins, at) - 1);
}

static inline spb_scalar sum_at(const value_map *map, spb_type type, const void *values,
                                int64_t at) {
    int64_t next = index_get(map->index, map->starts, at);
    spb_scalar sum = term_at(map, type, values, next);
    while (++next < index_get(map->index, map->starts, at + 1)) {
        spb_scalar term = term_at(map, type, values, next);
        sum = (spb_scalar){sum.re + term.re, sum.im + term.im};
    }
    return sum;
}

static void gather_sums(value_map map, spb_type type, void *to, const void *from) {
#pragma omp parallel for firstprivate(map) if (map.count > WORTH_THREADS)
    for (int64_t at = 0; at < map.count; at++)
        value_set(type, to, at, sum_at(&map, type, from, at));
}

int64_t value_map_find_overflow(const value_map *map, spb_type type, const void *values) {
    int64_t count = map->starts ? map->count : 0, origin = 0;
#pragma omp parallel for reduction(max : origin) if (count > WORTH_THREADS)
    for (int64_t at = 0; at < count; at++) {
        int64_t first = index_get(map->index, map->starts, at);
        int64_t end = index_get(map->index, map->starts, at + 1);
        bool overflows = end - first > 1 &&
                         !scalar_is_finite(value_rounded(type, sum_at(map, type, values, at)));
        for (int64_t next = first; overflows && next < end; next++)
            overflows = scalar_is_finite(term_at(map, type, values, next));
        if (overflows)
            origin = max64(origin, index_get(map->index, map->origins, first));
    }
    return origin;
}

spb_status value_map_apply(const value_map *map, spb_type type, bool conjugates, void *to,
                           const void *from, void *stream, spb_error *error) {
    if (map->place == SPB_DEVICE)
        return gpu_gather(map, type, conjugates, to, from, stream, error);
    if (map->starts)
        gather_sums(*map, type, to, from);
    else
        gather(*map, type_size(type), to, from);
    spb_matrix result = {.place = SPB_HOST, .type = type, .stored = map->count, .values = to};
    return conjugates ? matrix_conjugate(&result, error) : SPB_OK;
}

spb_status value_map_identity(spb_place place, int64_t count, value_map *map, spb_error *error) {
    *map = (value_map){.place = place, .index = index_for(count), .count = count};
    return place_shifted_indices(place, map->index, NULL, count, 1, &map->origins, error);
}

static spb_status copy_indices(const value_map *to, void **copy, const void *from, int64_t count,
                               spb_error *error) {
    size_t bytes = count * index_size(to->index);
    RETURN_IF_FAILED(place_alloc(to->place, copy, bytes, error));
    return place_copy(to->place, *copy, from, bytes, error);
}

spb_status value_map_place(const value_map *from, int64_t origins, spb_place place, value_map *to,
                           spb_error *error) {
    spb_status status;
    *to = (value_map){.place = place, .index = from->index, .count = from->count};
    TRY(copy_indices(to, &to->origins, from->origins, origins, error));
    if (from->starts)
        TRY(copy_indices(to, &to->starts, from->starts, from->count + 1, error));
    TRY(place_wait(place, error));
done:
    if (status != SPB_OK)
        value_map_free(to);
    return status;
}

void value_map_free(value_map *map) {
    place_free(map->place, map->origins);
    place_free(map->place, map->starts);
    *map = (value_map){0};
}
