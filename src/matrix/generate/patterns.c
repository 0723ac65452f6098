#include "matrix/generate/patterns.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/matrix.h"

#include <math.h>

static void emit_run(column_sink *sink, int64_t first, int64_t end) {
    if (sink->columns)
        for (int64_t col = first; col < end; col++)
            index_set(sink->index, sink->columns, sink->at + col - first, col);
    sink->at += max64(end - first, 0);
}

/* Both nodes of a pair draw the same number, so the pattern is symmetric. */
static bool pair_is_kept(const pattern *grid, int64_t node, int64_t other) {
    const recipe *stencil = grid->source;
    if (stencil->keep >= 1 || node == other)
        return true;
    uint64_t key = random_bits(random_bits(grid->seed, RANDOM_PATTERN), min64(node, other));
    return random_unit(key, max64(node, other)) < stencil->keep;
}

static void grid_row(const pattern *grid, int64_t row, column_sink *sink) {
    const recipe *stencil = grid->source;
    int64_t nx = stencil->extent[0], ny = stencil->extent[1], nz = stencil->extent[2];
    int64_t node = row / stencil->dof, x = node % nx, y = node / nx % ny, z = node / nx / ny;
    for (int64_t k = max64(z - 1, 0); k <= min64(z + 1, nz - 1); k++)
        for (int64_t j = max64(y - 1, 0); j <= min64(y + 1, ny - 1); j++)
            for (int64_t i = max64(x - 1, 0); i <= min64(x + 1, nx - 1); i++) {
                int64_t other = (k * ny + j) * nx + i;
                bool in_stencil = stencil->points == 27 || (i != x) + (j != y) + (k != z) <= 1;
                if (in_stencil && pair_is_kept(grid, node, other))
                    emit_run(sink, other * stencil->dof, (other + 1) * stencil->dof);
            }
}

static pattern grid_pattern(const recipe *stencil) {
    double nodes = 1, box = 1, star = 0, dof = (double)stencil->dof;
    for (int axis = 0; axis < 3; axis++) {
        double extent = (double)stencil->extent[axis];
        nodes *= extent;
        box *= 3 - 2 / extent;
        star += 2 - 2 / extent;
    }
    double neighbours = stencil->keep * (stencil->points == 27 ? box - 1 : star);
    return (pattern){nodes * dof, nodes * dof, nodes * (1 + neighbours) * dof * dof,
                     .row = grid_row};
}

static void arrow_row(const pattern *arrow, int64_t row, column_sink *sink) {
    int64_t n = (int64_t)arrow->cols, width = ((const recipe *)arrow->source)->width;
    emit_run(sink, 0, row < width ? n : width);
    if (row >= width)
        emit_run(sink, max64(row - 1, width), min64(row + 2, n));
}

static void dense_row(const pattern *dense, int64_t row, column_sink *sink) {
    (void)row;
    emit_run(sink, 0, (int64_t)dense->cols);
}

static void copied_row(const pattern *copies, int64_t row, column_sink *sink) {
    const spb_matrix *csr = copies->source;
    int64_t shift = row / csr->rows * csr->cols, original = row % csr->rows;
    for (int64_t at = matrix_offset(csr, original); at < matrix_offset(csr, original + 1); at++)
        emit_run(sink, shift + matrix_col(csr, at), shift + matrix_col(csr, at) + 1);
}

/* Permutes 0..2^bits-1 with no table, which works because every step of a round can be undone. */
static int64_t shuffle(uint64_t key, int bits, uint64_t vertex) {
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (int round = 0; round < 4; round++) {
        uint64_t draw = random_bits(key, round);
        vertex = (vertex * (draw | 1) + (draw >> 16)) & mask;
        vertex ^= vertex >> (bits / 2 + 1);
    }
    return (int64_t)vertex;
}

static void rmat_edge(const pattern *rmat, int64_t edge, int64_t *row, int64_t *col) {
    int scale = (int)((const recipe *)rmat->source)->scale;
    uint64_t key = random_bits(random_bits(rmat->seed, RANDOM_PATTERN), edge), from = 0, to = 0;
    for (int level = 0; level < scale; level++) {
        double draw = random_unit(key, level);
        int quadrant = (draw > 0.57) + (draw > 0.57 + 0.19) + (draw > 0.57 + 0.19 + 0.19);
        from = 2 * from + quadrant / 2;
        to = 2 * to + quadrant % 2;
    }
    *row = shuffle(random_bits(rmat->seed, RANDOM_SHUFFLE), scale, from);
    *col = shuffle(random_bits(rmat->seed, RANDOM_SHUFFLE), scale, to);
}

static void uniform_edge(const pattern *uniform, int64_t edge, int64_t *row, int64_t *col) {
    const recipe *sizes = uniform->source;
    *row = edge / sizes->degree;
    *col = random_below(random_bits(uniform->seed, RANDOM_PATTERN), edge, sizes->cols);
}

pattern pattern_of_recipe(const recipe *generator, uint64_t seed) {
    double n = (double)generator->n, degree = (double)generator->degree,
           rows = (double)generator->rows;
    double vertices = ldexp(1, (int)generator->scale), width = fmin((double)generator->width, n);
    pattern shape = {0};
    switch (generator->kind) {
    case RECIPE_GRID:
        shape = grid_pattern(generator);
        break;
    case RECIPE_RMAT:
        shape = (pattern){vertices, vertices, vertices * degree, .edge = rmat_edge};
        break;
    case RECIPE_UNIFORM:
        shape = (pattern){rows, (double)generator->cols, rows * degree, .edge = uniform_edge};
        break;
    case RECIPE_ARROW:
        shape = (pattern){n, n, width * n + (n - width) * (width + 3), .row = arrow_row};
        break;
    case RECIPE_DENSE:
        shape = (pattern){n, n, n * n, .row = dense_row};
        break;
    }
    shape.source = generator;
    shape.seed = seed;
    return shape;
}

pattern pattern_of_copies(const spb_matrix *csr, int64_t copies) {
    double times = (double)copies;
    return (pattern){times * (double)csr->rows, times * (double)csr->cols, times * (double)csr->nnz,
                     .row = copied_row, .source = csr};
}
