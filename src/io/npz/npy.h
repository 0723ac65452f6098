/* The header of a NumPy array file is a Python dictionary as text. */
#ifndef IO_NPZ_NPY_H
#define IO_NPZ_NPY_H

#include "io/binary/decode.h"
#include "io/text/fields.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MOST_DIMENSIONS = 8, NPY_LONGEST_HEADER = 4096 };

typedef enum { NPY_INTEGER, NPY_BOOL, NPY_REAL, NPY_COMPLEX, NPY_TEXT } npy_content;

typedef struct {
    npy_content content;
    number_type number; /* A complex item is two such numbers, and text has one a character. */
    int64_t numbers;    /* This count covers the whole array, and is below SIZE_LIMIT. */
    int dimensions;
    int64_t shape[NPY_MOST_DIMENSIONS];
    bool is_fortran_order;
    int64_t header_bytes; /* The numbers start at this offset. */
} npy_header;

/* `start` is the file's first NPY_LONGEST_HEADER bytes, or all of it. */
spb_status npy_parse(span start, npy_header *header, spb_error *error);

/* Writes the header of an array with one dimension, or none if `length` < 0. Returns its size. */
size_t npy_format(char header[NPY_LONGEST_HEADER], const char *descr, int64_t length);

#endif
