/*
 * Divides rows and entries evenly among threads, and splits long rows, as in Merrill and Garland,
 * "Merge-based Parallel Sparse Matrix-Vector Multiplication", 2016.
 */
#include "kernels/cpu/spmv/family.h"

/* A row's offset and its y move about as many bytes as this many entries. */
enum { ROW_WORK = 2 };

/* Splitting fewer values off a row would cost more than the balance gains. */
enum { MIN_SPLIT_VALUES = 256 };

/* A split is the point where one partition ends and the next begins. */
typedef struct {
    int64_t row, entry;
} split;

static int64_t work_before(const spb_matrix *a, int64_t row) {
    return matrix_offset(a, row) * block_side(a) + row * ROW_WORK;
}

static split split_before(const spb_matrix *a, int part, int parts) {
    int64_t side = block_side(a), row = 0, last = ceil_div(a->rows, side);
    int64_t work = part_start(work_before(a, last), part, parts);
    while (row < last) {
        int64_t middle = last - (last - row) / 2;
        if (work_before(a, middle) <= work)
            row = middle;
        else
            last = middle - 1;
    }
    int64_t start = matrix_offset(a, row), entries_before = (work - work_before(a, row)) / side;
    if (entries_before * side * side < MIN_SPLIT_VALUES)
        return (split){.row = row, .entry = start};
    return (split){.row = row, .entry = min64(start + entries_before, matrix_offset(a, row + 1))};
}

static submatrix submatrix_between(const spb_matrix *a, split start, split end) {
    return (submatrix){.a = a,
                       .first_row = start.row,
                       .rows = end.row - start.row,
                       .first_entry = start.entry,
                       .entries = end.entry - start.entry};
}

partition partition_of(const spb_matrix *a, int part, int parts) {
    split start = split_before(a, part, parts), end = split_before(a, part + 1, parts);
    split middle = {.row = end.row, .entry = max64(start.entry, matrix_offset(a, end.row))};
    end.row += end.entry > middle.entry;
    return (partition){.owned = submatrix_between(a, start, middle),
                       .carry = submatrix_between(a, middle, end)};
}
