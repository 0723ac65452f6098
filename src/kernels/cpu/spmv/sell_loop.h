/* kernels/cpu/common/each_isa.h includes this template for each type and instruction set. */
#include "kernels/cpu/common/lanes.h"

#if LANES > 1
/* Padding has the column -1. It reads x at column 0, and its product is dropped. */
INLINE VECTOR TYPED(products)(const VALUE *values, const INDEX *columns, const VALUE *x) {
    INDEX lanes __attribute__((vector_size(LANES * sizeof(INDEX))));
    memcpy(&lanes, columns, sizeof lanes);
    VECTOR_BITS is_entry = __builtin_convertvector(lanes >= 0, VECTOR_BITS);
    lanes &= lanes >= 0;
    __asm__("" : "+m"(lanes)); /* Loads take the columns apart faster than shuffles do. */
    return (VECTOR)((VECTOR_BITS)(TYPED(load)(values) * TYPED(gather)(x, &lanes, sizeof(INDEX))) &
                    is_entry);
}
#endif

TARGET static void TYPED(multiply_strip)(const spb_problem *problem, int64_t slice, int64_t top,
                                         int64_t height) {
    const spb_matrix *a = problem->a;
    const INDEX *offsets = a->offsets, *columns = a->col_index;
    const VALUE *values = a->values, *x = problem->x;
    SUM sums[STRIP_ROWS], alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    memset(sums, 0, height * sizeof *sums);
    for (int64_t at = offsets[slice] + top; at < offsets[slice + 1]; at += a->block) {
        int64_t i = 0;
#if LANES > 1
        for (; i + LANES <= height; i += LANES) {
            prefetch_ahead(values + at + i);
            prefetch_ahead(columns + at + i);
            VECTOR lanes =
                TYPED(load)(sums + i) + TYPED(products)(values + at + i, columns + at + i, x);
            memcpy(sums + i, &lanes, sizeof lanes);
        }
#endif
        for (; i < height; i++)
            if (columns[at + i] >= 0)
                sums[i] += WIDEN(values[at + i]) * WIDEN(x[columns[at + i]]);
    }
    SUM *y = (SUM *)problem->y + slice * a->block + top;
    for (int64_t i = 0; i < height; i++)
        TYPED(update)(y + i, sums[i], alpha, beta);
}

TARGET static void TYPED(multiply)(const void *context, int part, int parts) {
    const spb_problem *problem = context;
    int64_t slices = ceil_div(problem->a->rows, problem->a->block);
    int64_t end = balanced_start(problem->a, slices, part + 1, parts);
    for (int64_t slice = balanced_start(problem->a, slices, part, parts); slice < end; slice++) {
        int64_t rows = min64(problem->a->block, problem->a->rows - slice * problem->a->block);
        for (int64_t top = 0; top < rows; top += STRIP_ROWS)
            TYPED(multiply_strip)(problem, slice, top, min64(rows - top, STRIP_ROWS));
    }
}
