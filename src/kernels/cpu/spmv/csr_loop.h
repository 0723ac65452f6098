/* kernels/cpu/common/each_isa.h includes this template for each type and instruction set. */
#include "kernels/cpu/common/lanes.h"

INLINE void TYPED(prefetch_entry)(const submatrix *sub, int64_t at, spb_type storage) {
    prefetch_ahead(TYPED(stored_at)(storage, sub->values, at));
    prefetch_ahead((const INDEX *)sub->columns + at);
}

INLINE VECTOR TYPED(products)(const submatrix *sub, const VALUE *x, int64_t at, spb_type storage) {
    const INDEX *columns = (const INDEX *)sub->columns + at;
    return TYPED(load_stored)(storage, TYPED(stored_at)(storage, sub->values, at)) *
           TYPED(gather)(x, columns, sizeof *columns);
}

#if LANES > 1
INLINE VECTOR TYPED(multiply_row)(const submatrix *sub, const VALUE *x, int64_t at, int64_t end,
                                  spb_type storage) {
    VECTOR sums = {0};
    for (; at + LANES < end; at += LANES) {
        TYPED(prefetch_entry)(sub, at, storage);
        sums += TYPED(products)(sub, x, at, storage);
    }
    TYPED(prefetch_entry)(sub, at, storage);
    return sums + TYPED(keep_lanes)(TYPED(products)(sub, x, at, storage), 0, end - at);
}

INLINE VECTOR TYPED(add_up_row)(const SUM *products, int64_t at, int64_t end) {
    VECTOR sums = {0};
    for (; at + LANES < end; at += LANES)
        sums += TYPED(load)(products + at);
    return sums + TYPED(keep_lanes)(TYPED(load)(products + at), 0, end - at);
}

INLINE void TYPED(multiply_entries)(const submatrix *sub, const VALUE *x, int64_t first,
                                    int64_t end, VECTOR *products, spb_type storage) {
    for (int64_t at = first; at <= end; at += LANES) {
        TYPED(prefetch_entry)(sub, at, storage);
        *products++ = TYPED(products)(sub, x, at, storage);
    }
}

/* Multiplies a batch's entries in one pass, and then adds up each row's products. */
TARGET NEVER_INLINE void TYPED(multiply_short_rows)(submatrix sub, const VALUE *x,
                                                    const INDEX *offsets, VECTOR *row_sums,
                                                    spb_type storage) {
    VECTOR products[BATCH_ENTRIES / LANES + 1];
    int64_t first = offsets[0], end = offsets[BATCH_ROWS];
    if (storage == FULL_STORAGE)
        TYPED(multiply_entries)(&sub, x, first, end, products, FULL_STORAGE);
    else
        TYPED(multiply_entries)(&sub, x, first, end, products, storage);
    for (int group = 0; group < BATCH_ROWS / LANES; group++, offsets += LANES) {
        VECTOR sums[LANES];
        UNROLLED
        for (int row = 0; row < LANES; row++)
            sums[row] = TYPED(add_up_row)((const SUM *)products, offsets[row] - first,
                                          offsets[row + 1] - first);
        row_sums[group] = TYPED(totals)(sums);
    }
}
#else
/* Two sums halve the chain of dependent additions. */
INLINE VECTOR TYPED(multiply_row)(const submatrix *sub, const VALUE *x, int64_t at, int64_t end,
                                  spb_type storage) {
    SUM even_sum = 0, odd_sum = 0;
    for (; at + 1 < end; at += 2) {
        TYPED(prefetch_entry)(sub, at, storage);
        even_sum += TYPED(products)(sub, x, at, storage);
        odd_sum += TYPED(products)(sub, x, at + 1, storage);
    }
    return at < end ? even_sum + odd_sum + TYPED(products)(sub, x, at, storage)
                    : even_sum + odd_sum;
}
#endif

TARGET NEVER_INLINE void TYPED(multiply_rows)(submatrix sub, const VALUE *x, const INDEX *offsets,
                                              int64_t rows, SUM *row_sums, spb_type storage) {
    if (HAS_STORAGES && storage != FULL_STORAGE)
        for (int64_t row = 0; row < rows; row++)
            row_sums[row] =
                TYPED(total)(TYPED(multiply_row)(&sub, x, offsets[row], offsets[row + 1], storage));
    else
        for (int64_t row = 0; row < rows; row++)
            row_sums[row] = TYPED(total)(
                TYPED(multiply_row)(&sub, x, offsets[row], offsets[row + 1], FULL_STORAGE));
}

TARGET static void TYPED(multiply)(const submatrix *sub, const spb_problem *problem) {
    const uint32_t *prefetch_list = sub->prefetch_list;
    spb_type storage = problem->narrow_a ? sub->a->type : FULL_STORAGE;
    SUM alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    for (int64_t top = 0; top < sub->rows; top += BATCH_ROWS) {
        const INDEX *offsets = (const INDEX *)sub->offsets + top;
        SUM *y = (SUM *)problem->y + top;
        int64_t rows = min64(BATCH_ROWS, sub->rows - top), row = 0;
        prefetch_list = prefetch_batch(prefetch_list, problem->x);
        prefetch_all_ahead(offsets, BATCH_ROWS * sizeof *offsets);
        prefetch_all_ahead(y, BATCH_ROWS * sizeof *y);
        VECTOR sums[BATCH_ROWS / LANES];
#if LANES > 1
        if (rows == BATCH_ROWS && offsets[rows] - offsets[0] <= BATCH_ENTRIES)
            TYPED(multiply_short_rows)(*sub, problem->x, offsets, sums, storage);
        else
#endif
            TYPED(multiply_rows)(*sub, problem->x, offsets, rows, (SUM *)sums, storage);
        for (; row + LANES <= rows; row += LANES)
            TYPED(update_lanes)(y + row, sums[row / LANES], alpha, beta);
        for (; row < rows; row++)
            TYPED(update)(y + row, ((SUM *)sums)[row], alpha, beta);
    }
}
