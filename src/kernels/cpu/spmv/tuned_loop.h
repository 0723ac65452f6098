/* kernels/cpu/common/each_isa.h includes this template for each type and instruction set. */
#include "kernels/cpu/common/lanes.h"

/* Adds the products of a chunk's steps to its lanes' sums, and moves the cursor past them. */
INLINE void TYPED(add_steps)(VECTOR *sums, chunk_cursor *cursor, const VALUE *x, uint32_t steps,
                             column_coding coding, spb_type storage) {
    size_t size = coding == COLUMNS_NEAR ? sizeof(uint16_t) : sizeof(INDEX);
    for (; steps > 0; steps--) {
        const void *values = cursor->values;
        const uint8_t *columns = cursor->columns + 1;
        int64_t count = *cursor->columns;
        prefetch_all_ahead(values, CHUNK_LANES * (storage == FULL_STORAGE ? sizeof(VALUE) : 1));
        prefetch_ahead(columns);
        UNROLLED
        for (int64_t lane = 0; lane < CHUNK_LANES; lane += LANES) {
            VECTOR factors = coding == COLUMNS_RUN
                                 ? TYPED(load)(x + unsigned_at(columns, size, 0) + lane)
                                 : TYPED(gather)(x, columns + lane * size, size);
            VECTOR entries = TYPED(load_stored)(storage, TYPED(stored_at)(storage, values, lane));
            sums[lane / LANES] += TYPED(first_lanes)(entries * factors, count - lane);
        }
        cursor->values = TYPED(stored_at)(storage, values, count);
        cursor->columns = columns + (coding == COLUMNS_RUN ? 1 : CHUNK_LANES) * size;
    }
}

/* Multiplies the chunk at the cursor, and returns how many row sums it wrote. */
INLINE int TYPED(multiply_chunk)(chunk_cursor *cursor, const VALUE *x, SUM *row_sums,
                                 spb_type storage) {
    chunk_header header;
    memcpy(&header, cursor->columns, sizeof header);
    cursor->columns += sizeof header;
    VECTOR sums[CHUNK_LANES / LANES] = {0};
    if (header.coding == COLUMNS_NEAR) {
        const VALUE *near_x = x + unsigned_at(cursor->columns, sizeof(INDEX), 0);
        __asm__("" : "+r"(near_x)); /* Otherwise GCC adds the base to each column. */
        cursor->columns += sizeof(INDEX);
        TYPED(add_steps)(sums, cursor, near_x, header.steps, COLUMNS_NEAR, storage);
    } else if (header.coding == COLUMNS_RUN) {
        TYPED(add_steps)(sums, cursor, x, header.steps, COLUMNS_RUN, storage);
    } else {
        TYPED(add_steps)(sums, cursor, x, header.steps, COLUMNS_FAR, storage);
    }
    UNROLLED
    for (int64_t i = 0; i < CHUNK_LANES / LANES; i++)
        if (!header.one_row)
            memcpy(row_sums + i * LANES, &sums[i], sizeof *sums);
        else if (i > 0)
            sums[0] += sums[i];
    if (!header.one_row)
        return CHUNK_LANES;
    *row_sums = TYPED(total)(sums[0]);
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

INLINE void TYPED(multiply_windows)(const submatrix *sub, const spb_problem *problem,
                                    spb_type storage) {
    const VALUE *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    const uint32_t *prefetch_list = sub->prefetch_list;
    chunk_cursor cursor = {.columns = sub->columns, .values = sub->values};
    SUM sums[WINDOW_ROWS + CHUNK_LANES];
    for (int64_t top = 0; top < sub->rows; top += WINDOW_ROWS) {
        int64_t rows = min64(WINDOW_ROWS, sub->rows - top);
        for (int64_t batch = 0, sum_count = 0; batch < rows; batch += BATCH_ROWS) {
            prefetch_list = prefetch_batch(prefetch_list, x);
            prefetch_all_ahead(y + top + batch, BATCH_ROWS * sizeof *y);
            while (sum_count < min64(batch + BATCH_ROWS, rows))
                sum_count += TYPED(multiply_chunk)(&cursor, x, sums + sum_count, storage);
        }
        prefetch_all_ahead(cursor.columns, WINDOW_ROWS);
        TYPED(finish_window)(y + top, rows, sums, cursor.columns, alpha, beta);
        cursor.columns += rows;
    }
}

/* The narrow storages share one copy of the loop, in which their tests are always predicted. */
TARGET static void TYPED(multiply)(const submatrix *sub, const spb_problem *problem) {
    if (HAS_STORAGES && problem->narrow_a && sub->a->type != FULL_STORAGE)
        TYPED(multiply_windows)(sub, problem, sub->a->type);
    else
        TYPED(multiply_windows)(sub, problem, FULL_STORAGE);
}
