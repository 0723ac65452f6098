/*
 * The simple SpMM reads a row of A again for each column of x. Here a row of A, or a few rows of a
 * block, are multiplied by a tile of x's columns, whose sums stay in registers. In the row-major
 * layout those columns are neighbours, and are loaded as vectors; a column-major x is first copied
 * to that layout. Threads take whole rows, in the order of row_order.h.
 * SpMV in COO is the case of one column.
 * Prior art: register blocking for several vectors in Im, Yelick and Vuduc, "Sparsity", 2004.
 */
#include "base/error.h"
#include "base/memory.h"
#include "kernels/cpu/common/portable.h"
#include "kernels/cpu/spmm/row_order.h"
#include "matrix/formats/csc.h"

#include <stdio.h>
#include <stdlib.h>

/* One pass of the portable loop over a row serves this many columns of x. */
enum { WIDE = 8, NARROW = 4 };

enum { MOST_SUMS = 12, BAND_ROWS = 32 };

typedef struct {
    spb_matrix a;
    bool conjugates;
    dense_shape x, y;
    const spb_problem *problem;
    /* Only the vector loops read these. */
    const void *x_values;
    row_order order;
    bool streams_y; /* y is written past the caches, which spares reading it. */
} row_operands;

/* A range holds entries or rows, or in BSR blocks or block rows. */
typedef struct {
    int64_t first, end;
} index_range;

/* All but `side` and a narrow storage are constants in each copy of the loop. */
typedef struct {
    int64_t side;
    int rows, vectors;
    spb_type storage;
} tile_shape;

/* Returns a thread's first row, or in BSR its first block row. Threads get about equal entries. */
NEVER_INLINE int64_t first_group(const spb_matrix *a, int64_t side, int part, int parts) {
    if (a->format != SPB_COO)
        return balanced_start(a, ceil_div(a->rows, side), part, parts);
    int64_t at = part_start(a->nnz, part, parts);
    return part == 0 ? 0 : at == a->nnz ? a->rows : matrix_row(a, at);
}

#define LOOP "kernels/cpu/spmm/rows_loop.h"
#include "kernels/cpu/common/each_isa.h"

static part_task *const loops[ISA_COUNT][TYPE_COUNT][2] = ISA_TABLE(multiply);

static row_operands operands_of(const spb_problem *problem) {
    const spb_matrix *a = narrowest_a(problem);
    return (row_operands){.a = a->format == SPB_CSC ? csc_as_transpose(a) : *a,
                          .conjugates = problem->trans == SPB_H,
                          .x = dense_x(problem),
                          .y = dense_y(problem),
                          .problem = problem,
                          .x_values = problem->x};
}

spb_status rows_run(const spb_problem *problem, void *state, spb_error *error) {
    row_operands operands = operands_of(problem);
    (void)state, (void)error;
    threads_run(problem->threads, loops[ISA_PORTABLE][problem->a->type][problem->a->index],
                &operands);
    return SPB_OK;
}

typedef struct {
    cpu_isa isa;
    row_order order;
    void *x_by_rows; /* This is room for a row-major copy of a column-major x, or NULL. */
} tiles_state;

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    enum { MIN_COPIED_COLUMNS = 4, MIN_READS_OF_COPY = 8 };
    tiles_state *state;
    RETURN_IF_FAILED(isa_require(kernel, error));
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    state->isa = kernel->parameter;
    dense_shape x = dense_x(problem);
    bool by_columns = problem->layout == SPB_COLUMN_MAJOR;
    if (by_columns &&
        (x.cols < MIN_COPIED_COLUMNS || problem->a->stored < MIN_READS_OF_COPY * x.stored_rows)) {
        state->isa = ISA_PORTABLE;
        snprintf(plan->variant, sizeof plan->variant, "portable");
    }
    if (state->isa == ISA_PORTABLE)
        return SPB_OK;
    int64_t row_bytes = x.cols * (int64_t)type_size(x.type);
    RETURN_IF_FAILED(row_order_build(narrowest_a(problem), row_bytes * block_side(problem->a),
                                     problem->threads, &state->order, error));
    /* The visits take the place of the offsets. */
    plan->bytes += state->order.bytes -
                   ceil_div(problem->a->rows, block_side(problem->a)) * (int64_t)sizeof(int32_t);
    if (!by_columns)
        return SPB_OK;
    plan->workspace = x.stored_rows * row_bytes;
    state->x_by_rows = memory_alloc(plan->workspace, 1, error);
    return state->x_by_rows ? SPB_OK : SPB_NO_MEMORY;
}

/* Copies the problem's column-major x to the operands' row-major one, a band of rows at a time. */
static void copy_x(const void *context, int part, int parts) {
    const row_operands *operands = context;
    dense_shape x = dense_x(operands->problem);
    const void *from = operands->problem->x;
    void *to = (void *)operands->x_values;
    int64_t end = part_start(x.stored_rows, part + 1, parts);
    for (int64_t top = part_start(x.stored_rows, part, parts); top < end; top += BAND_ROWS)
        for (int64_t col = 0; col < x.cols; col++)
            for (int64_t row = top; row < min64(top + BAND_ROWS, end); row++)
                value_move(type_size(x.type), to, row * x.cols + col, from, dense_at(&x, row, col));
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    enum { AVX2_BYTES = 32, CACHED_Y_BYTES = 1 << 22 };
    const tiles_state *state = opaque;
    if (state->isa == ISA_PORTABLE)
        return rows_run(problem, NULL, error);
    row_operands operands = operands_of(problem);
    if (state->x_by_rows) {
        operands.x_values = state->x_by_rows;
        operands.x.row_step = operands.x.cols;
        threads_run(problem->threads, copy_x, &operands);
    }
    int64_t size = (int64_t)type_size(problem->a->type), row_bytes = operands.x.cols * size;
    operands.order = state->order;
    if (state->order.values) {
        operands.a.col_index = state->order.columns;
        operands.a.values = state->order.values;
    }
    operands.streams_y = scalar_is_zero(problem->beta) && row_bytes % LINE_BYTES == 0 &&
                         operands.y.col_step == 1 &&
                         ((uintptr_t)problem->y | operands.y.row_step * size) % LINE_BYTES == 0 &&
                         operands.y.rows * row_bytes > (int64_t)CACHED_Y_BYTES * problem->threads;
    cpu_isa isa = row_bytes <= AVX2_BYTES ? ISA_AVX2 : state->isa;
    threads_run(state->order.parts, loops[isa][problem->a->type][problem->a->index], &operands);
    return SPB_OK;
}

static spb_status update(const spb_problem *problem, void *opaque, spb_error *error) {
    const tiles_state *state = opaque;
    (void)error;
    row_order_take_values(narrowest_a(problem), &state->order);
    return SPB_OK;
}

static void release(void *opaque) {
    tiles_state *state = opaque;
    row_order_free(&state->order);
    free(state->x_by_rows);
    free(state);
}

const spb_kernel *cpu_spmm_kernels(void) {
    static spb_kernel family[2 * ISA_COUNT + 1];
    spb_kernel bsr = {.op = SPB_SPMM,
                      .format = SPB_BSR,
                      .flags = SPB_KERNEL_ANY_COLUMNS,
                      .prepare = prepare,
                      .run = run,
                      .release = release,
                      .update = update};
    spb_kernel csr = bsr;
    csr.format = SPB_CSR;
    csr.flags |= CLAIMS_REAL_STORAGES;
    isa_list_kernels(bsr, isa_list_kernels(csr, family));
    return family;
}

const spb_kernel cpu_row_kernels[] = {
    {PORTABLE_KERNEL(SPB_SPMV, SPB_COO, CLAIMS_REAL_STORAGES), .run = rows_run},
    {PORTABLE_KERNEL(SPB_SPMM, SPB_COO, SPB_KERNEL_ANY_COLUMNS | CLAIMS_REAL_STORAGES),
     .run = rows_run},
    {0},
};
