/*
 * The simple CSC loop adds each column into y, which threads cannot do without atomics. Here each
 * thread scatters its columns into sums of its own, which span only the rows that those columns
 * reach, and the sums are then added in a fixed order. The transposed product reads the same arrays
 * as CSR, in rows.c. SpMV is the case of one column.
 */
#include "base/error.h"
#include "base/memory.h"
#include "kernels/common/in_place.h"
#include "kernels/cpu/common/portable.h"

#include <stdlib.h>

/* A partial result is what one thread's columns of A add to y. Its sums are row-major. */
typedef struct {
    int64_t first_col, end_col, first_row, end_row;
    void *sums;
} partial_result;

typedef struct {
    const spb_problem *problem; /* This is the problem of the current run. */
    int count;
    partial_result partials[];
} csc_state;

#define TEMPLATE "kernels/cpu/spmm/csc_loop.h"
#include "kernels/common/each_type.h"

static partial_result partial_of(const spb_matrix *csc, int part, int parts) {
    partial_result partial = {.first_col = balanced_start(csc, csc->cols, part, parts),
                              .end_col = balanced_start(csc, csc->cols, part + 1, parts),
                              .first_row = csc->rows};
    for (int64_t col = partial.first_col; col < partial.end_col; col++) {
        int64_t start = matrix_offset(csc, col), end = matrix_offset(csc, col + 1);
        if (start < end) {
            partial.first_row = min64(partial.first_row, matrix_row(csc, start));
            partial.end_row = max64(partial.end_row, matrix_row(csc, end - 1) + 1);
        }
    }
    partial.first_row = min64(partial.first_row, partial.end_row);
    return partial;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel;
    if (problem->trans != SPB_N)
        return SPB_OK;
    dense_shape y = dense_y(problem);
    csc_state *state =
        memory_zeroed(1, sizeof *state + problem->threads * sizeof *state->partials, error);
    if (!state)
        return SPB_NO_MEMORY;
    plan->state = state;
    state->count = problem->threads;
    for (int part = 0; part < state->count; part++) {
        partial_result *partial = &state->partials[part];
        *partial = partial_of(problem->a, part, state->count);
        int64_t bytes =
            (partial->end_row - partial->first_row) * y.cols * (int64_t)type_size(y.type);
        partial->sums = memory_zeroed(bytes, 1, error);
        if (!partial->sums)
            return SPB_NO_MEMORY;
        plan->workspace += bytes;
    }
    return SPB_OK;
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    static part_task *const scatter[TYPE_COUNT][2] = TYPED_TABLE(scatter_part);
    static part_task *const add_partials[TYPE_COUNT][2] = TYPED_TABLE(add_partials);
    csc_state *state = opaque;
    if (problem->trans != SPB_N)
        return rows_run(problem, NULL, error);
    state->problem = problem;
    threads_run(state->count, scatter[problem->a->type][problem->a->index], state);
    threads_run(state->count, add_partials[problem->a->type][problem->a->index], state);
    return SPB_OK;
}

static void release(void *opaque) {
    csc_state *state = opaque;
    for (int part = 0; part < state->count; part++)
        free(state->partials[part].sums);
    free(state);
}

const spb_kernel cpu_csc_kernels[] = {
    {PORTABLE_KERNEL(SPB_SPMV, SPB_CSC, SPB_KERNEL_TRANSPOSES), .prepare = prepare, .run = run,
     .release = release, .update = update_nothing},
    {PORTABLE_KERNEL(SPB_SPMM, SPB_CSC, SPB_KERNEL_TRANSPOSES | SPB_KERNEL_ANY_COLUMNS),
     .prepare = prepare, .run = run, .release = release, .update = update_nothing},
    {0},
};
