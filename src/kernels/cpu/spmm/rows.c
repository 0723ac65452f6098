/*
 * The simple SpMM reads a row of A again for each column of x. Here a row of A is multiplied by
 * several columns of x at a time, whose sums stay in registers; in the row-major layout those
 * columns are neighbours, and are loaded as vectors. Threads take whole rows. SpMV in COO is the
 * case of one column.
 */
#include "kernels/cpu/common/portable.h"
#include "matrix/formats/csc.h"

/* One pass over a row serves this many columns of x. */
enum { WIDE = 8, NARROW = 4 };

typedef struct {
    spb_matrix a;
    bool conjugates;
    dense_shape x, y;
    const spb_problem *problem;
} row_operands;

/* A range holds a row's entries, or in BSR a block row's blocks. */
typedef struct {
    int64_t first, end;
} entry_range;

/* Returns a thread's first row, or in BSR its first block row. Threads get about equal entries. */
NEVER_INLINE int64_t first_group(const spb_matrix *a, int64_t side, int part, int parts) {
    if (a->format != SPB_COO)
        return balanced_start(a, ceil_div(a->rows, side), part, parts);
    int64_t at = part_start(a->nnz, part, parts);
    return part == 0 ? 0 : at == a->nnz ? a->rows : matrix_row(a, at);
}

#define TEMPLATE "kernels/cpu/spmm/rows_loop.h"
#include "kernels/common/each_type.h"

spb_status rows_run(const spb_problem *problem, void *state, spb_error *error) {
    static part_task *const multiply[TYPE_COUNT][2] = TYPED_TABLE(multiply);
    const spb_matrix *a = narrowest_a(problem);
    row_operands operands = {.a = a->format == SPB_CSC ? csc_as_transpose(a) : *a,
                             .conjugates = problem->trans == SPB_H,
                             .x = dense_x(problem),
                             .y = dense_y(problem),
                             .problem = problem};
    (void)state, (void)error;
    threads_run(problem->threads, multiply[problem->a->type][a->index], &operands);
    return SPB_OK;
}

const spb_kernel cpu_row_kernels[] = {
    {PORTABLE_KERNEL(SPB_SPMV, SPB_COO, CLAIMS_REAL_STORAGES), .run = rows_run},
    {PORTABLE_KERNEL(SPB_SPMM, SPB_CSR, SPB_KERNEL_ANY_COLUMNS | CLAIMS_REAL_STORAGES),
     .run = rows_run},
    {PORTABLE_KERNEL(SPB_SPMM, SPB_COO, SPB_KERNEL_ANY_COLUMNS | CLAIMS_REAL_STORAGES),
     .run = rows_run},
    {PORTABLE_KERNEL(SPB_SPMM, SPB_BSR, SPB_KERNEL_ANY_COLUMNS), .run = rows_run},
    {0},
};
