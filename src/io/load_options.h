/* These options turn a MATRIX argument into a matrix. Zeros ask for the defaults, with seed 0. */
#ifndef IO_LOAD_OPTIONS_H
#define IO_LOAD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { READER_FAST, READER_MMIO } reader_kind;
typedef enum { BASE_AUTO, BASE_0, BASE_1 } base_choice;
typedef enum {
    SCALAR_AUTO,
    SCALAR_F32,
    SCALAR_F64,
    SCALAR_C64,
    SCALAR_C128,
    SCALAR_F128
} scalar_choice;
typedef enum { STORAGE_AUTO, STORAGE_GENERAL, STORAGE_SYMMETRIC } storage_choice;
typedef enum {
    FIRST_LINE_AUTO,
    FIRST_LINE_EDGE,
    FIRST_LINE_SIZES,
    FIRST_LINE_NAMES
} first_line_choice;
enum { FROM_AUTO };

/* These lists have the options' words for the enums above, in order, and end with NULL. */
extern const char *const mtx_reader_names[],
    *const base_names[], *const scalar_names[], *const storage_names[], *const first_line_names[];

typedef struct {
    int64_t tile;         /* Above 1, it counts copies of the pattern down the diagonal. */
    int64_t seed;         /* Generated values depend on it. */
    int from;             /* It is FROM_AUTO, or 1 + a position in `file_formats`. */
    int reader;           /* It holds a reader_kind, for Matrix Market. */
    const char *variable; /* It names a MATLAB variable, or is NULL. */
    int base;             /* It holds a base_choice, for edge lists. */
    bool undirected;
    const char *columns; /* It is "SOURCE,TARGET[,WEIGHT]", or NULL. */
    int first_line;      /* It holds a first_line_choice. */
    bool rectangular;
    bool renumber;
    int scalar;          /* It holds a scalar_choice, for PETSc. */
    int storage;         /* It holds a storage_choice, for PETSc. */
    int64_t chunk_bytes; /* Tests set how much text a thread takes. No result depends on it. */
} load_options;

#endif
