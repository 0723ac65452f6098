/* Turns arrays of numbers, as binary files hold them, into indices or doubles. */
#ifndef IO_BINARY_DECODE_H
#define IO_BINARY_DECODE_H

#include "spbench.h"

#include <stddef.h>

typedef enum { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_FLOAT, NUMBER_QUADRUPLE } number_kind;

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* A complex value is two such numbers. */
typedef struct {
    number_kind kind;
    int size; /* An integer has 1, 2, 4 or 8 bytes, and a float 2, 4, 8 or a long double's. */
    bool is_big_endian;
} number_type;

typedef struct {
    void *array;
    bool holds_indices; /* The array holds indices of width `index`, or else doubles. */
    spb_index index;
} decode_target;

static inline decode_target to_indices(spb_index index, void *array) {
    return (decode_target){.array = array, .holds_indices = true, .index = index};
}

static inline decode_target to_doubles(void *array) {
    return (decode_target){.array = array};
}

size_t decode_target_size(decode_target target);

/* Tells whether decoding would only copy the bytes. */
bool decode_is_copy(number_type type, decode_target target);

/*
 * Puts `count` numbers into the target, from position `first` on. `bytes` need no alignment.
 * Indices must come from integers, and one beyond the target's width is SPB_BAD_INPUT.
 */
spb_status decode(number_type type, const void *bytes, int64_t count, decode_target target,
                  int64_t first, spb_error *error);

/*
 * Decodes the `count` numbers at `offset` of a regular file, on all threads. Unless `crc` is NULL,
 * it continues that CRC-32 over the numbers' bytes.
 */
spb_status decode_file(int descriptor, int64_t offset, number_type type, int64_t count,
                       decode_target target, uint32_t *crc, spb_error *error);

/* This equals zlib's crc32, which takes longer than all else in loading an uncompressed .npz. */
uint32_t crc_update(uint32_t crc, const void *bytes, size_t size);

#endif
