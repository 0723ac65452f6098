/* rows_loop.h includes this template for each vector instruction set. x is row-major. */
#define VECTOR TYPED(vector)
#define INLINE TARGET ALWAYS_INLINE
#define VECTOR_BYTES (F64_LANES * 8L)
#define WIDTH ((int64_t)(VECTOR_BYTES / sizeof(SUM))) /* A vector has this many columns. */
typedef SUM VECTOR __attribute__((vector_size(VECTOR_BYTES)));

/* Loads the first `count` lanes, and does not touch the memory of the others. */
INLINE VECTOR TYPED(load_first)(const SUM *values, int64_t count) {
    VECTOR lanes;
    if (__builtin_constant_p(count) && count == WIDTH) {
        memcpy(&lanes, values, sizeof lanes);
        return lanes;
    }
    int words = (int)(count * (int64_t)sizeof(SUM) / 4);
#if VECTOR_BYTES == 64
    return (VECTOR)_mm512_maskz_loadu_epi32((__mmask16)((1U << words) - 1), values);
#else
    __m256i mask =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return (VECTOR)_mm256_maskload_epi32((const int *)values, mask);
#endif
}

TARGET NEVER_INLINE void TYPED(update_apart)(SUM *y, int64_t step, int64_t count, VECTOR terms,
                                             SUM beta) {
    for (int64_t k = 0; k < count; k++)
        y[k * step] = beta == 0 ? terms[k] : terms[k] + beta * y[k * step];
}

/* Sets `count` values of y, which lie `step` apart, to `terms` plus beta times themselves. */
INLINE void TYPED(update)(SUM *y, int64_t step, int64_t count, VECTOR terms, SUM beta,
                          bool streams) {
    if (step != 1 || count < WIDTH) {
        TYPED(update_apart)(y, step, count, terms, beta);
        return;
    }
    if (streams) {
#if VECTOR_BYTES == 64
        _mm512_stream_si512((__m512i *)y, (__m512i)terms);
#else
        _mm256_stream_si256((__m256i *)y, (__m256i)terms);
#endif
        return;
    }
    if (beta != 0)
        terms += beta * TYPED(load_first)(y, WIDTH);
    memcpy(y, &terms, sizeof terms);
}

/* Adds an entry's products, or a block's, to a tile's sums. Its last vector has `last` lanes. */
INLINE void TYPED(add_entry)(VECTOR *sums, const row_operands *operands, const VALUE *x, int64_t at,
                             int64_t top, tile_shape tile, int64_t last) {
    const INDEX *columns = operands->a.col_index;
    int64_t side = tile.side, step = operands->x.row_step;
    x += columns[at] * side * step;
    for (int64_t j = 0; j < side; j++, x += step) {
        UNROLLED
        for (int v = 0; v < tile.vectors; v++) {
            VECTOR factors = TYPED(load_first)(x + v * WIDTH, v < tile.vectors - 1 ? WIDTH : last);
            UNROLLED
            for (int i = 0; i < tile.rows; i++)
                sums[i * tile.vectors + v] +=
                    STORED(tile.storage, operands->a.values, (at * side + top + i) * side + j) *
                    factors;
        }
    }
}

/* Prefetches a later visit's entries and y, and its share of the rows of x that would be missed. */
INLINE void TYPED(prefetch_visit)(const row_operands *operands, const row_visit *visit,
                                  tile_shape tile) {
    const VALUE *x = operands->x_values;
    const int32_t *misses = operands->order.misses;
    size_t size = tile.storage == FULL_STORAGE ? sizeof(VALUE) : type_size(tile.storage);
    int64_t entries = visit->end_entry - visit->first_entry, area = tile.side * tile.side;
    int64_t row_bytes = operands->x.cols * (int64_t)sizeof *x;
    prefetch_range((const INDEX *)operands->a.col_index + visit->first_entry,
                   entries * sizeof(INDEX));
    prefetch_range((const char *)operands->a.values + visit->first_entry * area * size,
                   entries * area * size);
    for (int64_t at = visit->first_miss; at < visit[1].first_miss; at++)
        for (int64_t j = 0; j < tile.side; j++)
            prefetch_range(x + (misses[at] * tile.side + j) * operands->x.row_step, row_bytes);
    if (!operands->streams_y && operands->y.col_step == 1)
        for (int64_t i = 0; i < tile.side; i++)
            prefetch_range((SUM *)operands->problem->y +
                               (visit->row * tile.side + i) * operands->y.row_step,
                           row_bytes);
}

/* Computes one tile of y for each visit of a band. In a block row it starts at row `top`. */
INLINE void TYPED(multiply_tiles)(const row_operands *shared, index_range band, int64_t top,
                                  int64_t rhs, tile_shape tile) {
    const row_operands operands = *shared; /* The compiler knows that no store changes a copy. */
    const VALUE *x = (const VALUE *)operands.x_values + rhs;
    SUM alpha = SCALAR(operands.problem->alpha), beta = SCALAR(operands.problem->beta);
    SUM *y = (SUM *)operands.problem->y + dense_at(&operands.y, top, rhs);
    int64_t last = min64(WIDTH, operands.x.cols - rhs - (tile.vectors - 1) * WIDTH);
    int count = tile.rows * tile.vectors;
    for (const row_visit *visit = operands.order.visits + band.first;
         visit < operands.order.visits + band.end; visit++) {
        if (top == 0 && rhs == 0)
            TYPED(prefetch_visit)(&operands, visit + LOOKAHEAD_VISITS, tile);
        VECTOR sums[MOST_SUMS] = {0}, odd_sums[2] = {0}, terms[MOST_SUMS];
        int64_t at = visit->first_entry, end = visit->end_entry;
        for (; count <= 2 && at + 1 < end; at += 2) { /* Few sums would wait for each other. */
            TYPED(add_entry)(sums, &operands, x, at, top, tile, last);
            TYPED(add_entry)(odd_sums, &operands, x, at + 1, top, tile, last);
        }
        for (; at < end; at++)
            TYPED(add_entry)(sums, &operands, x, at, top, tile, last);
        UNROLLED
        for (int sum = 0; sum < count; sum++)
            terms[sum] = alpha * (count <= 2 ? sums[sum] + odd_sums[sum] : sums[sum]);
        for (int sum = 0; sum < count; sum++) {
            int i = sum / tile.vectors, v = sum % tile.vectors;
            TYPED(update)
            (y + dense_at(&operands.y, visit->row * tile.side + i, v * WIDTH), operands.y.col_step,
             v < tile.vectors - 1 ? WIDTH : last, terms[sum], beta, operands.streams_y);
        }
    }
}

#define TILE_LOOP(name, ...)                                                                       \
    TARGET NEVER_INLINE void TYPED(name)(const row_operands *operands, index_range band,           \
                                         int64_t top, int64_t rhs) {                               \
        TYPED(multiply_tiles)(operands, band, top, rhs, (tile_shape){__VA_ARGS__});                \
    }
TILE_LOOP(row_by_1, 1, 1, 1, FULL_STORAGE)
TILE_LOOP(row_by_2, 1, 1, 2, FULL_STORAGE)
TILE_LOOP(row_by_4, 1, 1, 4, FULL_STORAGE)
TILE_LOOP(row_by_8, 1, 1, 8, FULL_STORAGE)
TILE_LOOP(narrow_row_by_1, 1, 1, 1, operands->a.type)
TILE_LOOP(narrow_row_by_4, 1, 1, 4, operands->a.type)
TILE_LOOP(two_rows_by_1, operands->a.block, 2, 1, FULL_STORAGE)
TILE_LOOP(two_rows_by_4, operands->a.block, 2, 4, FULL_STORAGE)
TILE_LOOP(three_rows_by_1, operands->a.block, 3, 1, FULL_STORAGE)
TILE_LOOP(three_rows_by_4, operands->a.block, 3, 4, FULL_STORAGE)

/* Computes the widest tiles that fit from column `rhs` on, and returns their vectors. */
TARGET static int64_t TYPED(multiply_band)(const row_operands *operands, index_range band,
                                           int64_t rhs) {
    int64_t vectors = ceil_div(operands->x.cols - rhs, WIDTH), side = block_side(&operands->a);
    bool is_wide = vectors >= 4;
    if (side == 1 && !operands->problem->narrow_a) {
        vectors = vectors >= 8 ? 8 : is_wide ? 4 : min64(vectors, 2);
        (vectors == 8   ? TYPED(row_by_8)
         : vectors == 4 ? TYPED(row_by_4)
         : vectors == 2 ? TYPED(row_by_2)
                        : TYPED(row_by_1))(operands, band, 0, rhs);
        return vectors;
    }
    if (side == 1)
        (is_wide ? TYPED(narrow_row_by_4) : TYPED(narrow_row_by_1))(operands, band, 0, rhs);
    /* Any larger side is a sum of threes and twos. */
    for (int64_t top = 0, rows; top < side && side > 1; top += rows) {
        rows = side - top == 2 || side - top == 4 ? 2 : 3;
        if (rows == 2)
            (is_wide ? TYPED(two_rows_by_4) : TYPED(two_rows_by_1))(operands, band, top, rhs);
        else
            (is_wide ? TYPED(three_rows_by_4) : TYPED(three_rows_by_1))(operands, band, top, rhs);
    }
    return is_wide ? 4 : 1;
}

/* A band of rows stays in the cache while the tiles go across it. */
TARGET static void TYPED(multiply)(const void *context, int part, int parts) {
    const row_operands *operands = context;
    int64_t end = operands->order.part_starts[part + 1],
            visits = ceil_div(BAND_ROWS, block_side(&operands->a));
    (void)parts;
    for (int64_t first = operands->order.part_starts[part]; first < end; first += visits)
        for (int64_t rhs = 0; rhs < operands->x.cols;)
            rhs += WIDTH * TYPED(multiply_band)(
                               operands, (index_range){first, min64(first + visits, end)}, rhs);
    _mm_sfence(); /* Other threads see streamed stores only after this. */
}
