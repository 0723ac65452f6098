/* The sizes that SpMM's builders share with the estimates. */
#ifndef KERNELS_CUDA_SPMM_ESTIMATES_H
#define KERNELS_CUDA_SPMM_ESTIMATES_H

#include "kernels/cuda/layout/survey.h"

/* A lane loads or stores at most WIDE_BYTES at once. Longer rows are cut into subrows. */
enum { WIDE_BYTES = 16, MOST_TILE_THREADS = 256, LONGEST_TILE_SUBROW = 256 };

typedef struct {
    int height; /* A supernode has at most this many rows. */
    int threads, tile_bytes;
    int buffered_columns; /* A tile transposes this many columns of y in shared memory. */
} tile_settings;

tile_settings choose_tile_settings(const matrix_survey *survey);

/*
 * The columns are seen as an image with `lines` lines of `stride` pixels, which is cut into upright
 * bands. Stripes go down one band after another. With a stride of 1, that is the columns' own
 * order.
 */
typedef struct {
    uint32_t stride, lines, bands, band_width;
} column_bands;

/* A stripe holds `row_bytes` of each of `width` rows of x. */
typedef struct {
    int64_t count;
    int width, row_bytes;
    column_bands image;
    double segments_per_row; /* A row reaches about this many stripes. */
} stripe_settings;

stripe_settings choose_stripe_settings(const matrix_survey *survey);

#endif
