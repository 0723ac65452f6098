/* kernels/cpu/common/each_isa.h includes this template for each type and instruction set. */
#include "kernels/cpu/common/lanes.h"
#include "kernels/cpu/spmv/decode_loop.h"

/* A chunk's lanes read x, and a mirrored chunk's also add to y, at the same columns. */
#define LANE_STATE TYPED(lane_state)
typedef struct {
    VECTOR sums[CHUNK_LANES / LANES];
    VECTOR row_x[CHUNK_LANES / LANES]; /* This is alpha times x at each lane's row. */
    const VALUE *x;
    SUM *y, alpha;
} LANE_STATE;

/* Adds the products of one vector of the cursor's step, which starts at `lane`. */
INLINE void TYPED(add_lanes)(LANE_STATE *lanes, const chunk_cursor *cursor, const uint8_t *shifts,
                             int64_t lane, int64_t count, column_coding coding,
                             value_decoding decoding) {
    size_t size = coding == COLUMNS_NEAR ? sizeof(uint16_t) : sizeof(INDEX);
    const uint8_t *lane_columns = cursor->columns + 1 + lane * size;
    int64_t run_start = (int64_t)unsigned_at(cursor->columns + 1, size, 0);
    VECTOR entries = TYPED(decode)(cursor, lane, decoding), factors, terms = {0};
    if (decoding == DECODE_MIRROR) {
        terms = TYPED(decode_transposed)(cursor, lane) * lanes->row_x[lane / LANES];
        terms = TYPED(keep_lanes)(terms, lane, count);
    }
    if (coding == COLUMNS_RUN) {
        factors = TYPED(load)(lanes->x + run_start + lane);
        if (decoding == DECODE_MIRROR)
            TYPED(update_lanes)(lanes->y + run_start + lane, terms, 1, 1);
    } else if (coding == COLUMNS_SHUFFLED) {
        factors = TYPED(shuffle)(lanes->x + run_start, shifts + lane);
    } else if (decoding == DECODE_MIRROR) {
        factors = TYPED(gather_and_add)(lanes->x, lanes->y, lane_columns, size, terms);
    } else {
        factors = TYPED(gather)(lanes->x, lane_columns, size);
    }
    lanes->sums[lane / LANES] += TYPED(keep_lanes)(entries * factors, lane, count);
}

/* Adds the products of a chunk's steps to its lanes' sums, and moves the cursor past them. */
INLINE void TYPED(add_steps)(LANE_STATE *lanes, chunk_cursor *cursor, uint32_t steps,
                             column_coding coding, value_decoding decoding) {
    const uint8_t *shifts = cursor->columns;
    cursor->columns += preamble_bytes(coding, sizeof(INDEX));
    for (; steps > 0; steps--) {
        int64_t count = *cursor->columns;
        if (decoding != DECODE_STEPS || coding == COLUMNS_NEAR || coding == COLUMNS_FAR)
            prefetch_ahead(cursor->columns);
        if (LANES > 1 || decoding == DECODE_FULL) {
            UNROLLED
            for (int64_t lane = 0; lane < CHUNK_LANES; lane += LANES)
                TYPED(add_lanes)(lanes, cursor, shifts, lane, count, coding, decoding);
        } else { /* Unrolling all the portable copies would double the time to compile. */
            for (int64_t lane = 0; lane < count; lane++)
                TYPED(add_lanes)(lanes, cursor, shifts, lane, count, coding, decoding);
        }
        TYPED(pass_values)(cursor, count, decoding);
        cursor->columns += step_bytes(coding, sizeof(INDEX));
    }
}

/*
 * Multiplies the chunk at the cursor, and returns how many row sums it wrote. For a mirrored chunk,
 * `row_x` has alpha times x at its rows.
 */
INLINE int TYPED(multiply_chunk)(chunk_cursor *cursor, LANE_STATE lanes, const SUM *row_x,
                                 SUM *row_sums, value_decoding decoding) {
    chunk_header header;
    memcpy(&header, cursor->columns, sizeof header);
    cursor->columns += sizeof header;
    /* A step of DECODE_STEPS may take only nine bytes, so its chunk prefetches for it. */
    if (decoding == DECODE_STEPS) {
        prefetch_all_ahead(cursor->columns, 3L * LINE_BYTES);
        prefetch_all_ahead(cursor->values, 2L * LINE_BYTES);
    }
    UNROLLED
    for (int64_t i = 0; i < CHUNK_LANES / LANES && decoding == DECODE_MIRROR; i++)
        if (header.one_row)
            lanes.row_x[i] = *row_x - (VECTOR){0};
        else
            memcpy(&lanes.row_x[i], row_x + i * LANES, sizeof(VECTOR));
    if (header.coding == COLUMNS_NEAR) {
        size_t base = unsigned_at(cursor->columns, sizeof(INDEX), 0);
        lanes.x += base;
        lanes.y += decoding == DECODE_MIRROR ? base : 0;
        OPAQUE(lanes.x); /* Otherwise GCC adds the base to each column. */
        if (decoding == DECODE_MIRROR)
            OPAQUE(lanes.y);
        TYPED(add_steps)(&lanes, cursor, header.steps, COLUMNS_NEAR, decoding);
    } else if (header.coding == COLUMNS_RUN) {
        TYPED(add_steps)(&lanes, cursor, header.steps, COLUMNS_RUN, decoding);
    } else if (header.coding == COLUMNS_SHUFFLED && decoding != DECODE_MIRROR) {
        TYPED(add_steps)(&lanes, cursor, header.steps, COLUMNS_SHUFFLED, decoding);
    } else {
        TYPED(add_steps)(&lanes, cursor, header.steps, COLUMNS_FAR, decoding);
    }
    UNROLLED
    for (int64_t i = 0; i < CHUNK_LANES / LANES; i++)
        if (!header.one_row)
            memcpy(row_sums + i * LANES, &lanes.sums[i], sizeof(VECTOR));
        else if (i > 0)
            lanes.sums[0] += lanes.sums[i];
    if (!header.one_row)
        return CHUNK_LANES;
    *row_sums = TYPED(total)(lanes.sums[0]);
    return 1;
}

/* Writes a window's sums, which are in the chunks' order, to their rows of y. */
INLINE void TYPED(finish_window)(SUM *y, int64_t rows, const SUM *sums, const uint8_t *places,
                                 SUM alpha, SUM beta) {
    int64_t row = 0;
#if LANES > 1
    for (; row + LANES <= rows; row += LANES)
        TYPED(update_lanes)(y + row, TYPED(gather)(sums, places + row, 1), alpha, beta);
#endif
    for (; row < rows; row++)
        TYPED(update)(y + row, sums[places[row]], alpha, beta);
}

/*
 * Multiplies the window of a stream that starts at row `top` of the submatrix. Mirrored entries lie
 * below the diagonal, so they add only to rows of y that beta has already scaled.
 */
INLINE void TYPED(multiply_window_as)(chunk_cursor *stream, const submatrix *sub,
                                      const spb_problem *problem, int64_t top, SUM beta,
                                      value_decoding decoding) {
    chunk_cursor cursor = *stream; /* The compiler knows that no store changes a local copy. */
    SUM *y = (SUM *)problem->y + top, sums[WINDOW_ROWS + CHUNK_LANES],
        row_x[WINDOW_ROWS + CHUNK_LANES];
    LANE_STATE lanes = {.x = problem->x, .alpha = SCALAR(problem->alpha)};
    int64_t rows = min64(WINDOW_ROWS, sub->rows - top);
    int64_t sum_count = (int64_t)unsigned_at(cursor.columns, sizeof(uint16_t), 0);
    const uint8_t *places = cursor.columns + sizeof(uint16_t);
    prefetch_all_ahead(places, WINDOW_ROWS);
    cursor.columns = places + rows;
    if (decoding == DECODE_MIRROR) {
        lanes.y = (SUM *)problem->y - sub->first_row;
        memset(row_x + sum_count, 0, CHUNK_LANES * sizeof *row_x);
#pragma GCC unroll 4
        for (int64_t row = 0; row < rows; row++)
            row_x[places[row]] = lanes.alpha * WIDEN(lanes.x[sub->first_row + top + row]);
    }
    for (int64_t batch = 0, place = 0; batch < rows; batch += BATCH_ROWS) {
        if (decoding == DECODE_MIRROR)
            prefetch_batch(cursor.prefetch_list, lanes.y);
        cursor.prefetch_list = prefetch_batch(cursor.prefetch_list, lanes.x);
        prefetch_all_ahead(y + batch, BATCH_ROWS * sizeof *y);
        while (place < min64(batch + BATCH_ROWS, sum_count))
            place += TYPED(multiply_chunk)(&cursor, lanes, row_x + place, sums + place, decoding);
    }
    sums[sum_count] = 0;
    if (sum_count > 0 || beta != 1)
        TYPED(finish_window)(y, rows, sums, places, lanes.alpha, beta);
    *stream = cursor;
}

#define WINDOW_LOOP(name, decoding)                                                                \
    TARGET NEVER_INLINE void TYPED(name)(chunk_cursor * stream, const submatrix *sub,              \
                                         const spb_problem *problem, int64_t top, SUM beta) {      \
        TYPED(multiply_window_as)(stream, sub, problem, top, beta, decoding);                      \
    }
WINDOW_LOOP(full_window, DECODE_FULL)
WINDOW_LOOP(mirrored_window, DECODE_MIRROR)
WINDOW_LOOP(any_window, DECODE_ANY)
#if LANES > 1
WINDOW_LOOP(steps_window, DECODE_STEPS)
#endif

TARGET static void TYPED(multiply_window)(chunk_cursor *stream, const submatrix *sub,
                                          const spb_problem *problem, int64_t top, SUM beta) {
    if (stream->decoder.decoding == DECODE_FULL)
        TYPED(full_window)(stream, sub, problem, top, beta);
    else if (stream->decoder.decoding == DECODE_MIRROR)
        TYPED(mirrored_window)(stream, sub, problem, top, beta);
#if LANES > 1
    else if (stream->decoder.decoding == DECODE_STEPS)
        TYPED(steps_window)(stream, sub, problem, top, beta);
#endif
    else
        TYPED(any_window)(stream, sub, problem, top, beta);
}

INLINE void TYPED(multiply_diagonal)(const submatrix *sub, const spb_problem *problem, int64_t top,
                                     SUM beta) {
    const VALUE *diagonal = sub->coded->diagonal, *x = (const VALUE *)problem->x + sub->first_row;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha);
    int64_t row = top, end = min64(top + WINDOW_ROWS, sub->rows);
    for (; LANES > 1 && row + LANES <= end; row += LANES) {
        prefetch_ahead(diagonal + row);
        prefetch_ahead(x + row);
        VECTOR products = TYPED(load)(diagonal + row) * TYPED(load)(x + row);
        TYPED(update_lanes)(y + row, products, alpha, beta);
    }
    for (; row < end; row++)
        TYPED(update)(y + row, WIDEN(diagonal[row]) * WIDEN(x[row]), alpha, beta);
}

/* The parts of a packed submatrix take turns, while a window's x and y are in the cache. */
TARGET static void TYPED(multiply)(const submatrix *sub, const spb_problem *problem) {
    value_decoder decoder = {.decoding = problem->narrow_a ? DECODE_NARROW : DECODE_FULL,
                             .item_size = (int)type_size(sub->a->type),
                             .storage = sub->a->type};
    chunk_cursor plain = cursor_at_start(sub, decoder), coded = {0};
    if (sub->coded)
        coded = cursor_at_start(&sub->coded->stream, sub->coded->decoder);
    for (int64_t top = 0; top < sub->rows; top += WINDOW_ROWS) {
        SUM beta = SCALAR(problem->beta);
        if (sub->coded && sub->coded->diagonal) {
            TYPED(multiply_diagonal)(sub, problem, top, beta);
            beta = 1;
        }
        if (plain.columns) {
            TYPED(multiply_window)(&plain, sub, problem, top, beta);
            beta = 1;
        }
        if (coded.columns)
            TYPED(multiply_window)(&coded, sub, problem, top, beta);
    }
}
