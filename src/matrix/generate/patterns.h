/* A pattern says where a generator puts its entries. */
#ifndef MATRIX_GENERATE_PATTERNS_H
#define MATRIX_GENERATE_PATTERNS_H

#include "spbench.h"

/* A recipe is the parsed description of a generated matrix. */
typedef enum { RECIPE_GRID, RECIPE_RMAT, RECIPE_UNIFORM, RECIPE_ARROW, RECIPE_DENSE } recipe_kind;

typedef struct {
    recipe_kind kind;
    int64_t extent[3]; /* A grid has so many nodes on each axis. The first varies fastest. */
    int64_t n, rows, cols, points, dof, scale, degree, width;
    double keep;
} recipe;

spb_status recipe_parse(const char *description, recipe *generator, spb_error *error);

/* A sink takes a row's columns in rising order. Without an array it only counts them. */
typedef struct {
    spb_index index;
    void *columns;
    int64_t at;
} column_sink;

/* A pattern gives its entries either row by row, or as edges in any order that may repeat. */
typedef struct pattern {
    double rows, cols, entries; /* Doubles can hold absurd sizes. `entries` is an estimate. */
    void (*row)(const struct pattern *pattern, int64_t row, column_sink *sink);
    void (*edge)(const struct pattern *pattern, int64_t edge, int64_t *row, int64_t *col);
    const void *source;
    uint64_t seed;
} pattern;

pattern pattern_of_recipe(const recipe *generator, uint64_t seed);
pattern pattern_of_copies(const spb_matrix *csr, int64_t copies);

#endif
