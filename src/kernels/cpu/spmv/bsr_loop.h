/* kernels/cpu/common/each_isa.h includes this template for each type and instruction set. */
#include "kernels/cpu/common/lanes.h"

/* Adds one block's products to a strip's sums. Lanes past the last row are never used. */
INLINE void TYPED(add_block)(VECTOR *sums, const VALUE *strip, const VALUE *x, int64_t side,
                             int64_t height) {
#pragma GCC unroll 4
    for (int64_t top = 0; top < height; top += LANES) {
        prefetch_all_ahead(strip + top * side, min64(LANES, height - top) * side * sizeof *strip);
        VECTOR sum = TYPED(load)(strip + top) * WIDEN(x[0]);
#pragma GCC unroll 8
        for (int64_t j = 1; j < side; j++)
            sum += TYPED(load)(strip + j * side + top) * WIDEN(x[j]);
        sums[top / LANES] += sum;
    }
}

INLINE void TYPED(multiply_sized)(const submatrix *sub, const spb_problem *problem, int64_t side) {
    const INDEX *offsets = sub->offsets, *columns = sub->columns;
    const VALUE *values = sub->values, *x = problem->x;
    SUM *y = problem->y, alpha = SCALAR(problem->alpha), beta = SCALAR(problem->beta);
    for (int64_t row = 0; row < sub->rows; row++)
        for (int64_t top = 0; top < side; top += STRIP_ROWS) {
            int64_t height = min64(side - top, STRIP_ROWS);
            VECTOR sums[STRIP_ROWS / LANES];
            memset(sums, 0, round_up(height, LANES) * sizeof(SUM));
            for (int64_t at = offsets[row]; at < offsets[row + 1]; at++) {
                const VALUE *block = values + at * side * side;
                TYPED(add_block)(sums, block + top, x + columns[at] * side, side, height);
            }
            SUM strip[STRIP_ROWS];
            memcpy(strip, sums, round_up(height, LANES) * sizeof(SUM));
            for (int64_t i = 0; i < height; i++)
                TYPED(update)(y + row * side + top + i, strip[i], alpha, beta);
        }
}

TARGET static void TYPED(multiply)(const submatrix *sub, const spb_problem *problem) {
#define SIZED(side)                                                                                \
    case side:                                                                                     \
        TYPED(multiply_sized)(sub, problem, side);                                                 \
        break
    switch (sub->a->block) {
        SIZED(1);
        SIZED(2);
        SIZED(3);
        SIZED(4);
        SIZED(5);
        SIZED(6);
        SIZED(8);
        SIZED(16);
    default:
        TYPED(multiply_sized)(sub, problem, sub->a->block);
    }
#undef SIZED
}
