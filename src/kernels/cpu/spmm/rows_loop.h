/* kernels/cpu/common/each_isa.h includes this template for each type and instruction set. */
#if LANES > 1
#include "kernels/cpu/spmm/tiles_loop.h"
#else

/* Computes `width` values of a row of y, from column `rhs` on. `side` is 1 except in BSR. */
ALWAYS_INLINE void TYPED(row_segment)(const row_operands *operands, index_range entries,
                                      int64_t side, int64_t row, int64_t rhs, int width,
                                      int64_t x_step, spb_type storage) {
    const INDEX *columns = operands->a.col_index;
    int64_t row_start = row % side * side;
    const VALUE *x = (const VALUE *)operands->problem->x + rhs * x_step;
    SUM sums[WIDE] = {0}, alpha = SCALAR(operands->problem->alpha),
        beta = SCALAR(operands->problem->beta);
    for (int64_t at = entries.first; at < entries.end; at++)
        for (int64_t j = 0; j < side; j++) {
            SUM value = STORED(storage, operands->a.values, row_start + at * side * side + j);
            value = operands->conjugates ? CONJUGATE(value) : value;
            const VALUE *x_row = x + (columns[at] * side + j) * operands->x.row_step;
            UNROLLED
            for (int k = 0; k < width; k++)
                sums[k] += value * WIDEN(x_row[k * x_step]);
        }
    for (int k = 0; k < width; k++) {
        SUM *y = (SUM *)operands->problem->y + dense_at(&operands->y, row, rhs + k);
        *y = beta == 0 ? alpha * sums[k] : alpha * sums[k] + beta * *y;
    }
}

/* Computes a row of y, in the widest segments that fit. */
ALWAYS_INLINE void TYPED(multiply_row)(const row_operands *operands, index_range entries,
                                       int64_t side, int64_t row, spb_type storage) {
    int64_t rhs = 0, x_step = operands->x.col_step;
    for (; x_step == 1 && rhs + WIDE <= operands->x.cols; rhs += WIDE)
        TYPED(row_segment)(operands, entries, side, row, rhs, WIDE, 1, storage);
    for (; rhs + NARROW <= operands->x.cols; rhs += NARROW)
        TYPED(row_segment)(operands, entries, side, row, rhs, NARROW, x_step, storage);
    for (; rhs < operands->x.cols; rhs++)
        TYPED(row_segment)(operands, entries, side, row, rhs, 1, x_step, storage);
}

/* Multiplies one thread's rows, or in BSR its block rows. */
ALWAYS_INLINE void TYPED(multiply_part)(const row_operands *operands, int part, int parts,
                                        int64_t side, spb_type storage) {
    const spb_matrix *a = &operands->a;
    const INDEX *offsets = a->offsets, *rows = a->row_index;
    bool is_coo = side == 1 && a->format == SPB_COO;
    int64_t group = first_group(a, side, part, parts), end = first_group(a, side, part + 1, parts);
    int64_t at = is_coo ? index_search(a->index, rows, 0, a->nnz, group) : offsets[group];
    for (; group < end; group++) {
        int64_t first = at;
        if (is_coo)
            while (at < a->nnz && rows[at] == group)
                at++;
        else
            at = offsets[group + 1];
        for (int64_t row = group * side; row < (group + 1) * side; row++)
            TYPED(multiply_row)(operands, (index_range){first, at}, side, row, storage);
    }
}

static void TYPED(multiply)(const void *context, int part, int parts) {
    const row_operands *operands = context;
    if (operands->a.format == SPB_BSR && operands->a.block > 1)
        TYPED(multiply_part)(operands, part, parts, operands->a.block, FULL_STORAGE);
    else if (HAS_STORAGES && operands->problem->narrow_a && operands->a.type != FULL_STORAGE)
        TYPED(multiply_part)(operands, part, parts, 1, operands->a.type);
    else
        TYPED(multiply_part)(operands, part, parts, 1, FULL_STORAGE);
}
#endif
