/*
 * SpGEMM on the host, a row of C at a time: one pass counts the entries and a second fills them in.
 * A method says how a row is done; this runs the passes and keeps the memory between runs.
 */
#ifndef KERNELS_COMMON_GUSTAVSON_H
#define KERNELS_COMMON_GUSTAVSON_H

#include "base/value.h"

/* Runs the next statement for each product in `row` of C: A's entry `a_at` times B's `b_at`. */
#define FOR_EACH_PRODUCT(problem, row)                                                             \
    for (const INDEX *a_offsets = (problem)->a->offsets, *a_columns = (problem)->a->col_index,     \
                     *b_offsets = (problem)->b->offsets;                                           \
         a_offsets; a_offsets = NULL)                                                              \
        for (int64_t a_at = a_offsets[row], a_end = a_offsets[(row) + 1]; a_at < a_end; a_at++)    \
            for (int64_t b_at = b_offsets[a_columns[a_at]],                                        \
                         b_end = b_offsets[a_columns[a_at] + 1];                                   \
                 b_at < b_end; b_at++)

/*
 * Each thread has these arrays. `sums` and `marks` are zero before and after each row, except
 * that the counting pass may keep an index for each column in `sums` until it ends.
 */
typedef struct {
    void *sums;      /* Each column of C has a sum. */
    uint64_t *marks; /* Each column of C has a bit. */
    int64_t *list;   /* The list has room to name every word of `marks`. */
} row_scratch;

typedef void row_filler(const spb_problem *problem, int64_t row, const row_scratch *scratch);

typedef struct {
    int64_t (*count[TYPE_COUNT][2])(const spb_problem *, int64_t row, const row_scratch *);
    row_filler *fill[TYPE_COUNT][2];
    row_filler
        *refill[TYPE_COUNT][2]; /* Optional. It finds the values of a row that has columns. */
} gustavson_method;

spb_status gustavson_prepare(const gustavson_method *method, int threads,
                             const spb_problem *problem, spb_plan *plan, spb_error *error);
spb_status gustavson_run(const spb_problem *problem, void *opaque, spb_error *error);

/* Finds new values for the pattern of the last gustavson_run. */
spb_status gustavson_refill(const spb_problem *problem, void *opaque, spb_error *error);
void gustavson_release(void *opaque);

#endif
