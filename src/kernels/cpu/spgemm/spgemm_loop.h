/* kernels/common/each_type.h includes this template for each type. */
static int64_t TYPED(count)(const spb_problem *problem, int64_t row, const row_scratch *scratch) {
    const INDEX *b_columns = problem->b->col_index;
    INDEX *last_row_of_col = scratch->sums, row_from_1 = (INDEX)(row + 1);
    int64_t length = 0;
    FOR_EACH_PRODUCT (problem, row) {
        INDEX *last_row = &last_row_of_col[b_columns[b_at]];
        length += *last_row != row_from_1;
        *last_row = row_from_1;
    }
    return length;
}

static void TYPED(write_row)(const spb_problem *problem, int64_t c_at, const row_scratch *scratch,
                             int64_t word_count) {
    INDEX *columns = problem->c->col_index;
    SUM *values = problem->c->values, *sums = scratch->sums, alpha = SCALAR(problem->alpha);
    for (int64_t i = 0; i < word_count; i++) {
        int64_t word = scratch->list[i];
        for (uint64_t bits = scratch->marks[word]; bits; bits &= bits - 1, c_at++) {
            int64_t col = word * 64 + __builtin_ctzll(bits);
            columns[c_at] = (INDEX)col;
            values[c_at] = alpha * sums[col];
            sums[col] = 0;
        }
        scratch->marks[word] = 0;
    }
}

static void TYPED(fill)(const spb_problem *problem, int64_t row, const row_scratch *scratch) {
    const INDEX *b_columns = problem->b->col_index;
    const VALUE *a_values = problem->a->values, *b_values = problem->b->values;
    SUM *sums = scratch->sums;
    int64_t word_count = 0;
    FOR_EACH_PRODUCT (problem, row) {
        word_count = mark(scratch->marks, scratch->list, word_count, b_columns[b_at]);
        sums[b_columns[b_at]] += WIDEN(a_values[a_at]) * WIDEN(b_values[b_at]);
    }
    sort_words(scratch, word_count);
    TYPED(write_row)(problem, matrix_offset(problem->c, row), scratch, word_count);
}

static void TYPED(refill)(const spb_problem *problem, int64_t row, const row_scratch *scratch) {
    const INDEX *b_columns = problem->b->col_index;
    const INDEX *offsets = problem->c->offsets, *columns = problem->c->col_index;
    const VALUE *a_values = problem->a->values, *b_values = problem->b->values;
    SUM *values = problem->c->values, *sums = scratch->sums, alpha = SCALAR(problem->alpha);
    FOR_EACH_PRODUCT (problem, row)
        sums[b_columns[b_at]] += WIDEN(a_values[a_at]) * WIDEN(b_values[b_at]);
    for (int64_t c_at = offsets[row]; c_at < offsets[row + 1]; c_at++) {
        values[c_at] = alpha * sums[columns[c_at]];
        sums[columns[c_at]] = 0;
    }
}
