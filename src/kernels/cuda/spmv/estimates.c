/*
 * Estimates the time of each SpMV layout. A multiplication takes a latency, plus about the larger
 * of two times: moving its bytes, and the multiprocessors' work.
 */
#include "kernels/cuda/spmv/estimates.h"

#include "kernels/cuda/layout/cache.h"
#include "kernels/cuda/layout/choice.h"

#include <math.h>

enum {
    LANES = 32,
    SHORT_ROW = 32,
    LONGEST_ROW_FOR_A_LANE = 8192,
    FEWEST_LANES_PER_SM = 256,
    INDEX_MARGIN = 1 << 16, /* Kernels count a little past the end of their arrays. */
    SMALL_MATRIX = 1 << 20  /* Up to this many entries, any padding is bearable. */
};

/* Bytes are for an entry, and work is for a step. The latency and set-up add to the tuning's. */
typedef struct {
    bool applies;
    bool is_uneven; /* A few threads would hold up the rest. */
    double bytes, work, latency, setup_work;
} layout_costs;

static layout_estimate add_up(const matrix_survey *survey, layout_tuning tuning,
                              layout_costs costs) {
    const gpu_limits *gpu = &survey->gpu;
    double entries = (double)survey->nnz, steps = entries / LANES / gpu->multiprocessors;
    /* A write to memory takes as long as two reads. */
    double bytes = tuning.byte_factor * costs.bytes * entries +
                   (double)(x_bytes(survey) + 2 * y_bytes(survey));
    bytes -= CACHED_SAVING * fmin(bytes, gpu->cache_bytes / 2.0);
    double memory_cycles = bytes / gpu->multiprocessors / gpu->bytes_per_cycle / STREAMING_RATE;
    double powers = pow(memory_cycles, OVERLAP_POWER) + pow(costs.work * steps, OVERLAP_POWER);
    double cycles = tuning.latency + costs.latency + pow(powers, 1 / OVERLAP_POWER);
    return (layout_estimate){costs.applies, cycles * (costs.is_uneven ? UNEVEN_PENALTY : 1),
                             tuning.setup_latency + (tuning.setup_work + costs.setup_work) * steps};
}

/* --- What the layouts share --- */

static double value_size(const matrix_survey *survey) {
    return (double)type_size(survey->type);
}

static double stored_size(const matrix_survey *survey) {
    return coding_bytes(survey->values.coding, survey->type);
}

static double csr_entry_size(const matrix_survey *survey) {
    return value_size(survey) + (survey->index == SPB_I32 ? 4 : 8);
}

static double mean_row(const matrix_survey *survey) {
    return (double)survey->nnz / (double)survey->rows;
}

static double for_type(const matrix_survey *survey, work_by_width work) {
    double sum_size = (double)type_size(type_of_result(survey->type));
    return work.with_4_bytes + (work.with_8_bytes - work.with_4_bytes) * (sum_size - 4) / 4;
}

/* Returns the work of a step, of which `factor` scales the part that does not end rows. */
static double step_work(const matrix_survey *survey, layout_tuning tuning, double factor) {
    return for_type(survey, tuning.step_work) * factor +
           for_type(survey, tuning.row_work) / mean_row(survey);
}

static bool sides_fit_32_bits(const matrix_survey *survey) {
    return max64(survey->rows, survey->cols) < INT32_MAX - INDEX_MARGIN;
}

static bool counts_fit_32_bits(const matrix_survey *survey) {
    return sides_fit_32_bits(survey) && survey->nnz + survey->rows < INT32_MAX - INDEX_MARGIN;
}

static bool x_is_small(const matrix_survey *survey) {
    return x_bytes(survey) <= 2 * (int64_t)survey->gpu.shared_bytes;
}

/* Returns the work of fetching the sectors of x that neighbouring entries do not share. */
static double gather_work(const matrix_survey *survey) {
    return survey->scatter *
           for_type(survey, x_is_small(survey) ? SMALL_X_GATHER_WORK : GATHER_WORK);
}

static double exceptions(const matrix_survey *survey) {
    return survey->values.exceptions[survey->values.coding];
}

static double coded_bytes(const matrix_survey *survey) {
    return stored_size(survey) + exceptions(survey) * (value_size(survey) + 4);
}

static double decoding_work(const matrix_survey *survey) {
    return survey->values.coding == CODING_DICTIONARY ? DICTIONARY_WORK : 0;
}

/* A lane walks its row alone, so the row must be short, or short beside all the other work. */
static int64_t longest_row_for_a_lane(const matrix_survey *survey, int64_t short_row) {
    return max64(short_row, survey->nnz / survey->gpu.multiprocessors / (int)LONGEST_LANE_SHARE);
}

static bool lanes_can_take_rows(const matrix_survey *survey, int64_t short_row) {
    return survey->longest_row <= longest_row_for_a_lane(survey, short_row) &&
           survey->rows / survey->gpu.multiprocessors >= FEWEST_LANES_PER_SM;
}

/* --- The standard formats' order --- */

static int64_t block_bytes(const matrix_survey *survey) {
    return survey->blocks * survey->block * survey->block * (int64_t)type_size(survey->type);
}

/*
 * `teams` starts sooner than `merge`, and streams large blocks a little faster. But a team walks
 * its block row alone, so the rows must be even, and have enough blocks to keep loads in flight.
 */
static bool suits_teams(const matrix_survey *survey) {
    double mean = (double)survey->blocks / (double)ceil_div(survey->rows, survey->block);
    return (double)survey->longest_row <= TEAMS_ROW_FACTOR * mean + TEAMS_ROW_SLACK &&
           (fits_cache(survey, block_bytes(survey)) ||
            (survey->block >= TEAMS_SMALLEST_BLOCK && mean >= TEAMS_SHORTEST_MEAN));
}

/* BSR's estimates only rank its layouts: each is the time of streaming, with a penalty if unsuited.
 */
static layout_estimate by_suitability(const matrix_survey *survey, bool applies, bool suits) {
    double cycles =
        (double)block_bytes(survey) / survey->gpu.multiprocessors / survey->gpu.bytes_per_cycle;
    return (layout_estimate){.applies = applies, .cycles = cycles * (suits ? 1 : POOR_PENALTY)};
}

layout_estimate spmv_teams_estimate(const matrix_survey *survey) {
    return by_suitability(survey, true, suits_teams(survey));
}

layout_estimate spmv_merge_estimate(const matrix_survey *survey) {
    return by_suitability(survey, survey->block <= LARGEST_MERGED_BLOCK, !suits_teams(survey));
}

/* Popular columns stay in the L2 even in one pass, and no sample shows those, so both are timed. */
layout_estimate spmv_halves_estimate(const matrix_survey *survey) {
    return by_suitability(
        survey, survey->block <= LARGEST_MERGED_BLOCK && survey->index == SPB_I32,
        survey->block <= HALVES_LARGEST_BLOCK && survey->scatter >= HALVES_LEAST_SCATTER &&
            (double)x_bytes(survey) > HALVES_LEAST_X_SHARE * survey->gpu.cache_bytes);
}

layout_estimate spmv_vector_estimate(const matrix_survey *survey) {
    layout_costs costs = {.applies = max64(survey->rows, survey->nnz) < INT32_MAX / 2,
                          .bytes = csr_entry_size(survey) + 4 / mean_row(survey),
                          .work = step_work(survey, VECTOR_TUNING, 1) +
                                  VECTOR_TUNING.gather_factor * gather_work(survey)};
    layout_estimate estimate = add_up(survey, VECTOR_TUNING, costs);
    /* `vector` has no cache policy, so it loses the whole L2 once its matrix no longer fits. */
    double bytes = costs.bytes * (double)survey->nnz + (double)(x_bytes(survey) + y_bytes(survey));
    if (bytes > VECTOR_CACHE_SHARE * survey->gpu.cache_bytes)
        estimate.cycles *= VECTOR_OVERFLOW_PENALTY;
    return estimate;
}

layout_estimate spmv_tile_estimate(const matrix_survey *survey) {
    layout_costs costs = {.applies = true,
                          .bytes = csr_entry_size(survey) + TILE_HEADER_BYTES,
                          .work = fmax(step_work(survey, TILE_TUNING, 1),
                                       TILE_TUNING.gather_factor * gather_work(survey)),
                          .setup_work = TILE_SCATTER_SETUP_WORK * survey->scatter};
    double run_bytes = TILE_RUN_MASK_BYTES + TILE_RUN_BYTES * survey->run_starts;
    if (survey->format != SPB_CSR && survey->scatter < TILE_MOST_CODED_SCATTER)
        costs.bytes = value_size(survey) + (survey->run_starts < 0.5 ? run_bytes : TILE_CODE_BYTES);
    return add_up(survey, TILE_TUNING, costs);
}

/* --- A lane for each row --- */

layout_estimate spmv_blocks_estimate(const matrix_survey *survey) {
    int64_t block = survey->block;
    layout_costs costs = {.applies = sides_fit_32_bits(survey) && block > 1 &&
                                     survey->nnz / (block * block) < INT32_MAX,
                          .is_uneven = !lanes_can_take_rows(survey, SHORT_ROW * block),
                          .bytes = value_size(survey) * (block == 3 ? BLOCKS_OF_3_BYTE_FACTOR : 1) +
                                   4.0 / (double)(block * block),
                          .work = step_work(survey, BLOCKS_TUNING, 1)};
    return add_up(survey, BLOCKS_TUNING, costs);
}

bool diagonals_are_as_sampled(const matrix_survey *survey, int64_t steps, int64_t most_steps) {
    double sampled_steps = survey->layout == LAYOUT_spmv_uniform ? survey->values.tall_steps
                                                                 : 1 / survey->diagonal_use;
    return most_steps <= 3 * longest_row_for_a_lane(survey, SHORT_ROW) &&
           (double)steps <= 1.5 * sampled_steps * (double)survey->nnz;
}

bool keeps_mirror_residuals(const matrix_survey *survey) {
    return survey->values.noisy_symmetric_share >= LEAST_NOISY_SHARE;
}

/* Each diagonal of a slice takes `step_bytes`, and the slice 16 more. */
static layout_costs diagonal_costs(const matrix_survey *survey, layout_tuning tuning,
                                   double step_bytes) {
    double use = fmax(survey->diagonal_use, 1), diagonals = mean_row(survey) * LANES / use;
    double steps = fmax(diagonals, SLICE_FEWEST_STEPS) + SLICE_OVERHEAD_STEPS;
    return (layout_costs){.applies = sides_fit_32_bits(survey) &&
                                     survey->longest_row <= LONGEST_ROW_FOR_A_LANE,
                          .is_uneven = !lanes_can_take_rows(survey, SHORT_ROW),
                          .bytes = (step_bytes + 16 / diagonals) / use,
                          .work = step_work(survey, tuning, steps / mean_row(survey))};
}

layout_estimate spmv_diagonal_estimate(const matrix_survey *survey) {
    double value_bytes = DIAGONAL_VALUE_FACTOR * survey->diagonal_use * stored_size(survey);
    return add_up(survey, DIAGONAL_TUNING,
                  diagonal_costs(survey, DIAGONAL_TUNING, 8 + value_bytes));
}

/* A diagonal takes 8 bytes and 32 values, or `implied_bytes` if its values are implied. */
static layout_costs padded_diagonal_costs(const matrix_survey *survey, layout_tuning tuning,
                                          double implied_share, double implied_bytes) {
    enum { FEWEST_ON_A_DIAGONAL = 4 };
    double bytes =
        (1 - implied_share) * (8 + LANES * stored_size(survey)) + implied_share * implied_bytes;
    layout_costs costs = diagonal_costs(survey, tuning, bytes);
    costs.applies &= survey->diagonal_use >= FEWEST_ON_A_DIAGONAL || survey->nnz <= SMALL_MATRIX;
    return costs;
}

layout_estimate spmv_stencil_estimate(const matrix_survey *survey) {
    return add_up(survey, STENCIL_TUNING, padded_diagonal_costs(survey, STENCIL_TUNING, 0, 0));
}

/* A step of `uniform` takes 32 bytes. Its work does not depend on how many entries it has. */
layout_estimate spmv_uniform_estimate(const matrix_survey *survey) {
    const packing *values = &survey->values;
    double slice_entries = TALL_SLICE_PARTS * LANES * mean_row(survey);
    double steps = values->tall_steps * slice_entries;
    layout_costs costs = padded_diagonal_costs(survey, UNIFORM_TUNING, values->constant_share, 0);
    costs.bytes += 32 * values->tall_steps + values->residual_bytes;
    costs.work = for_type(survey, UNIFORM_TUNING.step_work) * LANES *
                 (steps + SLICE_OVERHEAD_STEPS) / slice_entries;
    costs.work *= values->residual_bytes > 0 ? RESIDUAL_WORK_FACTOR : 1;
    costs.latency = UNIFORM_STEP_LATENCY * steps;
    return add_up(survey, UNIFORM_TUNING, costs);
}

layout_estimate spmv_fold_estimate(const matrix_survey *survey) {
    layout_costs costs =
        padded_diagonal_costs(survey, FOLD_TUNING, survey->values.symmetric_share / 2,
                              16 + LANES * keeps_mirror_residuals(survey));
    costs.applies &= survey->rows == survey->cols;
    costs.work *= keeps_mirror_residuals(survey) ? RESIDUAL_WORK_FACTOR : 1;
    return add_up(survey, FOLD_TUNING, costs);
}

/* --- Patches --- */

static double supernode_bytes(const matrix_survey *survey, int height) {
    return survey->supernode_columns[height] * (height * stored_size(survey) + PATCH_CODE_BYTES);
}

int supernode_height(const matrix_survey *survey) {
    int best_height = 1;
    for (int height = 2; height <= TALLEST_SUPERNODE; height++)
        if ((SUPERNODE_TYPES & SPB_BIT(survey->type)) &&
            supernode_bytes(survey, height) < supernode_bytes(survey, best_height))
            best_height = height;
    return best_height;
}

static layout_costs patch_costs(const matrix_survey *survey, layout_tuning tuning, double bytes,
                                double work) {
    enum { SPLIT_ROW = 1 << 16 }; /* The last patch of such a row has many parts to add up. */
    double gather_factor = x_is_small(survey) ? PATCH_SMALL_X_GATHER_FACTOR : tuning.gather_factor;
    return (layout_costs){
        .applies = counts_fit_32_bits(survey),
        .bytes = bytes + fmin(PATCH_LIST_BYTES * pow(survey->scatter, PATCH_LIST_POWER), 4),
        .work = fmax(work, gather_factor * gather_work(survey)),
        .latency = survey->longest_row > SPLIT_ROW ? PATCH_SPLIT_ROW_LATENCY : 0};
}

/* Estimates `patch` or `trimmed`, with the rows in their own order. */
static layout_estimate unsorted_patches(const matrix_survey *survey) {
    const exponent_codes *codes = &survey->exponents;
    layout_tuning tuning = PATCH_TUNING;
    if (survey->empty_rows > 0)
        tuning.setup_latency = PATCH_EMPTY_ROWS_SETUP_LATENCY;
    if (type_size(type_of_result(survey->type)) == 8 && mean_row(survey) >= SHORTEST_SPREAD_ROW)
        tuning.setup_work += SPREAD_SETUP_WORK;
    double bytes = coded_bytes(survey);
    double work = decoding_work(survey) + PATCH_EXCEPTION_WORK * exceptions(survey);
    if (survey->layout == LAYOUT_spmv_trimmed) {
        bytes = (FRACTION_BITS + codes->bits + codes->exceptions * TRIMMED_EXCEPTION_BITS) / 8;
        work = TRIMMED_WORK;
    }
    work += step_work(survey, tuning, 1);
    return add_up(survey, tuning, patch_costs(survey, tuning, bytes + PATCH_CODE_BYTES, work));
}

static double sort_cycles(const matrix_survey *survey) {
    return SORT_SETUP_LATENCY +
           SORT_ROW_SETUP_WORK * (double)survey->rows / LANES / survey->gpu.multiprocessors;
}

bool patches_may_sort_rows(const matrix_survey *survey) {
    layout_estimate estimate = unsorted_patches(survey);
    double budget = survey->format == SPB_PACKED ? PACKED_SETUP_BUDGET : TUNED_SETUP_BUDGET;
    double setup_cycles = estimate.setup_cycles + sort_cycles(survey) +
                          (survey->format == SPB_PACKED ? VALUE_SURVEY_CYCLES : 0);
    return mean_row(survey) >= SHORTEST_SORTED_ROW &&
           (survey->is_layout_named ||
            setup_cycles <= SORT_BUDGET_FACTOR * budget * estimate.cycles);
}

layout_estimate spmv_patch_estimate(const matrix_survey *survey) {
    layout_estimate estimate = unsorted_patches(survey);
    if (patches_may_sort_rows(survey))
        estimate.setup_cycles += sort_cycles(survey);
    return estimate;
}

/* A matrix in the L2 is bound by its work, to which `trimmed` adds. */
layout_estimate spmv_trimmed_estimate(const matrix_survey *survey) {
    layout_estimate estimate = spmv_patch_estimate(survey);
    estimate.applies &= survey->is_layout_named ||
                        !fits_cache(survey, survey->nnz * (int64_t)type_size(survey->type));
    return estimate;
}

layout_estimate spmv_supernode_estimate(const matrix_survey *survey) {
    int height = supernode_height(survey);
    double bytes = supernode_bytes(survey, height) + 4 / mean_row(survey) / height;
    layout_costs costs =
        patch_costs(survey, SUPERNODE_TUNING, bytes, step_work(survey, SUPERNODE_TUNING, 1));
    costs.applies &= height > 1;
    return add_up(survey, SUPERNODE_TUNING, costs);
}

/* The work of `mirror` is for a step of 32 blocks, and its row work for each row of those. */
layout_estimate spmv_mirror_estimate(const matrix_survey *survey) {
    int height = supernode_height(survey), area = height * height;
    /* One value that is only the noise of a cancellation keeps its whole block from mirroring. */
    double share = survey->values.symmetric_share;
    double mirrored_share = share * pow(fmin(1, share + 1 / mean_row(survey)), area - 1);
    double blocks = pow(survey->supernode_columns[height], 2) * (1 - mirrored_share / 2);
    double block_bytes =
        8 + area * value_size(survey) + (area - 1) * keeps_mirror_residuals(survey);
    double block_work = for_type(survey, MIRROR_TUNING.step_work) +
                        for_type(survey, MIRROR_TUNING.row_work) * height;
    layout_costs costs = {
        .applies = counts_fit_32_bits(survey) && survey->rows == survey->cols,
        .bytes = blocks * block_bytes,
        .work = fmax(blocks * block_work, MIRROR_TUNING.gather_factor * gather_work(survey)),
        .setup_work = MIRROR_NODE_SETUP_WORK / height};
    return add_up(survey, MIRROR_TUNING, costs);
}

/* --- Scattered columns --- */

layout_estimate spmv_panel_estimate(const matrix_survey *survey) {
    double entries_per_sm = (double)survey->nnz / survey->gpu.multiprocessors;
    double panel_rows = fmin((double)survey->rows / survey->gpu.multiprocessors,
                             shared_bytes_beside_l1(&survey->gpu) / value_size(survey));
    bool is_split_by_columns = mean_row(survey) >= 12 * survey->gpu.multiprocessors;
    double entries_per_sweep =
        is_split_by_columns ? entries_per_sm * PANEL_SPLIT_REUSE : panel_rows * mean_row(survey);
    double sectors = fmin(survey->scatter, (double)x_bytes(survey) / 32 / entries_per_sweep);
    layout_costs costs = {.applies = sides_fit_32_bits(survey) && survey->nnz <= INT32_MAX,
                          .is_uneven = (double)survey->longest_row > entries_per_sm,
                          .bytes = value_size(survey) + PANEL_CODE_BYTES + 2 / mean_row(survey),
                          .work = step_work(survey, PANEL_TUNING, 1) +
                                  for_type(survey, PANEL_SECTOR_WORK) * sectors};
    return add_up(survey, PANEL_TUNING, costs);
}

/*
 * Where each stripe has the same whole number of multiprocessors, all stripes pass the same rows
 * together. A sector of CSR that two short segments share then leaves the memory only once.
 */
static int64_t count_csr_stripes(const matrix_survey *survey, double most_width) {
    double cols = (double)survey->cols, stripes = ceil(cols / floor(most_width * 2 / 3));
    double multiprocessors = survey->gpu.multiprocessors, sharers = multiprocessors / stripes;
    if (sharers >= 1 && sharers <= SEGMENT_MOST_SHARERS)
        stripes = floor(multiprocessors / round(sharers));
    return (int64_t)fmax(stripes, ceil(cols / floor(most_width)));
}

int64_t count_stripes(const matrix_survey *survey) {
    double size = value_size(survey), cols = (double)survey->cols;
    double most_width = fmin(WIDEST_STRIPE, (shared_bytes_beside_l1(&survey->gpu) - 4096) / size);
    /* Wide stripes take long to copy, and narrow ones leave short segments. */
    double width = sqrt(STRIPE_SEGMENT_COPY_BYTES * (double)survey->rows * cols / size /
                        survey->gpu.multiprocessors);
    if (survey->format == SPB_CSR)
        return count_csr_stripes(survey, most_width);
    return (int64_t)ceil(cols / floor(fmin(most_width, fmax(width, 1024))));
}

/* A segment is the part of one row that lies in one stripe. */
static double segments_per_entry(const matrix_survey *survey) {
    return (double)count_stripes(survey) / mean_row(survey);
}

static bool segments_are_bearable(const matrix_survey *survey) {
    return counts_fit_32_bits(survey) && survey->nnz < INT32_MAX / 2 &&
           (segments_per_entry(survey) - 0.5) * (double)survey->nnz <= SMALL_MATRIX / 8.0;
}

layout_estimate spmv_stripe_estimate(const matrix_survey *survey) {
    /* Each segment is padded to a multiple of 8 entries. */
    double segments = segments_per_entry(survey), padding = fmax(1 + 3.5 * segments, 8 * segments);
    layout_costs costs = {
        .applies = segments_are_bearable(survey),
        .bytes = (coded_bytes(survey) + 2) * padding + STRIPE_SEGMENT_BYTES * segments +
                 STRIPE_EXCEPTION_BYTES * exceptions(survey),
        .work = (for_type(survey, STRIPE_TUNING.step_work) + decoding_work(survey)) * padding +
                for_type(survey, STRIPE_TUNING.row_work) * segments +
                STRIPE_EXCEPTION_WORK * exceptions(survey),
        .latency = LATENCY_OF_A_STRIPE * (double)count_stripes(survey) +
                   STRIPE_LONG_ROW_LATENCY * (double)survey->longest_row};
    return add_up(survey, STRIPE_TUNING, costs);
}

layout_estimate spmv_segment_estimate(const matrix_survey *survey) {
    int64_t stripes_per_sm = ceil_div(count_stripes(survey), survey->gpu.multiprocessors);
    double segments = segments_per_entry(survey);
    layout_costs costs = {.applies = segments_are_bearable(survey) && survey->index == SPB_I32,
                          .is_uneven =
                              survey->longest_row > survey->nnz / survey->gpu.multiprocessors / 4,
                          .bytes = csr_entry_size(survey) + SEGMENT_BYTES * segments,
                          .work = for_type(survey, SEGMENT_TUNING.step_work) +
                                  for_type(survey, SEGMENT_TUNING.row_work) * segments,
                          .latency = SEGMENT_LATENCY_OF_A_STRIPE * (double)stripes_per_sm};
    return add_up(survey, SEGMENT_TUNING, costs);
}
