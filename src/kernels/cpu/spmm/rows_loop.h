/* A template for kernels/common/each_type.h. */

/* `width` values of a row of y, from column `rhs` on. `side` is 1 unless A is in blocks. */
ALWAYS_INLINE void TYPED(row_segment)(const row_operands *operands, entry_range entries,
                                      int64_t side, int64_t row, int64_t rhs, int width,
                                      int64_t x_step) {
    const INDEX *columns = operands->a.col_index;
    const VALUE *values = (const VALUE *)operands->a.values + row % side * side;
    const VALUE *x = (const VALUE *)operands->problem->x + rhs * x_step;
    SUM sums[WIDE] = {0}, alpha = SCALAR(operands->problem->alpha),
        beta = SCALAR(operands->problem->beta);
    for (int64_t at = entries.first; at < entries.end; at++)
        for (int64_t j = 0; j < side; j++) {
            SUM value = WIDEN(values[at * side * side + j]);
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

ALWAYS_INLINE void TYPED(row)(const row_operands *operands, entry_range entries, int64_t side,
                              int64_t row) {
    int64_t rhs = 0, x_step = operands->x.col_step;
    for (; x_step == 1 && rhs + WIDE <= operands->x.cols; rhs += WIDE)
        TYPED(row_segment)(operands, entries, side, row, rhs, WIDE, 1);
    for (; rhs + NARROW <= operands->x.cols; rhs += NARROW)
        TYPED(row_segment)(operands, entries, side, row, rhs, NARROW, x_step);
    for (; rhs < operands->x.cols; rhs++)
        TYPED(row_segment)(operands, entries, side, row, rhs, 1, x_step);
}

static void TYPED(multiply_coo)(const row_operands *operands, int part, int parts) {
    const spb_matrix *a = &operands->a;
    const INDEX *rows = a->row_index;
    int64_t row = first_coo_row(a, part, parts), end = first_coo_row(a, part + 1, parts);
    entry_range entries = {.end = index_search(a->index, rows, 0, a->nnz, row)};
    for (; row < end; row++) {
        for (entries.first = entries.end; entries.end < a->nnz && rows[entries.end] == row;)
            entries.end++;
        TYPED(row)(operands, entries, 1, row);
    }
}

ALWAYS_INLINE void TYPED(multiply_compressed)(const row_operands *operands, int part, int parts,
                                              int64_t side) {
    const INDEX *offsets = operands->a.offsets;
    int64_t groups = ceil_div(operands->a.rows, side),
            end = balanced_start(&operands->a, groups, part + 1, parts);
    for (int64_t group = balanced_start(&operands->a, groups, part, parts); group < end; group++)
        for (int64_t row = group * side; row < (group + 1) * side; row++)
            TYPED(row)
    (operands, (entry_range){.first = offsets[group], .end = offsets[group + 1]}, side, row);
}

static void TYPED(multiply)(const void *context, int part, int parts) {
    const row_operands *operands = context;
    if (operands->a.format == SPB_COO)
        TYPED(multiply_coo)(operands, part, parts);
    else if (operands->a.format == SPB_BSR)
        TYPED(multiply_compressed)(operands, part, parts, operands->a.block);
    else
        TYPED(multiply_compressed)(operands, part, parts, 1);
}
