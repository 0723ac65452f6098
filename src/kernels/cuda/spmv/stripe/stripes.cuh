// `stripe` and `segment` cut the columns into stripes whose part of x fits shared memory. A segment
// is the part of one row that lies in one stripe, and the segments are numbered stripe by stripe.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

#include <algorithm>

extern "C" {
#include "kernels/cuda/spmv/estimates.h"
}

constexpr int FEWEST_ROW_LANES = 4;

struct Segment {
    int64_t first_entry, entries;
};

// The first launch leaves each segment's sum in consecutive parts.
struct PartRange {
    int first, end;
};

struct ColumnStripes {
    int rows, cols, stripes, width;
    int row_lane_bits; // The second launch gives a row 2^row_lane_bits lanes.
    void *parts;

    // Returns the number of segments.
    int64_t cut(const matrix_survey &survey) {
        rows = int(survey.rows);
        cols = int(survey.cols);
        stripes = int(count_stripes(&survey));
        width = int(ceil_div(cols, stripes));
        row_lane_bits = bits_below(std::clamp(stripes / 2, FEWEST_ROW_LANES, WARP));
        return survey.rows * stripes;
    }

    __device__ Segment find_segment(const Matrix &csr, int64_t number) const {
        int64_t row = number % rows, first_column = number / rows * width;
        int64_t first_entry = csr.first_entry_from(row, first_column);
        return {first_entry, csr.first_entry_from(row, first_column + width) - first_entry};
    }
};

template <typename Plan, typename Sum>
__device__ void add_parts(int64_t thread, Plan plan, Output<Sum> output) {
    int64_t row = thread >> plan.row_lane_bits;
    int lanes = 1 << plan.row_lane_bits, lane = threadIdx.x & (lanes - 1);
    // The lanes share the stripes if there are several, and else the parts.
    int stripe_bits = min(plan.row_lane_bits, 31 - __clz(plan.stripes));
    Sum sum = {};
    for (int stripe = lane & ((1 << stripe_bits) - 1); row < plan.rows && stripe < plan.stripes;
         stripe += 1 << stripe_bits) {
        PartRange range = plan.parts_of(int64_t(stripe) * plan.rows + row);
#pragma unroll 4
        for (int part = range.first + (lane >> stripe_bits); part < range.end;
             part += lanes >> stripe_bits)
            sum += static_cast<const Sum *>(plan.parts)[part];
    }
    sum = sum_over_lanes(sum, lanes);
    if (lane == 0 && row < plan.rows)
        output.store(row, sum);
}

// The second launch adds up each row's parts, in a fixed order.
template <typename Sum, typename Plan>
void add_up_rows(const Plan &plan, const spb_problem &problem) {
    for_each_on<add_parts<Plan, Sum>>(
        problem.stream, round_up(int64_t(plan.rows) << plan.row_lane_bits, WARP), plan, problem);
}
