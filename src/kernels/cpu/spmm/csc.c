/*
 * SpMM in CSC, and SpMV as its one-column case. Each thread scatters its columns into sums of its
 * own, which span only the rows that those columns reach, and the sums are then added in a fixed
 * order. The transposed product reads the same arrays as CSR, in rows.c.
 */
#include "base/error.h"
#include "base/memory.h"
#include "kernels/common/in_place.h"
#include "kernels/cpu/common/portable.h"
#include "kernels/cpu/spmm/rows.h"

#include <stdlib.h>

/* One thread's columns of A, and their contribution to y. */
typedef struct {
    int64_t first_col, end_col, first_row, end_row;
    void *sums; /* row-major */
} partial_result;

typedef struct {
    int count;
    partial_result *items;
} partial_list;

typedef struct {
    const spb_problem *problem;
    const partial_list *partials;
} product;

#define TEMPLATE "kernels/cpu/spmm/csc_loop.h"
#include "kernels/common/each_type.h"

static partial_result partial_of(const spb_matrix *csc, int part, int parts) {
    partial_result found = {.first_col = balanced_start(csc, csc->cols, part, parts),
                            .end_col = balanced_start(csc, csc->cols, part + 1, parts),
                            .first_row = csc->rows};
    for (int64_t col = found.first_col; col < found.end_col; col++) {
        int64_t start = matrix_offset(csc, col), end = matrix_offset(csc, col + 1);
        if (start < end) {
            found.first_row = min64(found.first_row, matrix_row(csc, start));
            found.end_row = max64(found.end_row, matrix_row(csc, end - 1) + 1);
        }
    }
    found.first_row = min64(found.first_row, found.end_row);
    return found;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel;
    if (problem->trans != SPB_N)
        return SPB_OK;
    dense_shape y = dense_y(problem);
    partial_list *partials;
    RETURN_IF_FAILED(ALLOC_ZEROED(partials, 1, error));
    plan->state = partials;
    RETURN_IF_FAILED(ALLOC(partials->items, problem->threads, error));
    while (partials->count < problem->threads) {
        partial_result *own = &partials->items[partials->count];
        *own = partial_of(problem->a, partials->count++, problem->threads);
        int64_t bytes = (own->end_row - own->first_row) * y.cols * (int64_t)type_size(y.type);
        own->sums = memory_zeroed(bytes, 1, error);
        if (!own->sums)
            return SPB_NO_MEMORY;
        plan->workspace += bytes;
    }
    return SPB_OK;
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    static part_task *const scatter[TYPE_COUNT][2] = TYPED_TABLE(scatter_part);
    static part_task *const add_partials[TYPE_COUNT][2] = TYPED_TABLE(add_partials);
    if (problem->trans != SPB_N)
        return rows_run(problem, NULL, error);
    product call = {.problem = problem, .partials = state};
    threads_run(call.partials->count, scatter[problem->a->type][problem->a->index], &call);
    threads_run(call.partials->count, add_partials[problem->a->type][problem->a->index], &call);
    return SPB_OK;
}

static void release(void *state) {
    partial_list *partials = state;
    for (int i = 0; i < partials->count; i++)
        free(partials->items[i].sums);
    free(partials->items);
    free(partials);
}

const spb_kernel cpu_csc_kernels[] = {
    {PORTABLE_KERNEL, .op = SPB_SPMV, .format = SPB_CSC,
     .flags = PORTABLE_FLAGS | SPB_KERNEL_TRANSPOSES, .prepare = prepare, .run = run,
     .release = release, .update = update_nothing},
    {PORTABLE_KERNEL, .op = SPB_SPMM, .format = SPB_CSC,
     .flags = PORTABLE_FLAGS | SPB_KERNEL_TRANSPOSES | SPB_KERNEL_ANY_COLUMNS, .prepare = prepare,
     .run = run, .release = release, .update = update_nothing},
    {0},
};
