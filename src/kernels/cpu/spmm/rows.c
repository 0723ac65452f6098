/*
 * SpMM by rows, and SpMV in COO as its one-column case. Threads take whole rows. A row of A is
 * multiplied by several columns of x at a time, whose sums stay in registers; in the row-major
 * layout those columns are neighbours, and are loaded as vectors.
 */
#include "kernels/cpu/spmm/rows.h"

#include "kernels/cpu/common/portable.h"
#include "matrix/formats/csc.h"

/* Columns of x per pass over a row. */
enum { WIDE = 8, NARROW = 4 };

typedef struct {
    spb_matrix a;
    bool conjugates;
    dense_shape x, y;
    const spb_problem *problem;
} row_operands;

/* A row's entries, or in BSR a block row's blocks. */
typedef struct {
    int64_t first, end;
} entry_range;

static int64_t first_coo_row(const spb_matrix *coo, int part, int parts) {
    int64_t at = part_start(coo->nnz, part, parts);
    return part == 0 ? 0 : at == coo->nnz ? coo->rows : matrix_row(coo, at);
}

#define TEMPLATE "kernels/cpu/spmm/rows_loop.h"
#include "kernels/common/each_type.h"

spb_status rows_run(const spb_problem *problem, void *state, spb_error *error) {
    static part_task *const multiply[TYPE_COUNT][2] = TYPED_TABLE(multiply);
    const spb_matrix *a = problem->a;
    row_operands operands = {.a = a->format == SPB_CSC ? csc_as_transpose(a) : *a,
                             .conjugates = problem->trans == SPB_H,
                             .x = dense_x(problem),
                             .y = dense_y(problem),
                             .problem = problem};
    (void)state, (void)error;
    threads_run(problem->threads, multiply[a->type][a->index], &operands);
    return SPB_OK;
}

enum { SPMM_FLAGS = PORTABLE_FLAGS | SPB_KERNEL_ANY_COLUMNS };

const spb_kernel cpu_row_kernels[] = {
    {PORTABLE_KERNEL, .op = SPB_SPMV, .format = SPB_COO, .flags = PORTABLE_FLAGS, .run = rows_run},
    {PORTABLE_KERNEL, .op = SPB_SPMM, .format = SPB_CSR, .flags = SPMM_FLAGS, .run = rows_run},
    {PORTABLE_KERNEL, .op = SPB_SPMM, .format = SPB_COO, .flags = SPMM_FLAGS, .run = rows_run},
    {PORTABLE_KERNEL, .op = SPB_SPMM, .format = SPB_BSR, .flags = SPMM_FLAGS, .run = rows_run},
    {0},
};
