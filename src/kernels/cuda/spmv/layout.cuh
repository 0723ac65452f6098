// A way to multiply by one matrix, with whatever was built for it on the GPU.
#pragma once

#include "kernels/cuda/common/arena.cuh"
#include "kernels/cuda/common/load.cuh"
#include "kernels/cuda/common/warp.cuh"

extern "C" {
#include "base/value.h"
#include "kernels/cuda/spmv/choice/cache.h"
#include "kernels/cuda/spmv/choice/choice.h"
#include "matrix/matrix.h"
}

// A layout's own copy of the values: equal runs of them, with other data in the gaps between. Where
// there are several runs, both sizes are multiples of 16.
struct StoredValues {
    void *start; // null if the layout reads CSR's values
    int64_t run_bytes, runs = 1, gap_bytes = 0;
};

struct Layout {
    int64_t bytes = 0; // of the matrix, read by one multiplication
    StoredValues stored = {};

    virtual ~Layout() = default;
    // SPB_UNSUPPORTED if the whole matrix refutes what the survey's samples suggested.
    virtual spb_status build(const spb_matrix &a, const survey &found, spb_error *error) = 0;
    virtual spb_status run(const spb_problem &problem, spb_error *error) const = 0;
};

#define LAYOUT(name, ...) Layout *new_##name##_layout();
#include "kernels/cuda/spmv/choice/layouts.def"
Layout *new_bsr_layout();

// For a BSR matrix, only the sizes and the GPU's limits are filled in.
spb_status take_survey(const spb_matrix &a, spb_format format, survey *found, spb_error *error);
spb_status survey_values(const spb_matrix &csr, packing *values, spb_error *error);

// Golden-ratio steps through 0..count-1, which no period in a matrix can fall in with.
__device__ inline int64_t spread_sample(int64_t sample, int64_t count) {
    return int64_t(__umul64hi((sample + 1) * 0x9e3779b97f4a7c15, count));
}

// The arrays of CSR or BSR, and x, with their types.
template <typename Value, typename Index>
struct Operands {
    const Index *offsets, *columns;
    const Value *values, *x;

    explicit Operands(const spb_problem &problem)
        : offsets(static_cast<Index *>(problem.a->offsets)),
          columns(static_cast<Index *>(problem.a->col_index)),
          values(static_cast<Value *>(problem.a->values)),
          x(static_cast<const Value *>(problem.x)) {}
};
