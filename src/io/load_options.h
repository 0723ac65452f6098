/* How a MATRIX argument becomes a matrix. A zeroed struct asks for the defaults, with seed 0. */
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

/* The options' words for those choices. Each list ends with NULL. */
extern const char *const mtx_reader_names[],
    *const base_names[], *const scalar_names[], *const storage_names[], *const first_line_names[];

typedef struct {
    int64_t tile;         /* copies of the pattern down the diagonal, if above 1 */
    int64_t seed;         /* for generated values */
    int from;             /* FROM_AUTO, or 1 + a position in `file_formats` */
    int reader;           /* Matrix Market: a reader_kind */
    const char *variable; /* MATLAB: its name, or NULL */
    int base;             /* edge lists: a base_choice */
    bool undirected;      /* edge lists */
    const char *columns;  /* edge lists: SOURCE,TARGET[,WEIGHT], or NULL */
    int first_line;       /* edge lists: a first_line_choice */
    bool rectangular;     /* edge lists */
    bool renumber;        /* edge lists */
    int scalar;           /* PETSc: a scalar_choice */
    int storage;          /* PETSc: a storage_choice */
    int64_t chunk_bytes;  /* of text for a thread at a time, if not 0. It never alters the result */
} load_options;

#endif
