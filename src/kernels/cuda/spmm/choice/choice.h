/* Which SpMM layouts suit a matrix, and their settings. No GPU is needed to decide. */
#ifndef KERNELS_CUDA_SPMM_CHOICE_CHOICE_H
#define KERNELS_CUDA_SPMM_CHOICE_CHOICE_H

#include "kernels/cuda/spmv/choice/survey.h"

/* The most that a lane loads or stores at once. */
enum { WIDE_BYTES = 16 };

/* The first compute capability with the instruction that `tensor` uses. */
enum { FIRST_TENSOR_CAPABILITY = 80 };

/* Of two favourites, the earlier is the better guess. */
typedef enum {
    SPMM_TENSOR,
    SPMM_STRIPES,
    SPMM_CLUSTERS,
    SPMM_SUPERNODES,
    SPMM_COLUMNS,
    SPMM_ROWS,
    SPMM_BLOCKS,
    SPMM_LAYOUT_COUNT
} spmm_layout;

typedef struct {
    survey matrix;
    int64_t nrhs;
    bool by_columns;       /* x and y are column-major */
    bool has_tensor_cores; /* for this type */
    double window_density; /* the share of `tensor`'s blocks that entries would fill */
} spmm_survey;

typedef enum {
    PROSPECT_NONE, /* the layout cannot be built */
    PROSPECT_POOR,
    PROSPECT_WORTH_TIMING,
    PROSPECT_FAVOURITE
} spmm_prospect;

typedef struct {
    const char *name;
    unsigned formats, types; /* SPB_BIT of each */
    bool codes_values;
    spmm_prospect (*prospect)(const spmm_survey *found);
} spmm_layout_row;

extern const spmm_layout_row spmm_layout_rows[SPMM_LAYOUT_COUNT];

enum { MOST_TILE_THREADS = 256 };

typedef struct {
    spmm_layout layout;
    value_coding coding;
    bool stages_y;     /* a column-major y is computed row-major, and then transposed */
    int longest_piece; /* in entries */

    int height; /* of a supernode */
    int threads, tile_bytes;
    int buffered_columns; /* of a column-major y, which a tile transposes in shared memory */

    int stripes, stripe_row_bytes;
} spmm_choice;

enum { MOST_SPMM_CANDIDATES = 4 };

typedef struct {
    spmm_choice choices[MOST_SPMM_CANDIDATES]; /* the best guess first */
    int count;
} spmm_candidates;

/* Row and column numbers have 31 bits in every layout, whatever the matrix's index width. */
bool spmm_takes_size(int64_t rows, int64_t cols);

spmm_choice spmm_settings(spmm_layout layout, const spmm_survey *found);

/* Those that are worth timing, for a matrix whose size is taken. */
spmm_candidates list_spmm_candidates(const spmm_survey *found, bool deterministic);

#endif
