/* kernels/common/each_type.h includes this template for each type. */
static void TYPED(multiply_strip)(const spb_problem *problem, int64_t slice, int64_t top,
                                  int64_t height) {
    const spb_matrix *a = problem->a;
    const INDEX *offsets = a->offsets, *columns = a->col_index;
    const VALUE *values = a->values, *x = problem->x;
    SUM sums[STRIP_ROWS], alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    memset(sums, 0, height * sizeof *sums);
    for (int64_t at = offsets[slice] + top; at < offsets[slice + 1]; at += a->block)
        for (int64_t i = 0; i < height; i++)
            if (columns[at + i] >= 0)
                sums[i] += WIDEN(values[at + i]) * WIDEN(x[columns[at + i]]);
    SUM *y = (SUM *)problem->y + slice * a->block + top;
    for (int64_t i = 0; i < height; i++)
        y[i] = beta == 0 ? alpha * sums[i] : alpha * sums[i] + beta * y[i];
}

static void TYPED(multiply)(const void *context, int part, int parts) {
    const spb_problem *problem = context;
    int64_t slices = ceil_div(problem->a->rows, problem->a->block);
    int64_t end = balanced_start(problem->a, slices, part + 1, parts);
    for (int64_t slice = balanced_start(problem->a, slices, part, parts); slice < end; slice++) {
        int64_t rows = min64(problem->a->block, problem->a->rows - slice * problem->a->block);
        for (int64_t top = 0; top < rows; top += STRIP_ROWS)
            TYPED(multiply_strip)(problem, slice, top, min64(rows - top, STRIP_ROWS));
    }
}
