/* kernels/common/each_type.h includes this template for each type. */
ALWAYS_INLINE void TYPED(spmv)(const spb_problem *problem, spb_type storage) {
    const INDEX *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const void *values = narrowest_a(problem)->values;
    const VALUE *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    for (int64_t row = 0; row < problem->a->rows; row++) {
        SUM sum = 0;
        for (INDEX at = offsets[row]; at < offsets[row + 1]; at++)
            sum += STORED(storage, values, at) * WIDEN(x[columns[at]]);
        y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
    }
}

ALWAYS_INLINE void TYPED(spmm)(const spb_problem *problem, spb_type storage) {
    const INDEX *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const void *values = narrowest_a(problem)->values;
    const VALUE *x = problem->x;
    SUM alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    dense_shape x_shape = dense_x(problem), y_shape = dense_y(problem);
    for (int64_t row = 0; row < problem->a->rows; row++)
        for (int64_t rhs = 0; rhs < problem->nrhs; rhs++) {
            SUM sum = 0, *y = (SUM *)problem->y + dense_at(&y_shape, row, rhs);
            for (INDEX at = offsets[row]; at < offsets[row + 1]; at++)
                sum += STORED(storage, values, at) * WIDEN(x[dense_at(&x_shape, columns[at], rhs)]);
            *y = beta == 0 ? alpha * sum : alpha * sum + beta * *y;
        }
}

/* Full values have loops of their own, which no test of the storage slows. */
static void TYPED(multiply)(const spb_problem *problem, spb_op op) {
    if (HAS_STORAGES && problem->narrow_a)
        (op == SPB_SPMV ? TYPED(spmv)(problem, problem->narrow_a->type)
                        : TYPED(spmm)(problem, problem->narrow_a->type));
    else
        (op == SPB_SPMV ? TYPED(spmv)(problem, FULL_STORAGE) : TYPED(spmm)(problem, FULL_STORAGE));
}
