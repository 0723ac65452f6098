/* rows_loop.h includes this template for each vector instruction set. x is row-major. */
#define VECTOR TYPED(vector)
#define INLINE TARGET ALWAYS_INLINE
#define VECTOR_BYTES (F64_LANES * 8)
#define WIDTH ((int64_t)(VECTOR_BYTES / sizeof(SUM))) /* A vector has this many columns. */
typedef SUM VECTOR __attribute__((vector_size(VECTOR_BYTES)));

/* Loads the first `count` lanes, and does not touch the memory of the others. */
INLINE VECTOR TYPED(load_first)(const SUM *values, int64_t count) {
    int words = (int)(count * (int64_t)sizeof(SUM) / 4);
#if VECTOR_BYTES == 64
    return (VECTOR)_mm512_maskz_loadu_epi32((__mmask16)((1U << words) - 1), values);
#else
    __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return (VECTOR)_mm256_maskload_epi32((const int *)values, mask);
#endif
}

TARGET NEVER_INLINE void TYPED(update_apart)(SUM *y, int64_t step, int64_t count, VECTOR terms,
                                             SUM beta) {
    for (int64_t k = 0; k < count; k++)
        y[k * step] = beta == 0 ? terms[k] : terms[k] + beta * y[k * step];
}

/* Sets `count` values of y, which lie `step` apart, to `terms` plus beta times themselves. */
INLINE void TYPED(update)(SUM *y, int64_t step, int64_t count, VECTOR terms, SUM beta, bool streams) {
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
    const VALUE *x_ahead = x + columns[at + operands->lookahead] * side * step;
    x += columns[at] * side * step;
    for (int64_t j = 0; j < side; j++, x += step, x_ahead += step) {
        UNROLLED
        for (int v = 0; v < tile.vectors; v++) {
            if (v * VECTOR_BYTES % LINE_BYTES == 0 && PF)
                __builtin_prefetch(x_ahead + v * WIDTH, 0, PF);
            VECTOR factors = TYPED(load_first)(x + v * WIDTH, v < tile.vectors - 1 ? WIDTH : last);
            UNROLLED
            for (int i = 0; i < tile.rows; i++)
                sums[i * tile.vectors + v] +=
                    STORED(tile.storage, operands->a.values, (at * side + top + i) * side + j) * factors;
        }
    }
}

/* Computes one tile of y in each of a range of rows, or of block rows from their row `top` on. */
INLINE void TYPED(multiply_tiles)(const row_operands *shared, index_range groups, int64_t top,
                                  int64_t rhs, tile_shape tile) {
    const row_operands operands = *shared; /* The compiler knows that no store changes a copy. */
    const INDEX *offsets = operands.a.offsets;
    const VALUE *x = (const VALUE *)operands.x_values + rhs;
    SUM alpha = SCALAR(operands.problem->alpha), beta = SCALAR(operands.problem->beta);
    SUM *y = operands.problem->y;
    int64_t last = min64(WIDTH, operands.x.cols - rhs - (tile.vectors - 1) * WIDTH);
    int64_t entry_bytes = tile.side * tile.side * (int64_t)type_size(operands.a.type);
    int count = tile.rows * tile.vectors;
    for (int64_t group = groups.first; group < groups.end; group++) {
        VECTOR sums[MOST_SUMS] = {0}, odd_sums[MOST_SUMS] = {0};
        int64_t at = offsets[group], end = offsets[group + 1];
        for (; count <= 2 && at + 1 < end; at += 2) { /* Few sums would wait for each other. */
            prefetch_ahead((const char *)operands.a.values + at * entry_bytes);
            prefetch_ahead((const INDEX *)operands.a.col_index + at);
            TYPED(add_entry)(sums, &operands, x, at, top, tile, last);
            TYPED(add_entry)(odd_sums, &operands, x, at + 1, top, tile, last);
        }
        for (; at < end; at++) {
            prefetch_ahead((const char *)operands.a.values + at * entry_bytes);
            prefetch_ahead((const INDEX *)operands.a.col_index + at);
            TYPED(add_entry)(sums, &operands, x, at, top, tile, last);
        }
        UNROLLED
        for (int sum = 0; sum < count; sum++) {
            int i = sum / tile.vectors, v = sum % tile.vectors;
            TYPED(update)(y + dense_at(&operands.y, group * tile.side + top + i, rhs + v * WIDTH),
                          operands.y.col_step, v < tile.vectors - 1 ? WIDTH : last,
                          alpha * (count <= 2 ? sums[sum] + odd_sums[sum] : sums[sum]), beta, operands.streams_y);
        }
    }
}

/* Computes the widest tiles that fit from column `rhs` on, and returns their columns. */
TARGET NEVER_INLINE int64_t TYPED(multiply_rows)(const row_operands *operands, index_range rows,
                                                 int64_t rhs) {
    int64_t vectors = ceil_div(operands->x.cols - rhs, WIDTH);
    spb_type storage = operands->problem->narrow_a ? operands->a.type : FULL_STORAGE;
#define TILE(its_storage, count)                                                                   \
    if (vectors >= (count)) {                                                                      \
        TYPED(multiply_tiles)(operands, rows, 0, rhs, (tile_shape){1, 1, count, its_storage});     \
        return (count)*WIDTH;                                                                      \
    }
    if (storage == FULL_STORAGE) {
        TILE(FULL_STORAGE, 8) TILE(FULL_STORAGE, 4) TILE(FULL_STORAGE, 2) TILE(FULL_STORAGE, 1)
    } else {
        TILE(storage, 4) TILE(storage, 1)
    }
#undef TILE
    return WIDTH;
}

/* The same for blocks, whose rows share each vector of x. */
TARGET NEVER_INLINE int64_t TYPED(multiply_blocks)(const row_operands *operands, index_range groups,
                                                   int64_t rhs) {
    enum { VECTORS = F64_LANES / 4 * 2 };
    int64_t side = operands->a.block, vectors = ceil_div(operands->x.cols - rhs, WIDTH);
    vectors = vectors >= VECTORS ? VECTORS : min64(vectors, 2);
#define TILE(rows, count)                                                                          \
    for (; vectors == (count) && side - top >= (rows) && side - top != (rows) + 1; top += (rows))  \
        TYPED(multiply_tiles)(operands, groups, top, rhs, (tile_shape){side, rows, count, FULL_STORAGE});
    int64_t top = 0;
    TILE(4, 1) TILE(3, 1) TILE(2, 1) TILE(4, 2) TILE(3, 2) TILE(2, 2)
#if F64_LANES == 8
    TILE(4, 4) TILE(3, 4) TILE(2, 4)
#endif
#undef TILE
    return vectors * WIDTH;
}

/* A band of rows stays in the cache while the tiles go across it. */
TARGET static void TYPED(multiply)(const void *context, int part, int parts) {
    row_operands operands = *(const row_operands *)context;
    const spb_matrix *a = &operands.a;
    int64_t side = block_side(a), end = first_group(a, side, part + 1, parts);
    int64_t entries = matrix_offset(a, ceil_div(a->rows, side)), band_groups = ceil_div(BAND_ROWS, side);
    for (int64_t first = first_group(a, side, part, parts); first < end; first += band_groups) {
        index_range band = {first, min64(first + band_groups, end)};
        operands.lookahead = min64(operands.lookahead, entries - matrix_offset(a, band.end));
        for (int64_t rhs = 0; rhs < operands.x.cols;)
            rhs += side == 1 ? TYPED(multiply_rows)(&operands, band, rhs)
                             : TYPED(multiply_blocks)(&operands, band, rhs);
    }
    _mm_sfence();
}
