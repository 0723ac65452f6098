/* The patterns that every kernel must get right. */
#ifndef CHECK_SHAPES_H
#define CHECK_SHAPES_H

#include "base/text.h"
#include "spbench.h"

typedef struct {
    short_text name;
    bool large; /* It is too slow for every variation, and mostly for a quick run. */
    enum { ANY_VALUES, SYMMETRIC_VALUES, EQUAL_VALUES } values; /* what they are to be */
    spb_matrix csr;
    spb_matrix b; /* Only the shape of a product has its own B. */
} test_shape;

/* This shape has split rows, and its columns are the pixels of an image. */
enum { RAYS_SHAPE = 15 };

int shape_count(void);
bool shape_is_large(int number);

/* Whether a large shape reaches code that no small one does, so that a quick run keeps it. */
bool shape_is_vital(int number);

/* A shape has host f64 CSR, whose values are still to be set. */
spb_status shape_build(int number, test_shape *shape, spb_error *error);

/* These shapes are small, and each kernel accepts at least one of them. */
enum { AGREEABLE_SHAPES = 4 };
spb_status shape_build_agreeable(int number, test_shape *shape, spb_error *error);

/* Builds a shape from a recipe such as "dense,n=3". */
spb_status shape_generate(const char *recipe, uint64_t seed, test_shape *shape, spb_error *error);

/* Gives the shape the entries of `coo` if `status` is SPB_OK, and frees them in any case. */
spb_status shape_assemble(spb_status status, spb_matrix *coo, test_shape *shape, spb_error *error);

/* The stencil is five full diagonals. A sample sees few of the large one's entries. */
enum { TRIPLES_MESH = 1, PAIRS_MESH = 3 };
enum { IRREGULAR_MESHES = 6, STENCIL_MESH = IRREGULAR_MESHES, LARGE_MESH, MESH_SHAPES };

spb_status mesh_build(int number, test_shape *shape, spb_error *error);

#endif
