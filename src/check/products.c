/*
 * Sparse products whose rows lie on both sides of each limit at which the GPU's SpGEMM changes its
 * way of summing a row of C. Every back end gets them.
 */
#include "base/arithmetic.h"
#include "base/error.h"
#include "check/test_case.h"
#include "io/coo_room.h"
#include "kernels/cuda/layout/tuning.h"
#include "matrix/assemble/coo_to_csr.h"

/* As a stride, this picks the columns that hash to the last slot of a table. */
enum { COLLIDING = -1 };

/*
 * A row of C has `entries` columns that are `stride` apart. Its `products` come from rows of B of
 * their own, which have `b_length` entries each, and take the columns in turn.
 */
typedef struct {
    int64_t entries, products, b_length, stride;
    int64_t repeats;    /* So many further rows of A are the same. */
    int64_t empty_rows; /* The row also meets so many empty rows of B, in between the others. */
} row_recipe;

typedef struct {
    spb_matrix a, b; /* They are COO, and grow by rows. */
    spb_status status;
    spb_error *error;
} factor_builder;

static void add_entry(factor_builder *builder, spb_matrix *coo, int64_t row, int64_t col) {
    coo->cols = max64(coo->cols, col + 1);
    if (builder->status == SPB_OK)
        builder->status = coo_append(coo, row, col, (spb_scalar){1, 0}, INT32_MAX, builder->error);
}

static int64_t next_column(int64_t col, int64_t stride) {
    if (stride != COLLIDING)
        return col + stride;
    do
        col++;
    while (~((uint32_t)col * HASH_MULTIPLIER) >> (32 - HASH_SLOT_BITS));
    return col;
}

static void add_rows(factor_builder *builder, row_recipe recipe) {
    spb_matrix *a = &builder->a, *b = &builder->b;
    int64_t first_b_row = b->rows, empty_rows = recipe.empty_rows;
    for (int64_t product = 0, col = 0; product < recipe.products; product++) {
        if (product % recipe.b_length == 0)
            b->rows += empty_rows-- > 0 ? 2 : 1;
        /* Consecutive columns start from the first, so that a row can be dense. */
        col = next_column(product % recipe.entries ? col : -1, recipe.stride);
        add_entry(builder, b, b->rows - 1, col);
    }
    b->rows += max64(empty_rows, 0);
    for (int64_t copy = 0; copy <= recipe.repeats; copy++, a->rows++)
        for (int64_t b_row = first_b_row; b_row < b->rows; b_row++)
            add_entry(builder, a, a->rows, b_row);
}

static void add_each(factor_builder *builder, const row_recipe *recipes, int count) {
    for (int i = 0; i < count; i++)
        add_rows(builder, recipes[i]);
}

/* Where an entry has two products of small integers, they often cancel. */
static void add_short_rows(factor_builder *builder) {
    enum { PRODUCTS = SHORT_ROW_PRODUCTS, ENTRIES = BATCH_ENTRIES, TWO_EACH = 2 * ENTRIES };
    static const row_recipe recipes[] = {
        {.repeats = 2},
        {.empty_rows = 3},
        {.empty_rows = PRODUCTS + 1},
        {1, 1, 1, .stride = 1},
        {1, PRODUCTS, 1, .stride = 1},
        {1, PRODUCTS + 1, 1, .stride = 1},
        {ENTRIES, TWO_EACH, ENTRIES, .stride = 3},
        {ENTRIES, TWO_EACH, 5, .stride = 3, .empty_rows = 100},
        {ENTRIES + 1, TWO_EACH, 5, .stride = 3, .empty_rows = 100},
        {ENTRIES, PRODUCTS, 33, .stride = 7},
        {ENTRIES + 1, PRODUCTS, 33, .stride = 7},
        {ENTRIES, PRODUCTS + 1, 33, .stride = 7},
        {PRODUCTS, PRODUCTS, PRODUCTS, .stride = 1},
        {BATCH_PRODUCTS, PRODUCTS, 31, .stride = 1},
        {BATCH_PRODUCTS + 1, PRODUCTS, 31, .stride = 1},
        {ENTRIES, PRODUCTS, 9, .stride = COLLIDING},
        {PRODUCTS, PRODUCTS, 64, .stride = COLLIDING},
        {0},
    };
    add_each(builder, recipes, COUNT_OF(recipes));
}

/* A warp gets `warp_rows` rows. Two warps' rows fill a table each, and two more overfill it.
 */
static void add_batches(factor_builder *builder, int64_t warp_rows) {
    enum { BUSY_WARPS = 100 };
    int64_t products = BATCH_PRODUCTS / warp_rows, entries = BATCH_ENTRIES / warp_rows;
    /* Warps share rows only where there are many, and empty ones are the quickest to add. */
    add_rows(builder, (row_recipe){.repeats = warp_rows * (FEWEST_WARPS - BUSY_WARPS) - 1});
    add_rows(builder, (row_recipe){1, 1, 1, .stride = 1, .repeats = warp_rows * BUSY_WARPS - 1});
    for (int extra = 0; extra < 2; extra++) {
        add_rows(builder,
                 (row_recipe){entries, products, 4, .stride = COLLIDING, .repeats = warp_rows - 2});
        add_rows(builder, (row_recipe){entries + extra, products + extra, 3, .stride = 5});
        add_rows(builder,
                 (row_recipe){products, products, 7, .stride = 1, .repeats = warp_rows - 2});
        add_rows(builder, (row_recipe){products + extra, products + extra, 7, .stride = 2});
    }
    add_short_rows(builder);
    add_rows(builder, (row_recipe){2, 3, 2, .stride = 1});
}

static void add_pairs_of_rows(factor_builder *builder) {
    add_batches(builder, 2);
}

/* A lane that has a row to itself finds it wide if it meets over 64 rows of B. */
static void add_warps_of_rows(factor_builder *builder) {
    add_rows(builder, (row_recipe){3, 65, 1, .stride = 40, .repeats = MANY_WIDE_ROWS - 1});
    add_rows(builder, (row_recipe){3, 64, 1, .stride = 40, .repeats = 31});
    add_batches(builder, 32);
}

/* Consecutive columns make a tree of one level, with a node of 8 bytes for 32 of them. */
static int64_t most_entries_in(int64_t bytes, int64_t sum_bytes) {
    int64_t entries = bytes / sum_bytes;
    while (ceil_div(entries, 64) * 16 + entries * sum_bytes > bytes)
        entries--;
    return entries;
}

/* The last row is dense, and its sums are cut into slabs in every type. */
static void add_bins(factor_builder *builder) {
    for (int extra = 0; extra < 2; extra++) {
        for (int bin = 0; bin < COUNTING_BIN_COUNT - 1; bin++)
            add_rows(builder,
                     (row_recipe){300, COUNTING_BINS[bin].products / FEW_ROWS_WEIGHT + extra, 50,
                                  .stride = 32});
        for (int bin = 0; bin < FILLING_BIN_COUNT - 1; bin++)
            for (int sum_bytes = 4; sum_bytes <= 8; sum_bytes *= 2) {
                int64_t entries = most_entries_in(FILLING_BINS[bin].bytes, sum_bytes) + extra;
                add_rows(builder, (row_recipe){entries, entries + 300, 100, .stride = 1});
            }
    }
    add_rows(builder, (row_recipe){60000, 70000, 7000, .stride = 1});
}

static void add_trees(factor_builder *builder) {
    static const row_recipe recipes[] = {
        /* A warp has trees of one to four levels, and a block of one to three. */
        {300, 400, 30, .stride = 3},
        {300, 400, 30, .stride = 100},
        {300, 300, 30, .stride = 14000},
        {260, 260, 30, .stride = 35000},
        {700, 3000, 70, .stride = 32},
        {700, 700, 70, .stride = 200},
        {600, 600, 70, .stride = 9000},
        /* These trees outgrow the first and the second bin for counting. */
        {500, 500, 50, .stride = 1024},
        {3000, 3000, 300, .stride = 1024},
        /* Both are cut into windows. The second has empty windows, and others with two slabs. */
        {21000, 23000, 1000, .stride = 200},
        {21000, 23000, 10, .stride = 33},
        /* Only a sample of so many rows of B is surveyed. */
        {.empty_rows = 1500},
        {40, 1500, 1, .stride = 50000, .empty_rows = 700},
    };
    add_each(builder, recipes, COUNT_OF(recipes));
}

/* The last bin for counting has fewer blocks than these rows, so a block takes several. */
static void add_heavy_rows(factor_builder *builder) {
    int64_t products = COUNTING_BINS[COUNTING_BIN_COUNT - 2].products / FEW_ROWS_WEIGHT + 1;
    add_rows(builder, (row_recipe){1000, 1000000, 999, .stride = 3});
    add_rows(builder, (row_recipe){100, products, 100, .stride = 32, .repeats = 750});
}

typedef struct {
    const char *name;
    void (*add_rows)(factor_builder *builder);
    enum { AS_IT_COMES, AS_ENTRIES, AS_WORDS } b_reading;
    bool large;
} product_plan;

static const product_plan plans[] = {
    {"short rows of C", .add_rows = add_short_rows},
    {"batches of 2 rows of C", .add_rows = add_pairs_of_rows},
    {"each bin of rows of C", .add_rows = add_bins, .b_reading = AS_ENTRIES},
    {"each bin of rows of C, with B in words", .add_rows = add_bins, .b_reading = AS_WORDS},
    {"far-apart columns of C", .add_rows = add_trees, .b_reading = AS_ENTRIES},
    {"far-apart columns of C, with B in words", .add_rows = add_trees, .b_reading = AS_WORDS},
    {"batches of 32 rows of C", .add_rows = add_warps_of_rows, .large = true},
    {"a row of a million products", .add_rows = add_heavy_rows, .large = true},
};

/*
 * B is turned into words only if its entries and rows are used often enough. The GPU estimates that
 * from a sample of the rows, which has the first and counts each 16 times.
 */
static void set_b_reading(factor_builder *builder, const product_plan *plan) {
    enum { PRODUCTS = 8000, SAMPLING = 16 };
    const spb_matrix *b = &builder->b;
    int64_t least_products = WORD_ENTRY_REUSE * b->nnz + WORD_ROW_REUSE * b->rows;
    if (plan->b_reading == AS_WORDS)
        add_rows(builder, (row_recipe){200, PRODUCTS, 200, .stride = 1,
                                       .repeats = 2 * least_products / PRODUCTS});
    if (plan->b_reading == AS_ENTRIES)
        builder->b.rows += SAMPLING * b->nnz / WORD_ROW_REUSE;
}

static spb_status assemble(spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    RETURN_IF_FAILED(coo_finish(coo, error));
    return coo_to_csr(coo, csr, error);
}

static spb_status build_product(const product_plan *plan, test_shape *shape, spb_error *error) {
    spb_status status;
    factor_builder builder = {.a.format = SPB_COO, .b.format = SPB_COO, .error = error};
    *shape = (test_shape){.name = text_printf("%s", plan->name)};
    plan->add_rows(&builder);
    set_b_reading(&builder, plan);
    builder.a.cols = builder.b.rows;
    TRY(builder.status);
    TRY(assemble(&builder.a, &shape->csr, error));
    TRY(assemble(&builder.b, &shape->b, error));
done:
    matrix_free(&builder.a);
    matrix_free(&builder.b);
    return status;
}

/* An odd variation asks for the same bits in every run, which only rounded values can show. */
static void check_product(suite *self, const test_shape *shape, spb_op op, int number) {
    static const struct {
        spb_type type;
        spb_index index;
        int variation;
        data_kind data;
    } cases[] = {
        {SPB_F64, SPB_I32, 2, EXACT_SCALED},   {SPB_F64, SPB_I64, 3, ROUNDED},
        {SPB_F32, SPB_I64, 4, EXACT_OVER_NAN}, {SPB_F32, SPB_I32, 1, EXACT_SCALED},
        {SPB_C128, SPB_I32, 6, EXACT_SCALED},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        test_against_reference(
            (test_case){.owner = self,
                        .shape = shape,
                        .setting = {.op = op, .type = cases[i].type, .index = cases[i].index},
                        .variation = cases[i].variation,
                        .turn = 1 + number + i},
            cases[i].data);
}

static bool has_kernel_for(const suite *self, spb_op op) {
    for (int i = 0; i < self->kernels.count; i++)
        if (self->kernels.items[i]->op == op)
            return true;
    return false;
}

spb_status check_products(suite *self, suite_scope scope, const observer *watcher,
                          spb_error *error) {
    spb_op op = 0;
    while (!(operations[op]->takes & OP_TAKES_B))
        op++;
    for (int64_t number = scope.part - 1; number < COUNT_OF(plans); number += scope.parts) {
        if (!has_kernel_for(self, op) ||
            (plans[number].large && (scope.quick || scope.quick_if_large)))
            continue;
        test_shape shape;
        observer_progress(watcher, (double)number / COUNT_OF(plans), "checking %s",
                          plans[number].name);
        spb_status status = build_product(&plans[number], &shape, error);
        if (status == SPB_OK)
            check_product(self, &shape, op, (int)number);
        matrix_free(&shape.csr);
        matrix_free(&shape.b);
        RETURN_IF_FAILED(status);
    }
    return SPB_OK;
}
