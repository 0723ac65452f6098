#include "kernels/cuda/choice.h"

#include "base/arithmetic.h"

/* Where the layouts' times cross on an H100. */
enum {
    SMALL_ENTRIES = 6000, /* for each multiprocessor: below this, latency counts and bytes do not */
    LONGEST_FOR_A_BLOCK = 4096, /* of threads, where a row cannot be split over several */
    LONGEST_FOR_A_LANE = 128,   /* or a thousandth of a multiprocessor's entries */
    FEWEST_LANES = 256,         /* for each multiprocessor */
    LONGEST_BEARABLE_FOR_A_LANE = 8192,
    FEWEST_ON_A_DIAGONAL = 15
};
static const double SCATTERED = 0.5;

bool layout_applies(layout_kind kind, const survey *found) {
    bool narrow = max64(found->rows, found->cols) < INT32_MAX;
    switch (kind) {
    case LAYOUT_DIAGONAL:
        return narrow && found->longest_row <= LONGEST_BEARABLE_FOR_A_LANE;
    case LAYOUT_PANEL:
        return narrow && found->nnz <= INT32_MAX;
    case LAYOUT_BLOCKS:
        return narrow && found->block > 1 && found->nnz / found->block / found->block < INT32_MAX;
    case LAYOUT_VECTOR:
        return max64(found->rows, found->nnz) < INT32_MAX / 2;
    default:
        return true;
    }
}

static bool suits(layout_kind kind, const survey *found, bool deterministic) {
    int64_t share = found->nnz / found->multiprocessors;
    bool lane_a_row = found->longest_row <= max64(LONGEST_FOR_A_LANE, share / 1000) &&
                      found->rows / found->multiprocessors >= FEWEST_LANES;
    switch (kind) {
    case LAYOUT_VECTOR:
        return share < SMALL_ENTRIES && found->longest_row <= LONGEST_FOR_A_BLOCK;
    case LAYOUT_BLOCKS:
        return lane_a_row;
    case LAYOUT_DIAGONAL:
        return found->diagonal_use >= FEWEST_ON_A_DIAGONAL && lane_a_row;
    case LAYOUT_PANEL:
        return found->scatter >= SCATTERED && found->longest_row <= share && !deterministic;
    default:
        return true;
    }
}

layout_kind layout_choose(const survey *found, bool deterministic) {
    static const layout_kind order[] = {LAYOUT_VECTOR, LAYOUT_BLOCKS, LAYOUT_DIAGONAL,
                                        LAYOUT_PANEL};
    for (int i = 0; i < COUNT_OF(order); i++)
        if (layout_applies(order[i], found) && suits(order[i], found, deterministic))
            return order[i];
    return LAYOUT_TILE;
}

bool fits_cache(const survey *found, int64_t layout_bytes) {
    return layout_bytes + found->vector_bytes <= found->cache_bytes / 4 * INT64_C(3);
}

bool keeps_vectors_cached(const survey *found, int64_t layout_bytes) {
    return !fits_cache(found, layout_bytes) && found->vector_bytes <= found->cache_bytes / 3;
}
