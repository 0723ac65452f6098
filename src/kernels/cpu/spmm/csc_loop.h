/* kernels/common/each_type.h includes this template for each type. */
ALWAYS_INLINE void TYPED(scatter)(const spb_problem *problem, const partial_result *partial,
                                  int64_t width) {
    const INDEX *offsets = problem->a->offsets, *rows = problem->a->row_index;
    const VALUE *values = problem->a->values;
    dense_shape shape = dense_x(problem);
    memset(partial->sums, 0, (partial->end_row - partial->first_row) * width * sizeof(SUM));
    for (int64_t col = partial->first_col; col < partial->end_col; col++) {
        const VALUE *x = (const VALUE *)problem->x + col * shape.row_step;
        for (int64_t at = offsets[col]; at < offsets[col + 1]; at++) {
            SUM value = WIDEN(values[at]);
            SUM *restrict sums = (SUM *)partial->sums + (rows[at] - partial->first_row) * width;
            for (int64_t rhs = 0; rhs < width; rhs++)
                sums[rhs] += value * WIDEN(x[rhs * shape.col_step]);
        }
    }
}

/* A constant width of 1 gives SpMV a loop of its own. */
static void TYPED(scatter_part)(const void *context, int part, int parts) {
    const csc_state *state = context;
    (void)parts;
    if (state->problem->nrhs > 1)
        TYPED(scatter)(state->problem, &state->partials[part], state->problem->nrhs);
    else
        TYPED(scatter)(state->problem, &state->partials[part], 1);
}

/* Scales one part of y's rows by beta, and adds every thread's sums for those rows. */
static void TYPED(add_partials)(const void *context, int part, int parts) {
    const csc_state *state = context;
    const spb_problem *problem = state->problem;
    int64_t first_row = part_start(problem->a->rows, part, parts);
    int64_t end_row = part_start(problem->a->rows, part + 1, parts);
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    dense_shape shape = dense_y(problem);
    for (int64_t row = first_row; row < end_row; row++)
        for (int64_t rhs = 0, at = row * shape.row_step; rhs < shape.cols;
             rhs++, at += shape.col_step)
            y[at] = beta == 0 ? 0 : beta * y[at];
    for (const partial_result *partial = state->partials; partial < state->partials + parts;
         partial++) {
        int64_t end = min64(end_row, partial->end_row);
        for (int64_t row = max64(first_row, partial->first_row); row < end; row++) {
            const SUM *sums = (const SUM *)partial->sums + (row - partial->first_row) * shape.cols;
            for (int64_t rhs = 0; rhs < shape.cols; rhs++)
                y[dense_at(&shape, row, rhs)] += alpha * sums[rhs];
        }
    }
}
