#include "kernels/cuda/spmm/choice/choice.h"

#include "base/arithmetic.h"
#include "base/value.h"

enum { IN_CSR = SPB_BIT(SPB_CSR), IN_BSR = SPB_BIT(SPB_BSR) };
enum { IN_OWN = SPB_BIT(SPB_TUNED) | SPB_BIT(SPB_PACKED) };
enum { HALVES = SPB_BIT(SPB_F16) | SPB_BIT(SPB_BF16) };

enum { LONGEST_IN_TILE = 256, LONGEST_IN_STRIPE = 128 };
enum { NARROWEST_STRIPE_ROW = 32, WIDEST_STRIPE_ROW = 128, MOST_STRIPES = 1 << 20 };

/* Of x. The L2 holds few such rows, and a warp takes only one or two of y. */
enum { WIDE_ROW_BYTES = 256 };

/* A supernode's target holds the rows that it lacks above its row number. */
enum { MOST_SUPERNODE_ROWS = 1 << 29 };

/* Bytes of x that the entries ask for. Below this, launches decide, and are too short to time. */
static const double SMALL_PRODUCT = 1e8;

static int64_t row_bytes(const spmm_survey *found) {
    return found->nrhs * (int64_t)type_size(found->matrix.type);
}

static int64_t entry_bytes(const survey *matrix) {
    return (int64_t)(sizeof(int32_t) + type_size(matrix->type));
}

static bool is_small(const spmm_survey *found) {
    return (double)found->matrix.nnz * (double)max64(row_bytes(found), NARROWEST_STRIPE_ROW) <
           SMALL_PRODUCT;
}

static spmm_prospect grade(double figure, double worth_timing, double favourite) {
    return figure >= favourite      ? PROSPECT_FAVOURITE
           : figure >= worth_timing ? PROSPECT_WORTH_TIMING
                                    : PROSPECT_POOR;
}

static spmm_prospect always(const spmm_survey *found) {
    (void)found;
    return PROSPECT_FAVOURITE;
}

static spmm_prospect tensor_prospect(const spmm_survey *found) {
    enum { FEWEST_COLUMNS = 16 }; /* of the 64 that a warp computes */
    if (!found->has_tensor_cores)
        return PROSPECT_NONE;
    return found->nrhs < FEWEST_COLUMNS ? PROSPECT_POOR : grade(found->window_density, 0.3, 0.55);
}

static int stripe_row_bytes(const spmm_survey *found) {
    int bytes = NARROWEST_STRIPE_ROW;
    while (bytes < row_bytes(found) && bytes < WIDEST_STRIPE_ROW)
        bytes *= 2;
    return bytes;
}

static int64_t count_stripes(const spmm_survey *found) {
    int rows_of_x = found->matrix.gpu.shared_bytes / stripe_row_bytes(found);
    return ceil_div(found->matrix.cols, rows_of_x - 1);
}

/* Each part of a row in a stripe leaves a partial sum, which its entries must pay for. */
static spmm_prospect stripes_prospect(const spmm_survey *found) {
    enum { MOST_EMPTY_PARTS = 1 << 24 };
    const survey *matrix = &found->matrix;
    int64_t stripes = count_stripes(found), parts = stripes * matrix->rows;
    if (stripes > MOST_STRIPES || parts > matrix->nnz + MOST_EMPTY_PARTS)
        return PROSPECT_NONE;
    return is_small(found) ? PROSPECT_POOR : grade((double)matrix->nnz / (double)parts, 8, 24);
}

/* How many entries a load of x serves, less what the padding of short supernodes costs. */
static double supernode_gain(const survey *matrix, int height) {
    double columns = matrix->supernode_columns[height];
    return columns > 0 ? 2 / (columns + columns * height) : 0;
}

static int best_height(const survey *matrix) {
    return supernode_gain(matrix, 3) >= supernode_gain(matrix, 2) ? 3 : 2;
}

static spmm_prospect supernodes_prospect(const spmm_survey *found) {
    const survey *matrix = &found->matrix;
    if (!(SUPERNODE_TYPES & SPB_BIT(matrix->type)) || matrix->rows >= MOST_SUPERNODE_ROWS)
        return PROSPECT_NONE;
    return grade(supernode_gain(matrix, best_height(matrix)), row_bytes(found) >= 128 ? 0.9 : 1.05,
                 1.2);
}

/* A better order of the rows helps only if x does not stay in the L2 anyway. */
static spmm_prospect clusters_prospect(const spmm_survey *found) {
    const survey *matrix = &found->matrix;
    if (matrix->rows != matrix->cols)
        return PROSPECT_NONE;
    if (matrix->cols * row_bytes(found) < matrix->gpu.cache_bytes / 2)
        return PROSPECT_POOR;
    return grade(matrix->scatter, row_bytes(found) >= WIDE_ROW_BYTES ? 0 : 0.4, 0.6);
}

/* It saves transposing x, but a sector of x serves one entry unless its neighbours want it too. */
static spmm_prospect columns_prospect(const spmm_survey *found) {
    const survey *matrix = &found->matrix;
    if (!found->by_columns)
        return PROSPECT_POOR;
    if (is_small(found))
        return PROSPECT_FAVOURITE;
    double entries_in_column = (double)matrix->nnz / (double)matrix->cols;
    return grade(1 / (entries_in_column * matrix->scatter), 0.3, 1);
}

#define LAYOUT(its_name, in, of_types, codes, its_prospect)                                        \
    {                                                                                              \
        .name = (its_name), .formats = (in), .types = (of_types), .codes_values = (codes),         \
        .prospect = (its_prospect)                                                                 \
    }

const spmm_layout_row spmm_layout_rows[SPMM_LAYOUT_COUNT] = {
    [SPMM_TENSOR] = LAYOUT("tensor", IN_OWN | IN_BSR, HALVES, false, tensor_prospect),
    [SPMM_STRIPES] = LAYOUT("stripes", IN_OWN, SPB_ALL_TYPES, false, stripes_prospect),
    [SPMM_CLUSTERS] = LAYOUT("clusters", IN_OWN, SPB_ALL_TYPES, true, clusters_prospect),
    [SPMM_SUPERNODES] = LAYOUT("supernodes", IN_OWN, SUPERNODE_TYPES, true, supernodes_prospect),
    [SPMM_COLUMNS] = LAYOUT("columns", IN_CSR | IN_OWN, SPB_ALL_TYPES, true, columns_prospect),
    [SPMM_ROWS] = LAYOUT("rows", IN_CSR | IN_OWN, SPB_ALL_TYPES, true, always),
    [SPMM_BLOCKS] = LAYOUT("blocks", IN_BSR, SPB_ALL_TYPES, false, always),
};

bool spmm_takes_size(int64_t rows, int64_t cols) {
    return rows < INT32_MAX && cols < INT32_MAX;
}

/* The wider x is, the more lanes share an entry, and the fewer entries keep a block busy. */
static int tile_bytes_per_thread(const spmm_survey *found, const spmm_choice *how) {
    if (how->layout == SPMM_COLUMNS)
        return (int)min64(14 * entry_bytes(&found->matrix), 160);
    if (how->buffered_columns > 0)
        return 112;
    if (row_bytes(found) >= WIDE_ROW_BYTES)
        return 48;
    return how->height > 1 || row_bytes(found) <= 32 ? 112 : 64;
}

static void size_tiles(const spmm_survey *found, spmm_choice *how) {
    enum { SMALLEST_TILE = 1024, TILES_PER_MULTIPROCESSOR = 8 };
    const survey *matrix = &found->matrix;
    int64_t bytes =
        matrix->nnz * entry_bytes(matrix) +
        matrix->rows * how->buffered_columns * (int64_t)type_size(type_of_result(matrix->type));
    int64_t share = bytes / matrix->gpu.multiprocessors / TILES_PER_MULTIPROCESSOR;
    bool fills_large_block =
        how->layout == SPMM_COLUMNS ? !is_small(found) : row_bytes(found) >= WIDE_ROW_BYTES;
    how->threads = fills_large_block ? MOST_TILE_THREADS : MOST_TILE_THREADS / 2;
    how->tile_bytes = (int)min64((int64_t)how->threads * tile_bytes_per_thread(found, how),
                                 max64(share, SMALLEST_TILE));
}

/*
 * A warp that has only a few rows of a column-major y would store parts of sectors.
 */
static int buffered_columns(spmm_layout layout, const spmm_survey *found) {
    enum { FEWEST_BYTES = 64, MOST_BYTES = 512 };
    spb_type type = found->matrix.type;
    int64_t y_size = (int64_t)type_size(type_of_result(type));
    if (!found->by_columns || (layout != SPMM_ROWS && layout != SPMM_SUPERNODES) ||
        found->nrhs * y_size < FEWEST_BYTES)
        return 0;
    return (int)min64(round_up(found->nrhs, WIDE_BYTES / (int64_t)type_size(type)),
                      MOST_BYTES / y_size);
}

spmm_choice spmm_settings(spmm_layout layout, const spmm_survey *found) {
    const survey *matrix = &found->matrix;
    spmm_choice how = {.layout = layout, .height = 1, .longest_piece = LONGEST_IN_TILE};
    if (matrix->format == SPB_PACKED && spmm_layout_rows[layout].codes_values)
        how.coding = matrix->values.coding;
    if (layout == SPMM_SUPERNODES ||
        (layout == SPMM_CLUSTERS && supernodes_prospect(found) == PROSPECT_FAVOURITE))
        how.height = best_height(matrix);
    if (layout == SPMM_STRIPES) {
        how.stripes = (int)count_stripes(found);
        how.stripe_row_bytes = stripe_row_bytes(found);
        how.longest_piece = LONGEST_IN_STRIPE;
    }
    how.stages_y = found->by_columns && layout == SPMM_CLUSTERS;
    how.buffered_columns = buffered_columns(layout, found);
    size_tiles(found, &how);
    return how;
}

static spmm_prospect prospect_of(spmm_layout layout, const spmm_survey *found) {
    const spmm_layout_row *row = &spmm_layout_rows[layout];
    bool is_allowed = (row->formats & SPB_BIT(found->matrix.format)) &&
                      (row->types & SPB_BIT(found->matrix.type));
    return is_allowed ? row->prospect(found) : PROSPECT_NONE;
}

static void append(spmm_candidates *list, spmm_choice how) {
    if (list->count < MOST_SPMM_CANDIDATES)
        list->choices[list->count++] = how;
}

spmm_candidates list_spmm_candidates(const spmm_survey *found, bool deterministic) {
    spmm_candidates list = {0};
    for (spmm_prospect wanted = PROSPECT_FAVOURITE; wanted > PROSPECT_POOR; wanted--)
        for (spmm_layout layout = 0; layout < SPMM_LAYOUT_COUNT; layout++)
            if (prospect_of(layout, found) == wanted)
                append(&list, spmm_settings(layout, found));
    /* `csr` promises little set-up. */
    if (deterministic || found->matrix.format == SPB_CSR || is_small(found))
        list.count = 1;
    return list;
}
