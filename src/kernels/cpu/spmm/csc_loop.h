/* A template for kernels/common/each_type.h. */
ALWAYS_INLINE void TYPED(scatter)(const spb_problem *problem, const partial_result *own,
                                  int64_t width) {
    const INDEX *offsets = problem->a->offsets, *rows = problem->a->row_index;
    const VALUE *values = problem->a->values;
    dense_shape shape = dense_x(problem);
    memset(own->sums, 0, (own->end_row - own->first_row) * width * sizeof(SUM));
    for (int64_t col = own->first_col; col < own->end_col; col++) {
        const VALUE *x = (const VALUE *)problem->x + col * shape.row_step;
        for (int64_t at = offsets[col]; at < offsets[col + 1]; at++) {
            SUM value = WIDEN(values[at]);
            SUM *restrict sums = (SUM *)own->sums + (rows[at] - own->first_row) * width;
            for (int64_t rhs = 0; rhs < width; rhs++)
                sums[rhs] += value * WIDEN(x[rhs * shape.col_step]);
        }
    }
}

static void TYPED(scatter_part)(const void *context, int part, int parts) {
    const product *call = context;
    (void)parts;
    if (call->problem->nrhs > 1)
        TYPED(scatter)(call->problem, &call->partials->items[part], call->problem->nrhs);
    else
        TYPED(scatter)(call->problem, &call->partials->items[part], 1);
}

static void TYPED(add_partials)(const void *context, int part, int parts) {
    const spb_problem *problem = ((const product *)context)->problem;
    const partial_list *partials = ((const product *)context)->partials;
    int64_t first_row = part_start(problem->a->rows, part, parts);
    int64_t end_row = part_start(problem->a->rows, part + 1, parts);
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    dense_shape shape = dense_y(problem);
    for (int64_t row = first_row; row < end_row; row++)
        for (int64_t rhs = 0, at = row * shape.row_step; rhs < shape.cols;
             rhs++, at += shape.col_step)
            y[at] = beta == 0 ? 0 : beta * y[at];
    for (const partial_result *one = partials->items; one < partials->items + partials->count;
         one++)
        for (int64_t row = max64(first_row, one->first_row); row < min64(end_row, one->end_row);
             row++) {
            const SUM *sums = (const SUM *)one->sums + (row - one->first_row) * shape.cols;
            for (int64_t rhs = 0; rhs < shape.cols; rhs++)
                y[dense_at(&shape, row, rhs)] += alpha * sums[rhs];
        }
}
