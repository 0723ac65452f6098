/* What the values of a matrix allow, judged from a sample. Building then checks every value. */
#ifndef KERNELS_CUDA_SPMV_CHOICE_PACKING_H
#define KERNELS_CUDA_SPMV_CHOICE_PACKING_H

#include "base/value_bits.h"
#include "matrix/symmetry.h"
#include "spbench.h"

/* How a value is stored. One that its coding cannot give back bit for bit is an exception. */
typedef enum {
    CODING_FULL,
    CODING_CONSTANT,
    CODING_DICTIONARY, /* a byte */
    CODING_F16,
    CODING_BF16,
    CODING_SINGLE, /* f64 as f32, c128 as c64 */
    CODING_COUNT
} value_coding;

/* One more code stands for 1: `patch` gives it to an exception, whose slot holds the product. */
enum { DICTIONARY_SIZE = 255 };

typedef struct {
    value_coding coding;
    double exceptions[CODING_COUNT]; /* each coding's, as a share of the entries */
    unsigned saving_codings;         /* SPB_BIT of each that takes fewer bytes than full values */
    symmetry_kind symmetry;
    double twins; /* the share of the entries that are off the diagonal and have such a twin */
    /* The share of the entries whose diagonal has one value over 32 consecutive rows. */
    double constant_diagonals;
    /* Only finite values, because padding multiplies one by 0. A constant is the first. */
    int dictionary_size;
    value_bits dictionary[DICTIONARY_SIZE];
} packing;

/* Fills in the codings that save bytes and the dictionary. `coding` is the one that saves most. */
spb_status choose_coding(spb_type type, const value_bits *samples, int count, packing *chosen,
                         spb_error *error);

/* For each value. */
int coding_bytes(value_coding coding, spb_type type);

/* For `variant`. */
const char *coding_label(value_coding coding, spb_type type);
const char *symmetry_label(symmetry_kind symmetry);

#endif
