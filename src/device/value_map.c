#include "device/value_map.h"

#include "base/error.h"
#include "base/index.h"
#include "base/value.h"
#include "device/convert/gather.h"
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

static void gather_sums(value_map map, spb_type type, void *to, const void *from) {
#pragma omp parallel for firstprivate(map) if (map.count > WORTH_THREADS)
    for (int64_t at = 0; at < map.count; at++) {
        int64_t next = index_get(map.index, map.starts, at);
        int64_t end = index_get(map.index, map.starts, at + 1);
        spb_scalar sum = value_get(type, from, index_get(map.index, map.origins, next) - 1);
        while (++next < end) {
            spb_scalar term = value_get(type, from, index_get(map.index, map.origins, next) - 1);
            sum = (spb_scalar){sum.re + term.re, sum.im + term.im};
        }
        value_set(type, to, at, sum);
    }
}

spb_status value_map_apply(const value_map *map, spb_type type, bool conjugates, void *to,
                           const void *from, void *stream, spb_error *error) {
    if (map->place == SPB_DEVICE)
        return gpu_gather(map, type, conjugates, to, from, stream, error);
    if (map->starts)
        gather_sums(*map, type, to, from);
    else
        gather(*map, type_size(type), to, from);
    spb_matrix gathered = {.place = SPB_HOST, .type = type, .stored = map->count, .values = to};
    return conjugates ? matrix_conjugate(&gathered, error) : SPB_OK;
}

spb_status value_map_identity(spb_place place, int64_t count, value_map *map, spb_error *error) {
    *map = (value_map){.place = place, .index = index_for(count), .count = count};
    RETURN_IF_FAILED(place_alloc(place, &map->origins, count * index_size(map->index), error));
    if (place == SPB_DEVICE)
        return gpu_number_from_one(map->index, map->origins, count, error);
#pragma omp parallel for if (count > WORTH_THREADS)
    for (int64_t at = 0; at < count; at++)
        index_set(map->index, map->origins, at, at + 1);
    return SPB_OK;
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
