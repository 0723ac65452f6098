/*
 * Chooses how to store values in fewer bytes, from a sample. A builder checks every value. The
 * dictionary follows Kourtis, Goumas and Koziris, "Optimizing Sparse Matrix-Vector Multiplication
 * Using Index and Value Compression", 2008.
 */
#ifndef KERNELS_COMMON_PACKING_H
#define KERNELS_COMMON_PACKING_H

#include "base/value_bits.h"
#include "matrix/symmetry.h"

/* A coding is a way to store values. A value that it would change is an exception. */
typedef enum {
    CODING_FULL,
    CODING_CONSTANT,
    CODING_DICTIONARY,
    CODING_F16,
    CODING_BF16,
    CODING_SINGLE, /* This stores f64 as f32, and c128 as c64. */
    CODING_COUNT
} value_coding;

/* A code is a byte. The last code stands for 1, which `patch` gives to its exceptions. */
enum { DICTIONARY_SIZE = 255 };

typedef struct {
    value_coding coding;
    double exceptions[CODING_COUNT]; /* This share of the entries does not fit a coding. */
    unsigned saving_codings;         /* These codings take fewer bytes than full values. */
    symmetry_kind symmetry;
    /* These shares of the entries obey `symmetry` but for a residual, and need that residual. */
    double symmetric_share, noisy_symmetric_share;
    /* This share of the entries is nearly equal to its neighbours on a diagonal. */
    double constant_share;
    /* `uniform` would have this many steps, and bytes of residuals, for each entry. */
    double tall_steps, residual_bytes;
    /* The dictionary is finite, because padding multiplies a value by 0. A constant comes first. */
    int dictionary_size;
    value_bits dictionary[DICTIONARY_SIZE];
} packing;

/* Fills in the dictionary and the codings that save bytes, and chooses the one that saves most. */
spb_status choose_coding(spb_type type, const value_bits *samples, int count, packing *values,
                         spb_error *error);

int coding_bytes(value_coding coding, spb_type type);

/* These labels end a record's `variant`. */
const char *coding_label(value_coding coding, spb_type type);
const char *symmetry_label(symmetry_kind symmetry);

#endif
