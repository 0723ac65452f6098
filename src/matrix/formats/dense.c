#include "matrix/formats/dense.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"

static dense_shape dense_shaped(spb_type type, spb_layout layout, int64_t rows, int64_t cols,
                                int64_t stored_rows) {
    bool by_rows = layout == SPB_ROW_MAJOR;
    return (dense_shape){
        type, layout, rows, cols, by_rows ? cols : 1, by_rows ? 1 : stored_rows, stored_rows};
}

static dense_shape operand(const spb_problem *problem, spb_type type, int64_t rows,
                           int64_t leading) {
    const spb_matrix *a = problem->a;
    dense_shape shape = dense_shaped(type, problem->layout, rows, max64(problem->nrhs, 1),
                                     round_up(rows, a->format == SPB_BSR ? a->block : 1));
    if (leading > 0)
        *(shape.layout == SPB_ROW_MAJOR ? &shape.row_step : &shape.col_step) = leading;
    return shape;
}

dense_shape dense_x(const spb_problem *problem) {
    const spb_matrix *a = problem->a;
    return operand(problem, a->type, problem->trans == SPB_N ? a->cols : a->rows, problem->ldx);
}

dense_shape dense_y(const spb_problem *problem) {
    const spb_matrix *a = problem->a;
    return operand(problem, type_of_result(a->type), problem->trans == SPB_N ? a->rows : a->cols,
                   problem->ldy);
}

dense_shape dense_packed(dense_shape shape, spb_layout layout) {
    return dense_shaped(shape.type, layout, shape.rows, shape.cols, shape.rows);
}

size_t dense_bytes(dense_shape shape) {
    return (size_t)(shape.stored_rows * shape.cols) * type_size(shape.type);
}

void *dense_rearranged(dense_shape to, dense_shape from, const void *values, spb_error *error) {
    void *copy = memory_alloc(to.stored_rows * to.cols, type_size(to.type), error);
    if (!copy)
        return NULL;
#pragma omp parallel for if (to.rows > PARALLEL_ENTRIES)
    for (int64_t row = 0; row < to.rows; row++)
        for (int64_t col = 0; col < to.cols; col++)
            value_move(type_size(to.type), copy, dense_at(&to, row, col), values,
                       dense_at(&from, row, col));
    return copy;
}
