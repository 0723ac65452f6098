/* How a layout shares the GPU's caches with x and y. */
#ifndef KERNELS_CUDA_LAYOUT_CACHE_H
#define KERNELS_CUDA_LAYOUT_CACHE_H

#include "base/arithmetic.h"
#include "base/value.h"
#include "kernels/cuda/layout/survey.h"
#include "kernels/cuda/layout/tuning.h"

static inline int64_t x_bytes(const matrix_survey *survey) {
    return survey->cols * (int64_t)type_size(survey->type);
}

static inline int64_t y_bytes(const matrix_survey *survey) {
    return survey->rows * (int64_t)type_size(type_of_result(survey->type));
}

/* Only half of the L2 counts, because each half keeps a copy of what it reads from the other. */
static inline bool fits_cache(const matrix_survey *survey, int64_t layout_bytes) {
    return layout_bytes + x_bytes(survey) + y_bytes(survey) <= survey->gpu.cache_bytes / 2;
}

static inline bool vectors_overflow_cache(const matrix_survey *survey) {
    return x_bytes(survey) + y_bytes(survey) > survey->gpu.cache_bytes / 3;
}

/* The L1 shares its room with shared memory, and needs some for the loads in flight. */
static inline int shared_bytes_beside_l1(const gpu_limits *gpu) {
    return gpu->shared_bytes - gpu->shared_bytes / 7;
}

/*
 * Streaming more than the L2 holds would evict everything before its next use. So only as many of
 * the matrix's CACHE_PARTS as fit beside x and y are cached as usual, and the rest are marked to
 * leave first. Nothing gets a higher priority than the caller's own data has.
 */
enum { CACHE_PARTS = 256 };
typedef struct {
    int cached_parts;
    bool streams_y; /* y is marked to leave first too, which makes room for x. */
} cache_policy;

static inline cache_policy choose_cache_policy(const matrix_survey *survey, int64_t layout_bytes) {
    cache_policy policy = {CACHE_PARTS, false};
    if (fits_cache(survey, layout_bytes))
        return policy;
    double kept_bytes =
        REUSED_CACHE_SHARE * survey->gpu.cache_bytes - DISPLACED_SHARE * (double)layout_bytes;
    int64_t room = (int64_t)kept_bytes - x_bytes(survey) - y_bytes(survey);
    policy.cached_parts = (int)(max64(room, 0) * CACHE_PARTS / layout_bytes);
    policy.streams_y = room < 0;
    return policy;
}

#endif
