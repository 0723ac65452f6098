// `stripe` and `segment` cut the columns into stripes whose part of x fits shared memory. A segment
// is the part of one row that lies in one stripe, and the segments are numbered stripe by stripe.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

extern "C" {
#include "kernels/cuda/spmv/estimates.h"
}

struct Segment {
    int64_t first_entry, entries;
};

struct ColumnStripes {
    int rows, cols, stripes, width;

    // Returns the number of segments.
    int64_t cut(const matrix_survey &survey) {
        rows = int(survey.rows);
        cols = int(survey.cols);
        stripes = int(count_stripes(&survey));
        width = int(ceil_div(cols, stripes));
        return survey.rows * stripes;
    }

    __device__ Segment find_segment(const Matrix &csr, int64_t number) const {
        int64_t row = number % rows, first_column = number / rows * width;
        int64_t first_entry = csr.first_entry_from(row, first_column);
        return {first_entry, csr.first_entry_from(row, first_column + width) - first_entry};
    }
};
