// What `stripe` and `segment` share: the columns, cut into stripes that fit shared memory.
#pragma once

#include "device/runtime/untyped.cuh"
#include "kernels/cuda/spmv/layout.cuh"

// Sets a plan's `rows`, `cols`, `stripes` and `width`, and returns how many segments it has.
template <typename Plan>
int64_t cut_into_stripes(const survey &found, Plan &plan) {
    plan.rows = int(found.rows);
    plan.cols = int(found.cols);
    plan.stripes = int(count_stripes(&found));
    plan.width = int(ceil_div(found.cols, plan.stripes));
    return found.rows * plan.stripes;
}

struct Segment {
    int64_t first, entries; // in CSR
};

// A segment is one row within one stripe. They are numbered stripe by stripe.
template <typename Plan>
__device__ Segment find_segment(const Matrix &csr, const Plan &plan, int64_t number) {
    int64_t row = number % plan.rows, left = number / plan.rows * plan.width;
    int64_t first = csr.first_entry_from(row, left);
    return {first, csr.first_entry_from(row, left + plan.width) - first};
}
