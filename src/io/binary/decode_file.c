#include "base/arithmetic.h"
#include "base/error.h"
#include "io/binary/decode.h"
#include "io/stream/source.h"

#include <zlib.h>

/* A block is summed and decoded while it is in a core's own cache. A part spans huge pages. */
enum { BLOCK_BYTES = 64 << 10, LEAST_PART_BYTES = 4 << 20, MOST_PARTS = 64 };

typedef struct {
    int descriptor;
    int64_t offset, count;
    number_type type;
    decode_target target;
    int parts;
} file_array;

static spb_status decode_part(const file_array *array, int part, uint32_t *crc, spb_error *error) {
    char block[BLOCK_BYTES];
    int size = array->type.size;
    bool is_copy = decode_is_copy(array->type, array->target);
    int64_t end = part_start(array->count, part + 1, array->parts);
    for (int64_t first = part_start(array->count, part, array->parts), count; first < end;
         first += count) {
        count = min64(end - first, BLOCK_BYTES / size);
        char *bytes = is_copy ? (char *)array->target.array + first * size : block;
        RETURN_IF_FAILED(descriptor_read_at(array->descriptor, array->offset + first * size, bytes,
                                            count * size, error));
        if (crc)
            *crc = crc_update(*crc, bytes, count * size);
        if (!is_copy)
            RETURN_IF_FAILED(decode(array->type, bytes, count, array->target, first, error));
    }
    return SPB_OK;
}

spb_status decode_file(int descriptor, int64_t offset, number_type type, int64_t count,
                       decode_target target, uint32_t *crc, spb_error *error) {
    file_array array = {.descriptor = descriptor,
                        .offset = offset,
                        .count = count,
                        .type = type,
                        .target = target,
                        .parts =
                            (int)min64(ceil_div(count * type.size, LEAST_PART_BYTES), MOST_PARTS)};
    uint32_t crcs[MOST_PARTS] = {0};
    bool is_done[MOST_PARTS];
#pragma omp parallel for schedule(dynamic) if (array.parts > 1)
    for (int part = 0; part < array.parts; part++) {
        spb_error unused;
        is_done[part] = decode_part(&array, part, crc ? &crcs[part] : NULL, &unused) == SPB_OK;
    }
    for (int part = 0; part < array.parts; part++) {
        /* Doing a failed part again gives the first failure's message, on any number of threads. */
        if (!is_done[part]) {
            crcs[part] = 0;
            RETURN_IF_FAILED(decode_part(&array, part, &crcs[part], error));
        }
        int64_t length =
            part_start(count, part + 1, array.parts) - part_start(count, part, array.parts);
        if (crc)
            *crc = (uint32_t)crc32_combine(*crc, crcs[part], length * type.size);
    }
    return SPB_OK;
}
