/* kernels/common/each_type.h includes this template for each type. */
static int64_t TYPED(count)(const spb_problem *problem, int64_t row, const row_scratch *scratch) {
    const INDEX *b_columns = problem->b->col_index;
    int64_t length = 0;
    FOR_EACH_PRODUCT (problem, row)
        length += !exchange_mark(scratch->marks, b_columns[b_at], true);
    FOR_EACH_PRODUCT (problem, row)
        exchange_mark(scratch->marks, b_columns[b_at], false);
    return length;
}

static void TYPED(fill)(const spb_problem *problem, int64_t row, const row_scratch *scratch) {
    const INDEX *b_columns = problem->b->col_index;
    const VALUE *a_values = problem->a->values, *b_values = problem->b->values;
    INDEX *columns = problem->c->col_index;
    SUM *values = problem->c->values, *sums = scratch->sums;
    int64_t start = matrix_offset(problem->c, row), end = start;
    FOR_EACH_PRODUCT (problem, row) {
        if (!exchange_mark(scratch->marks, b_columns[b_at], true))
            columns[end++] = b_columns[b_at];
        sums[b_columns[b_at]] += WIDEN(a_values[a_at]) * WIDEN(b_values[b_at]);
    }
    csr_sort_columns(problem->c, row);
    for (int64_t c_at = start; c_at < end; c_at++) {
        values[c_at] = SCALAR(problem->alpha) * sums[columns[c_at]];
        sums[columns[c_at]] = 0;
        exchange_mark(scratch->marks, columns[c_at], false);
    }
}
