/* A template for kernels/each_type.h. */
static void TYPED(multiply)(const spb_problem *problem, int64_t first, int64_t end) {
    const INDEX *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const VALUE *values = problem->a->values, *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    int64_t block = problem->a->block;
    for (int64_t row = first * block; row < end * block; row++) {
        SUM sum = 0;
        for (int64_t at = offsets[row / block]; at < offsets[row / block + 1]; at++)
            for (int64_t j = 0; j < block; j++)
                sum += WIDEN(values[(at * block + row % block) * block + j]) *
                       WIDEN(x[columns[at] * block + j]);
        y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
    }
}
