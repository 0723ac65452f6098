/* A template for kernels/each_type.h. Two sums halve the chain of dependent additions. */
static void TYPED(multiply)(const spb_problem *problem, int64_t first, int64_t end) {
    const INDEX *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const VALUE *values = problem->a->values, *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    for (int64_t row = first; row < end; row++) {
        SUM even = 0, odd = 0;
        int64_t at = offsets[row], stop = offsets[row + 1];
        for (; at + 1 < stop; at += 2) {
            even += WIDEN(values[at]) * WIDEN(x[columns[at]]);
            odd += WIDEN(values[at + 1]) * WIDEN(x[columns[at + 1]]);
        }
        if (at < stop)
            even += WIDEN(values[at]) * WIDEN(x[columns[at]]);
        y[row] = beta == 0 ? alpha * (even + odd) : alpha * (even + odd) + beta * y[row];
    }
}
