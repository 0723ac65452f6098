/* Arrays of numbers as binary files hold them, turned into indices or doubles. */
#ifndef IO_BINARY_DECODE_H
#define IO_BINARY_DECODE_H

#include "spbench.h"

#include <stddef.h>

typedef enum { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_FLOAT, NUMBER_QUADRUPLE } number_kind;

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* A complex value is two such numbers. */
typedef struct {
    number_kind kind;
    int size; /* 1, 2, 4 or 8 bytes; a float has 2, 4, 8 or a long double's, and a quadruple 16 */
    bool is_big_endian;
} number_type;

typedef struct {
    void *array;
    bool holds_indices; /* of width `index`; otherwise doubles */
    spb_index index;
} decode_target;

static inline decode_target to_indices(spb_index index, void *array) {
    return (decode_target){.array = array, .holds_indices = true, .index = index};
}

static inline decode_target to_doubles(void *array) {
    return (decode_target){.array = array};
}

size_t decode_target_size(decode_target to);

/* Whether decoding would only copy the bytes. */
bool decode_is_copy(number_type from, decode_target to);

/*
 * Puts `count` numbers into the target, from position `first` on. `bytes` need no alignment.
 * Indices must come from integers, and one beyond the target's width is SPB_BAD_INPUT.
 */
spb_status decode(number_type from, const void *bytes, int64_t count, decode_target to,
                  int64_t first, spb_error *error);

#endif
