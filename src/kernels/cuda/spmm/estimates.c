/*
 * Estimates the time of each SpMM layout. Most of a product's time goes to gathering rows of x. One
 * figure of the survey says how well a layout suits the matrix, and a poorer fit adds a penalty.
 */
#include "kernels/cuda/spmm/estimates.h"

#include "kernels/cuda/layout/cache.h"
#include "kernels/cuda/layout/choice.h"

#include <math.h>

enum { NARROWEST_ROW_BYTES = 32, WIDEST_STRIPE_ROW_BYTES = 128 };

static int64_t row_bytes(const matrix_survey *survey) {
    return survey->nrhs * (int64_t)type_size(survey->type);
}

static double gather_cycles(const matrix_survey *survey) {
    return (double)survey->nnz * (double)max64(row_bytes(survey), NARROWEST_ROW_BYTES) /
           survey->gpu.multiprocessors / SPMM_BYTES_PER_CYCLE;
}

/* The launches decide the time of a small product. */
static bool is_small(const matrix_survey *survey) {
    return gather_cycles(survey) < SHORTEST_TIMED_CYCLES;
}

static layout_estimate by_fit(const matrix_survey *survey, bool applies, double figure,
                              thresholds limits) {
    double penalty = figure >= limits.good   ? 1
                     : figure >= limits.fair ? FAIR_PENALTY
                                             : POOR_PENALTY;
    return (layout_estimate){.applies = applies, .cycles = gather_cycles(survey) * penalty};
}

layout_estimate spmm_rows_estimate(const matrix_survey *survey) {
    return (layout_estimate){.applies = true, .cycles = gather_cycles(survey)};
}

layout_estimate spmm_blocks_estimate(const matrix_survey *survey) {
    return spmm_rows_estimate(survey);
}

layout_estimate spmm_tensor_estimate(const matrix_survey *survey) {
    double density = survey->nrhs < FEWEST_TENSOR_COLUMNS ? 0 : survey->window_density;
    return by_fit(survey, survey->gpu.code_capability >= FIRST_TENSOR_CAPABILITY, density,
                  WINDOW_DENSITY);
}

stripe_settings choose_stripe_settings(const matrix_survey *survey) {
    int bytes = NARROWEST_ROW_BYTES;
    while (bytes < row_bytes(survey) && bytes < WIDEST_STRIPE_ROW_BYTES)
        bytes *= 2;
    int most_width = survey->gpu.shared_bytes / bytes - 1;
    int64_t side = (int64_t)sqrt(most_width), stride = survey->run_stride;
    if (stride < 2 * side || stride > survey->cols / side ||
        max64(survey->cols, survey->nnz) >= INT32_MAX / 2)
        stride = 1;
    int64_t lines = ceil_div(survey->cols, stride), bands = ceil_div(stride, side);
    int64_t band_width = ceil_div(stride, bands), places = bands * lines * band_width;
    int64_t count = ceil_div(places, most_width);
    /* A straight path through the image enters a new stripe in each band and each `side` lines. */
    return (stripe_settings){
        count,
        (int)ceil_div(places, count),
        bytes,
        {(uint32_t)stride, (uint32_t)lines, (uint32_t)bands, (uint32_t)band_width},
        (double)min64(count, bands + lines / side)};
}

/* Each row leaves a partial sum in each stripe, and its entries there must pay for that. */
layout_estimate spmm_stripes_estimate(const matrix_survey *survey) {
    enum { MOST_STRIPES = 1 << 20, MOST_EMPTY_SEGMENTS = 1 << 24 };
    stripe_settings stripes = choose_stripe_settings(survey);
    double rows = (double)survey->rows, entries = (double)survey->nnz;
    bool applies = stripes.count <= MOST_STRIPES &&
                   (double)stripes.count * rows <= entries + MOST_EMPTY_SEGMENTS;
    return by_fit(survey, applies, is_small(survey) ? 0 : entries / rows / stripes.segments_per_row,
                  ENTRIES_IN_A_SEGMENT);
}

/* Returns the entries that a load of x serves, less the cost of padding short supernodes. */
static double supernode_gain(const matrix_survey *survey, int height) {
    double columns = survey->supernode_columns[height];
    return columns > 0 ? 2 / (columns + columns * height) : 0;
}

static int best_height(const matrix_survey *survey) {
    return supernode_gain(survey, 3) >= supernode_gain(survey, 2) ? 3 : 2;
}

/* A supernode's first row has 29 bits, and the rest of the word says how many rows it lacks. */
static bool can_have_supernodes(const matrix_survey *survey) {
    return (SUPERNODE_TYPES & SPB_BIT(survey->type)) && survey->rows < 1 << 29;
}

layout_estimate spmm_supernodes_estimate(const matrix_survey *survey) {
    return by_fit(survey, can_have_supernodes(survey), supernode_gain(survey, best_height(survey)),
                  row_bytes(survey) >= WIDE_SUPERNODE_ROW_BYTES ? WIDE_SUPERNODE_GAIN
                                                                : SUPERNODE_GAIN);
}

/* A better order of the rows helps only if x does not stay in the L2 anyway. */
layout_estimate spmm_clusters_estimate(const matrix_survey *survey) {
    bool x_stays = survey->cols * row_bytes(survey) < survey->gpu.cache_bytes / 2;
    return by_fit(survey, survey->rows == survey->cols, x_stays ? -1 : survey->scatter,
                  row_bytes(survey) >= WIDE_ROW_BYTES ? WIDE_CLUSTER_SCATTER : CLUSTER_SCATTER);
}

/* `columns` saves transposing x, but wastes most of each sector unless neighbours share it. */
layout_estimate spmm_columns_estimate(const matrix_survey *survey) {
    double sectors_per_column = (double)survey->nnz / (double)survey->cols * survey->scatter;
    double locality = is_small(survey) ? COLUMN_LOCALITY.good : 1 / sectors_per_column;
    return by_fit(survey, true, survey->is_column_major ? locality : 0, COLUMN_LOCALITY);
}

/* A warp with only a few rows of a column-major y would store parts of sectors. */
static int buffered_columns(const matrix_survey *survey) {
    enum { FEWEST_BYTES = 64, MOST_BYTES = 512 };
    int64_t y_size = (int64_t)type_size(type_of_result(survey->type));
    if (!survey->is_column_major || survey->nrhs * y_size < FEWEST_BYTES ||
        (survey->layout != LAYOUT_spmm_rows && survey->layout != LAYOUT_spmm_supernodes))
        return 0;
    return (int)min64(round_up(survey->nrhs, WIDE_BYTES / (int64_t)type_size(survey->type)),
                      MOST_BYTES / y_size);
}

tile_settings choose_tile_settings(const matrix_survey *survey) {
    enum { SMALLEST_TILE = 1024, TILES_PER_SM = 8 };
    tile_settings settings = {.height = 1, .buffered_columns = buffered_columns(survey)};
    if (survey->layout == LAYOUT_spmm_supernodes ||
        (survey->layout == LAYOUT_spmm_clusters && can_have_supernodes(survey) &&
         supernode_gain(survey, best_height(survey)) >= SUPERNODE_GAIN.good))
        settings.height = best_height(survey);

    int64_t entry_bytes = (int64_t)(sizeof(int32_t) + type_size(survey->type));
    bool is_wide = row_bytes(survey) >= WIDE_ROW_BYTES;
    bool is_narrow = !is_wide && (settings.height > 1 || row_bytes(survey) <= NARROWEST_ROW_BYTES);
    int64_t thread_bytes = is_narrow || settings.buffered_columns > 0 ? NARROW_TILE_BYTES
                           : is_wide                                  ? WIDE_TILE_BYTES
                                                                      : MEDIUM_TILE_BYTES;
    settings.threads = is_wide ? MOST_TILE_THREADS : MOST_TILE_THREADS / 2;
    if (survey->layout == LAYOUT_spmm_columns) {
        thread_bytes = min64(COLUMN_TILE_ENTRIES * entry_bytes, MOST_COLUMN_TILE_BYTES);
        settings.threads = is_small(survey) ? MOST_TILE_THREADS / 2 : MOST_TILE_THREADS;
    }
    int64_t bytes = survey->nnz * entry_bytes + y_bytes(survey) * settings.buffered_columns;
    int64_t even_share = bytes / survey->gpu.multiprocessors / TILES_PER_SM;
    settings.tile_bytes =
        (int)min64(settings.threads * thread_bytes, max64(even_share, SMALLEST_TILE));
    return settings;
}
