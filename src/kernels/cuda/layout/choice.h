/* Chooses among an operation's layouts. No GPU is needed to decide, or to test the decision. */
#ifndef KERNELS_CUDA_LAYOUT_CHOICE_H
#define KERNELS_CUDA_LAYOUT_CHOICE_H

#include "kernels/cuda/layout/survey.h"

/* Times are in cycles of a multiprocessor's clock. */
typedef struct {
    bool applies; /* The layout can hold the matrix, and multiply it in a bearable time. */
    double cycles, setup_cycles;
} layout_estimate;

#define LAYOUT(op, name, ...) layout_estimate op##_##name##_estimate(const matrix_survey *survey);
#include "kernels/cuda/layout/layouts.def"

/* A layout has any of these traits. CODES_VALUES and the next three are the ways to pack values. */
enum {
    ADDS_ATOMICALLY = 1,
    NEEDS_32_BITS = 2,
    CODES_VALUES = 4,
    USES_SYMMETRY = 8,
    USES_CONSTANT_DIAGONALS = 16,
    CODES_EXPONENTS = 32,
    /* Under --storage, a layout encodes the values itself, or is built from the narrow matrix. */
    ENCODES_STORAGE = 256,
    COPIES_STORAGE = 512,
    TAKES_STORAGE = CODES_VALUES | ENCODES_STORAGE | COPIES_STORAGE
};

typedef struct {
    spb_op op;
    const char *name;
    unsigned formats, types, traits;
    layout_estimate (*estimate)(const matrix_survey *survey);
} layout_row;

extern const layout_row layout_rows[LAYOUT_COUNT];

/* A ranking lists the layouts that apply, the fastest by its estimate first. */
typedef struct {
    layout_kind kinds[LAYOUT_COUNT];
    int count;
    int candidates; /* This many of the first layouts are worth timing. */
    bool can_pack;
} layout_ranking;

layout_ranking rank_layouts(const matrix_survey *survey, bool deterministic);

/* Returns the coding that needs no look at the values: that of the storage, or CODING_FULL. */
value_coding plain_coding(const matrix_survey *survey);

/* Says whether the layout would store the surveyed values in fewer bytes. */
bool layout_packs(layout_kind kind, const matrix_survey *survey);

/* Returns the survey from which to build the layout, with the coding that suits that layout. */
matrix_survey survey_for(layout_kind kind, const matrix_survey *survey);

#endif
