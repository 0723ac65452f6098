#include "matrix/generate/generate.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/formats/csr.h"
#include "matrix/generate/patterns.h"
#include "matrix/matrix.h"

#include <math.h>
#include <stdlib.h>

/* COO and the CSR that is made from it exist together; a run adds at least x and y. */
static spb_status require_room(const pattern *shape, spb_type type, spb_error *error) {
    double value = (double)type_size(type);
    double index = fmax(shape->entries, fmax(shape->rows, shape->cols)) > INT32_MAX ? 8 : 4;
    return memory_require(shape->entries * (3 * index + 2 * value) + shape->rows * (index + value) +
                              shape->cols * value,
                          "the matrix", error);
}

static spb_status csr_from_rows(const pattern *shape, spb_type type, spb_matrix *csr,
                                spb_error *error) {
    spb_status status;
    int64_t rows = (int64_t)shape->rows, *offsets = NULL;
    TRY(ALLOC(offsets, rows + 1, error));
#pragma omp parallel for schedule(dynamic, 1024)
    for (int64_t row = 0; row < rows; row++) {
        column_sink counter = {0};
        shape->row(shape, row, &counter);
        offsets[row] = counter.at;
    }
    *csr = matrix_of_size(SPB_CSR, type, rows, (int64_t)shape->cols,
                          lengths_to_offsets(offsets, rows));
    TRY(matrix_alloc(csr, error));
    matrix_set_offsets(csr, offsets, rows);
#pragma omp parallel for schedule(dynamic, 1024)
    for (int64_t row = 0; row < rows; row++)
        shape->row(
            shape, row,
            &(column_sink){.index = csr->index, .columns = csr->col_index, .at = offsets[row]});
done:
    free(offsets);
    return status;
}

static spb_status csr_from_edges(const pattern *shape, spb_type type, spb_matrix *csr,
                                 spb_error *error) {
    spb_matrix edges = matrix_of_size(SPB_COO, type, (int64_t)shape->rows, (int64_t)shape->cols,
                                      (int64_t)shape->entries);
    RETURN_IF_FAILED(matrix_alloc(&edges, error));
    memory_fill(edges.values, 0, (size_t)edges.nnz * type_size(type));
#pragma omp parallel for
    for (int64_t edge = 0; edge < edges.nnz; edge++) {
        int64_t row, col;
        shape->edge(shape, edge, &row, &col);
        index_set(edges.index, edges.row_index, edge, row);
        index_set(edges.index, edges.col_index, edge, col);
    }
    spb_status status = coo_to_csr(&edges, csr, error);
    matrix_free(&edges);
    return status;
}

/* Values are drawn after duplicates have merged, so that all of them lie in (-1, 1). */
static spb_status build(const pattern *shape, spb_type type, uint64_t value_key, spb_matrix *coo,
                        spb_error *error) {
    spb_status status;
    *coo = (spb_matrix){0};
    TRY(require_room(shape, type, error));
    TRY(shape->row ? csr_from_rows(shape, type, coo, error)
                   : csr_from_edges(shape, type, coo, error));
    int64_t doubles = coo->nnz * (type == SPB_C128 ? 2 : 1);
#pragma omp parallel for
    for (int64_t i = 0; i < doubles; i++)
        ((double *)coo->values)[i] = random_value(value_key, i);
    TRY(csr_become_coo(coo, error));
done:
    if (status != SPB_OK)
        matrix_free(coo);
    return status;
}

spb_status generate(const char *description, uint64_t seed, spb_matrix *coo, spb_error *error) {
    recipe generator;
    RETURN_IF_FAILED(recipe_parse(description, &generator, error));
    pattern shape = pattern_of_recipe(&generator, seed);
    return build(&shape, SPB_F64, random_bits(seed, RANDOM_VALUES), coo, error);
}

spb_status generate_tiled(const spb_matrix *csr, int64_t copies, uint64_t seed, spb_matrix *coo,
                          spb_error *error) {
    pattern shape = pattern_of_copies(csr, copies);
    return build(&shape, csr->type, random_bits(seed, RANDOM_TILES), coo, error);
}
