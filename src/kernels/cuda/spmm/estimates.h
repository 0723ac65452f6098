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

/* A stripe holds `row_bytes` of each of its rows of x. */
typedef struct {
    int64_t count;
    int row_bytes;
} stripe_settings;

stripe_settings choose_stripe_settings(const matrix_survey *survey);

#endif
