/*
 * The packed layout splits a submatrix into two streams of chunks. The coded part holds the entries
 * whose values can be stored in fewer bytes. The submatrix's own arrays hold the other entries as
 * the tuned layout does, or are NULL if they have no work.
 */
#ifndef KERNELS_CPU_SPMV_PACKED_H
#define KERNELS_CPU_SPMV_PACKED_H

#include "base/value_bits.h"
#include "kernels/cpu/spmv/chunks.h"

/* A decoding says what a stream's `values` hold. */
typedef enum {
    DECODE_FULL,     /* Each entry has its value. */
    DECODE_MIRROR,   /* Each entry has its value, and also stands for its transposed entry. */
    DECODE_STEPS,    /* Each step has the 32-bit number of its eight values in the dictionary. */
    DECODE_CODES,    /* Each entry has the 8-bit number of its value in the dictionary. */
    DECODE_CONSTANT, /* They hold nothing, because the dictionary has one value. */
    DECODE_NARROW    /* Each entry has its value in a narrower type. */
} value_decoding;

/* A residual of this many bytes is added to the bits of a transposed entry or a step's value. */
enum { MIRROR_RESIDUAL_BYTES = 1, STEP_RESIDUAL_BYTES = 2 };

/* A decoder holds what a loop needs besides the stream's arrays. */
typedef struct {
    value_decoding decoding;
    int item_size;    /* An entry has this many bytes in `values`. */
    spb_type storage; /* This is the type of DECODE_NARROW. */
    void *dictionary;
    value_bits flipped_signs; /* A transposed entry differs in these bits, before its residual. */
    char *residuals;          /* Each entry has one, unless all are 0 and this is NULL. */
} value_decoder;

typedef struct coded_part {
    submatrix stream;
    value_decoder decoder;
    void *diagonal;    /* A mirrored part keeps this apart, if every row has a diagonal entry. */
    const char *label; /* This ends the record's `variant`. */
} coded_part;

submatrix_step packed_build;
void coded_part_free(coded_part *part);

#endif
